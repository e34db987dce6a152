// Breaks one durable write. As `--import`, it reads what to break from FAULT.
import childProcess, { spawn } from 'node:child_process';
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import files from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { addon } from '../../../dist/system/addon.js';

/** Calls `effect` just before a file of this name is published or appended to, or just after. Gives the undo. */
export function onWrite({ name, after = false, nth = 1 }, effect) {
  const [link, open] = [files.link.bind(files), files.open.bind(files)];
  let seen = 0;
  const around = async (file, write) => {
    const isDue = path.basename(String(file)) === name && ++seen === nth;
    if (isDue && !after) await effect();
    const result = await write();
    if (isDue && after) await effect();
    return result;
  };
  files.link = (from, to) => around(to, () => link(from, to));
  files.open = async (file, ...rest) => {
    const handle = await open(file, ...rest);
    const write = handle.write.bind(handle);
    return Object.assign(handle, { write: (...args) => around(file, () => write(...args)) });
  };
  return () => Object.assign(files, { link, open });
}

/** The environment in which the `managed` command of this name meets the fault. */
export function withFault(command, effect, where, more) {
  return {
    NODE_OPTIONS: `--import=${import.meta.url}`,
    FAULT: JSON.stringify({ command, effect, where, ...more }),
  };
}

/** A batch with this time-out reaches it as soon as its runner hangs, and no sooner. */
export const UNTIL_HUNG_SECONDS = 987;

export const EFFECTS = {
  kill: () => process.kill(process.pid, 'SIGKILL'),
  killParent: () => process.kill(process.ppid, 'SIGKILL'),
  fail: () => Promise.reject(Object.assign(new Error('EIO: i/o error'), { code: 'EIO' })),
  async hang() {
    process.on('SIGTERM', () => {});
    const { pid } = spawn('sh', ['-c', 'trap "" TERM; exec sleep 987'], { stdio: 'ignore' });
    while (String(addon().describeProcess(pid).name) !== 'sleep') await sleep(5);
    process.kill(process.ppid, 'SIGUSR2');
    return new Promise(() => {});
  },
  passAnHour() {
    const now = performance.now.bind(performance);
    performance.now = () => now() + 3_600_000;
  },
  terminate: () => (process.kill(process.pid, 'SIGTERM'), sleep(50)),
  leaveChild: () => spawn('sleep', ['987'], { stdio: 'ignore' }).unref(),
  chatter: () => void process.stdout.write('hello\n'),
  // It waits to be ended, since it could otherwise get as far as the removal first.
  flood: () => (process.stdout.write('x'.repeat(2 ** 21)), sleep(600_000)),
  meddle: () => appendFileSync(path.join(process.argv[5], 'package.json'), ' '),
  crowd: () => (mkdirSync(process.argv[4]), EFFECTS.fail()),
  exit0: () => process.exit(0),
  bloat: () => writeFileSync(path.join(process.env.WC_ATTEMPT, 'gates.1/huge'), Buffer.alloc(9 * 2 ** 20)),
  loseNode: () => startInstead(path.join(process.env.WORKSPACE, 'no-such-node')),
  spoilNode: () => startInstead(path.join(process.env.PRIMARY, 'package.json')),
};

function startInstead(program) {
  const original = childProcess.spawn;
  childProcess.spawn = (_program, ...rest) => original(program, ...rest);
  syncBuiltinESMExports();
}

// The sandbox has one user, so a process that we may not signal has to be pretended.
function denySignals(name) {
  const api = addon();
  const { signalProcess } = api;
  api.signalProcess = (pid, ...rest) => {
    if (String(api.describeProcess(pid)?.name) !== name) return signalProcess(pid, ...rest);
    throw Object.assign(new Error('EACCES: permission denied'), { code: 'EACCES' });
  };
}

const fault = JSON.parse(process.env.FAULT ?? 'null');
if (fault && fault.command === process.argv[3]) onWrite(fault.where, EFFECTS[fault.effect]);
if (fault?.survivor && process.argv[3] === 'batch') denySignals(fault.survivor);
if (fault?.effect === 'hang' && process.argv[3] === 'batch') {
  const { setTimeout } = globalThis;
  globalThis.setTimeout = (callback, delayMs, ...rest) => {
    if (delayMs === UNTIL_HUNG_SECONDS * 1000) process.once('SIGUSR2', callback);
    return setTimeout(callback, delayMs, ...rest);
  };
}
