import { CoppiceError } from '../system/errors.js';
import { systemProgram } from '../system/programs.js';
import { describeRun, run, type RunResult } from '../system/subprocess.js';
import type { Autostart } from './entry.js';
import { windowsCommand } from './quoting.js';

const RUN_KEY = String.raw`HKCU\Software\Microsoft\Windows\CurrentVersion\Run`;
// Windows stores a longer value, and then ignores it at log-on.
const LONGEST_COMMAND = 260;

export const runKeyAutostart: Autostart = {
  async install({ name, argv }) {
    const command = windowsCommand(argv);
    if (command.length > LONGEST_COMMAND) {
      const message = `The Run key takes ${LONGEST_COMMAND} characters, but ${command} has ${command.length}.`;
      throw new CoppiceError('autostart_too_long', message, { hint: 'Use shorter paths.' });
    }
    requireSuccess(await reg('add', name, '/t', 'REG_SZ', '/d', command, '/f'));
    return { location: locationOf(name), warning: null };
  },

  async find(name) {
    return (await reg('query', name)).exitCode === 0 ? locationOf(name) : null;
  },

  // Windows reads the key only at log-on.
  restart: () => Promise.resolve(false),

  async remove(name) {
    if (!(await this.find(name))) return false;
    requireSuccess(await reg('delete', name, '/f'));
    return true;
  },
};

function reg(operation: string, name: string, ...args: string[]): Promise<RunResult> {
  return run(systemProgram('reg.exe'), [operation, RUN_KEY, '/v', name, ...args], { timeoutMs: 60_000 });
}

function locationOf(name: string): string {
  return `${RUN_KEY}\\${name}`;
}

function requireSuccess(result: RunResult): void {
  if (result.exitCode === 0) return;
  throw new CoppiceError('autostart_failed', `Cannot change ${RUN_KEY}: ${describeRun(result)}.`, {
    hint: 'A policy may forbid reg.exe for this account.',
  });
}
