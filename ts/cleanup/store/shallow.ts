// A shallow clone lists the commits whose parents it never fetched, and drops a line once that commit is collected.
// A repository that gets such a commit back without its line fails every `git log` and `git gc`.
import { stat } from 'node:fs/promises';
import path from 'node:path';
import { publish } from '../../durable/publish.js';
import { readLine } from '../../git/read-line.js';
import { git } from '../../git/run.js';

export const SHALLOW_LIST = 'shallow';

/** Notes beside a pack which of its objects are shallow commits. */
export async function storeShallowCommits(
  commonFolder: string,
  objects: readonly string[],
  into: string,
): Promise<void> {
  const shallow = new Set(await shallowCommitsIn(commonFolder));
  const packed = objects.filter((object) => shallow.has(object));
  if (packed.length > 0) await publish(path.join(into, SHALLOW_LIST), `${packed.join('\n')}\n`);
}

/** Lists them in the repository again, unless it has fetched their history since. `env` lends git the stored pack. */
export async function restoreShallowCommits(
  from: string,
  commonFolder: string,
  env: NodeJS.ProcessEnv,
): Promise<void> {
  const cutOff: string[] = [];
  for (const commit of await shallowCommitsIn(from)) {
    const walk = ['--git-dir=.', 'rev-list', '--quiet', commit];
    if ((await git(commonFolder, walk, { env, accept: [128] })).exitCode !== 0) cutOff.push(commit);
  }
  if (cutOff.length === 0) return;
  const commits = [...(await shallowCommitsIn(commonFolder)), ...cutOff];
  await publish(path.join(commonFolder, SHALLOW_LIST), `${commits.join('\n')}\n`, {
    mode: (await stat(path.join(commonFolder, 'HEAD'))).mode & 0o666,
  });
}

export async function shallowCommitsIn(folder: string): Promise<string[]> {
  return (await readLine(path.join(folder, SHALLOW_LIST)))?.split('\n').filter(Boolean) ?? [];
}
