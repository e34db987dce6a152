import { existsSync } from 'node:fs';
import os from 'node:os';
import type { Autostart } from './entry.js';
import { isOwnedFile } from './owned-file.js';
import { systemdCommand, systemdText } from './quoting.js';
import { hasUserManager, removeUnit, systemctl, unitFile, writeUnit } from './systemd-units.js';

const LOG_ON_TARGET = 'default.target';

export const systemdAutostart: Autostart = {
  async install({ name, description, argv }) {
    const sections = {
      Unit: { Description: systemdText(description), StartLimitIntervalSec: '0' },
      // The program ends its own children, and some of them must outlive it.
      Service: {
        ExecStart: systemdCommand(argv),
        Restart: 'on-failure',
        RestartSec: '2',
        KillMode: 'process',
      },
    };
    const changed = await writeUnit(unitOf(name), sections, LOG_ON_TARGET);
    if (changed && hasUserManager()) await systemctl('daemon-reload');
    return { location: unitFile(unitOf(name)), warning: warning() };
  },

  async find(name) {
    const file = unitFile(unitOf(name));
    return (await isOwnedFile(file)) ? file : null;
  },

  async restart(name) {
    if (!hasUserManager() || !(await this.find(name))) return false;
    return (await systemctl('restart', unitOf(name))).exitCode === 0;
  },

  async remove(name) {
    const isManaged = hasUserManager() && (await this.find(name)) !== null;
    if (isManaged) await systemctl('stop', unitOf(name));
    const removed = await removeUnit(unitOf(name), LOG_ON_TARGET);
    if (isManaged) await systemctl('daemon-reload');
    return removed;
  },
};

function unitOf(name: string): string {
  return `${name}.service`;
}

function warning(): string | null {
  if (!hasUserManager()) {
    return 'No systemd user manager is running here, and only one can start it at log-on.';
  }
  if (existsSync(`/var/lib/systemd/linger/${userName()}`)) return null;
  return 'It runs only while you are logged on, unless you run: loginctl enable-linger';
}

function userName(): string {
  try {
    return os.userInfo().username;
  } catch {
    // The uid has no passwd entry, as in some containers.
    return String(process.getuid?.());
  }
}
