// The two ways in which `run` starts a program.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Socket } from 'node:net';
import type { Readable, Writable } from 'node:stream';
import type { SpawnedProgram } from './addon-api.js';
import { addon } from './addon.js';
import { errorCode } from './errors.js';
import { poll } from './poll.js';
import { toAssignments, type Variables } from './surroundings.js';

export type Ending = number | 'signalled' | 'not_found' | 'cannot_start';

export interface Start {
  cwd: string | undefined;
  env: Variables;
  hasInput: boolean;
  hasOwnSession: boolean;
}

export interface Child {
  /** Undefined once it has been reaped, since the number may then be another's. */
  pid(): number | undefined;
  stdin: Writable | null;
  stdout: Readable | null;
  stderr: Readable | null;
  /** Once it has exited and both output streams have closed. */
  ended: Promise<Ending>;
}

export function startThroughNode(command: string, args: readonly string[], start: Start): Child {
  const child = spawn(command, args, {
    cwd: start.cwd,
    env: start.env,
    detached: start.hasOwnSession,
    windowsHide: true,
    stdio: [start.hasInput ? 'pipe' : 'ignore', 'pipe', 'pipe'],
  });
  let failure: Ending | undefined;
  child.on('error', (error) => (failure ??= errorCode(error) === 'ENOENT' ? 'not_found' : 'cannot_start'));
  return {
    pid: () => (child.exitCode === null && child.signalCode === null ? child.pid : undefined),
    stdin: child.stdin,
    stdout: child.stdout,
    stderr: child.stderr,
    ended: new Promise((resolve) => child.on('close', (code) => resolve(failure ?? code ?? 'signalled'))),
  };
}

/** Several times cheaper than Node's fork. Null wherever it does not serve or fails, and Node then says why. */
export function startThroughAddon(command: string, args: readonly string[], start: Start): Child | null {
  const { cwd, env, hasOwnSession } = start;
  if (process.platform !== 'linux' || cwd !== undefined || env.PATH !== process.env.PATH) return null;
  let spawned: SpawnedProgram;
  try {
    spawned = addon().spawnProgram([command, ...args], toAssignments(env), hasOwnSession);
  } catch {
    return null;
  }
  const stdout = new Socket({ fd: spawned.stdout, readable: true, writable: false });
  const stderr = new Socket({ fd: spawned.stderr, readable: true, writable: false });
  const stdin = new Socket({ fd: spawned.stdin, readable: false, writable: true });
  // In a worker thread, `fs` would warn on stderr about closing a descriptor that it did not open.
  if (!start.hasInput) stdin.destroy();
  let isReaped = false;

  const reap = async (): Promise<Ending> => {
    await Promise.all([once(stdout, 'close'), once(stderr, 'close')]);
    // Its streams close as it exits, so the first look or the second nearly always finds it.
    const ending = await poll(Infinity, () => {
      const reaped = addon().reapProgram(spawned.pid);
      isReaped = reaped !== null;
      return reaped;
    });
    return ending?.exitCode ?? 'signalled';
  };
  const ended = reap()
    .catch((): Ending => 'cannot_start')
    .finally(() => {
      isReaped = true;
      stdin.destroy();
    });
  return {
    pid: () => (isReaped ? undefined : spawned.pid),
    stdin: start.hasInput ? stdin : null,
    stdout,
    stderr,
    ended,
  };
}
