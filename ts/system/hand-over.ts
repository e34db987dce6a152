// For a process that someone waits for, and whose last act is to start another.
import { closeSync, openSync } from 'node:fs';
import { addon } from './addon.js';
import type { DetachedOptions } from './detached.js';
import { toAssignments } from './surroundings.js';

/** Like `launchDetached`, but it may move us to `cwd`, and nothing reaps the program while we live. */
export async function handOver(
  command: string,
  args: readonly string[],
  options: DetachedOptions,
): Promise<void> {
  if (process.platform !== 'linux') {
    await (await import('./detached.js')).launchDetached(command, args, options);
    return;
  }
  // There Node's own way forks, which takes a tenth of a hook's time.
  const log = openSync(options.log, 'a', 0o600);
  try {
    process.chdir(options.cwd);
    addon().spawnDetached([command, ...args], toAssignments(options.env), log);
  } finally {
    closeSync(log);
  }
}
