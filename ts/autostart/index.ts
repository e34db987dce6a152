import type { Autostart } from './entry.js';
import { launchdAutostart } from './launchd.js';
import { runKeyAutostart } from './run-key.js';
import { systemdAutostart } from './systemd.js';

export function autostart(platform: NodeJS.Platform = process.platform): Autostart {
  if (platform === 'win32') return runKeyAutostart;
  return platform === 'darwin' ? launchdAutostart : systemdAutostart;
}
