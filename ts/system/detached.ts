import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { open } from 'node:fs/promises';

export interface DetachedOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Both output streams are appended to this file. */
  log: string;
}

export interface Detached {
  hasExited(): boolean;
}

/** Starts a program that outlives us, with no terminal or window. */
export async function launchDetached(
  command: string,
  args: readonly string[],
  { cwd, env, log }: DetachedOptions,
): Promise<Detached> {
  const output = await open(log, 'a', 0o600);
  try {
    const child = spawn(command, args, {
      cwd,
      env,
      detached: true,
      windowsHide: true,
      stdio: ['ignore', output.fd, output.fd],
    });
    child.unref();
    await once(child, 'spawn');
    return { hasExited: () => child.exitCode !== null || child.signalCode !== null };
  } finally {
    await output.close();
  }
}
