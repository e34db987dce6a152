import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import os from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { coppiceBin } from './locations.js';

/** Runs a program that must succeed, and gives its trimmed output. */
export function exec(command, args, options = {}) {
  return execFileSync(command, args, {
    encoding: 'utf8',
    stdio: 'pipe',
    maxBuffer: 2 ** 28,
    ...options,
  }).trim();
}

/** Starts a program. `child.result` resolves to `{ exitCode, signal, stdout, stderr, json }`. */
export function launch(command, args, { env, input, cwd = os.tmpdir() } = {}) {
  const child = spawn(command, args, { cwd, env: { ...process.env, ...env } });
  const output = { stdout: '', stderr: '' };
  for (const name of Object.keys(output)) {
    child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  }
  child.stdin.on('error', () => {}).end(input);
  child.result = once(child, 'close').then(([exitCode, signal]) => ({
    ...output,
    exitCode,
    signal,
    get json() {
      return JSON.parse(output.stdout);
    },
  }));
  return child;
}

export function coppice(args, options) {
  return launch(process.execPath, [coppiceBin, ...args], options).result;
}

/** Starts a process that lasts until the test ends, or until `child.stop()`. */
export async function background(t, command, args, options = {}) {
  const child = spawn(command, args, { stdio: 'ignore', cwd: os.tmpdir(), ...options });
  const exited = once(child, 'exit');
  child.stop = async () => {
    child.kill('SIGKILL');
    await exited;
  };
  t.teardown(child.stop);
  await once(child, 'spawn');
  return child;
}

/** Polls until `condition` gives something truthy, and gives that. */
export async function eventually(condition, timeoutMs = 60_000) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(20)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`Never became true: ${condition}`);
}

/** Takes the arguments of mount(8), with the mount point last. */
export function mount(t, ...args) {
  exec('mount', args);
  t.teardown(() => launch('umount', ['--lazy', args.at(-1)]).result);
}
