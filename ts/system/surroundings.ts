// The working folder and the variables of the call that is under way. A library call may bring its own, and
// they follow it through every `await`, so two calls in one process never see each other's.
import { AsyncLocalStorage } from 'node:async_hooks';
import os from 'node:os';
import path from 'node:path';
import { usageError } from './errors.js';

export type Variables = Readonly<Record<string, string | undefined>>;

export interface Surroundings {
  /** Where relative paths start, and where the current repository is. Default: the process's. */
  cwd?: string | undefined;
  /** Takes the place of the process's variables, for settings, folders and each program that is run. */
  env?: Variables | undefined;
}

const isWindows = process.platform === 'win32';
const given = new AsyncLocalStorage<Surroundings>();
let ownVariables: Variables | undefined;

/** What is left out stays as it is around this call. */
export async function within<T>({ cwd, env }: Surroundings, work: () => T | Promise<T>): Promise<T> {
  // Once it is used, the storage slows every promise of the process.
  if (cwd === undefined && env === undefined) return work();
  if (cwd !== undefined && (typeof cwd !== 'string' || cwd === '')) {
    throw usageError(`cwd wants a folder, but got ${JSON.stringify(cwd)}.`);
  }
  if (env !== undefined && (typeof env !== 'object' || env === null)) {
    throw usageError(`env wants an object of variables, but got ${JSON.stringify(env)}.`);
  }
  const outer = given.getStore();
  return given.run({ cwd: cwd ? path.resolve(cwd) : outer?.cwd, env: env ? copyOf(env) : outer?.env }, work);
}

export function variables(): Variables {
  return given.getStore()?.env ?? ownVariables ?? process.env;
}

/** For our own commands, which never change theirs. Node asks the system at each read, and each git reads them all. */
export function pinVariables(): void {
  if (!isWindows) ownVariables = { ...process.env };
}

/** As `NAME=VALUE`, the form in which the system takes them. */
export function toAssignments(env: Variables): string[] {
  return Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`));
}

export function workingFolder(): string {
  return given.getStore()?.cwd ?? process.cwd();
}

/** Leaves `link/..` as it is written, since only the system knows where that leads. */
export function fromWorkingFolder(target: string): string {
  const cwd = given.getStore()?.cwd;
  if (cwd === undefined || path.isAbsolute(target)) return target;
  return isWindows ? path.resolve(cwd, target) : `${cwd}/${target}`;
}

export function homeFolder(): string {
  const env = given.getStore()?.env;
  return env ? env[isWindows ? 'USERPROFILE' : 'HOME'] || os.userInfo().homedir : os.homedir();
}

export function temporaryFolder(): string {
  const env = given.getStore()?.env;
  if (!env) return os.tmpdir();
  return path.resolve(
    isWindows ? env.TEMP || env.TMP || os.tmpdir() : env.TMPDIR || env.TMP || env.TEMP || '/tmp',
  );
}

// Windows knows a variable by any letter case, and a plain object does not.
function copyOf(env: Variables): Variables {
  if (!isWindows) return { ...env };
  const upper = Object.fromEntries(Object.entries(env).map(([name, value]) => [name.toUpperCase(), value]));
  return new Proxy(upper, { get: (all, name) => all[String(name).toUpperCase()] });
}
