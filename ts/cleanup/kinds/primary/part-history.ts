// A remote that was rewritten may lack what one stash or side branch was built on. That must not cost the repository.
import { asLines, borrowing, hasObjects, openHistory, SLOW } from '../../store/history.js';
import { STAGED } from '../../store/inventory.js';
import { restoreLargeFiles } from '../../store/large-files.js';
import { listOwnObjects, readOwnObjects } from '../../store/own-objects.js';
import { sourceOf, UNNAMED, writeStoredVersions } from '../../store/plain-files.js';
import type { WorkingTree } from '../../../git/listing.js';
import { parseCommit } from '../../../git/raw-objects.js';
import { git, gitLines } from '../../../git/run.js';

/** Gives the repository all but the commits whose history is missing. False, with no change, if HEAD is one. */
export async function restoreWhatHasBase(id: string, gitFolder: string): Promise<boolean> {
  const backup = await openHistory(id);
  const history = backup?.manifest.history;
  if (!backup || !history?.head || backup.lost.length > 0) return false;
  const packFolders = [backup.filesFolder];
  const ids = await listOwnObjects({ path: '', gitFolder, indexFile: '', packFolders, isWhole: false });
  const children = new Map<string, string[]>();
  for (const [commit, { type, content }] of await readOwnObjects(gitFolder, packFolders, ids, {})) {
    for (const parent of type === 'commit' && content ? parseCommit(commit, content).parents : []) {
      children.set(parent, [...(children.get(parent) ?? []), commit]);
    }
  }
  const cutOff = new Set<string>();
  for (const commit of history.base) if (!(await hasObjects(gitFolder, [commit]))) cutOff.add(commit);
  for (const commit of cutOff) for (const child of children.get(commit) ?? []) cutOff.add(child);
  if (cutOff.has(history.head)) return false;

  await git(gitFolder, ['--git-dir=.', 'pack-objects', '--quiet', 'objects/pack/pack'], {
    ...SLOW,
    env: borrowing(packFolders),
    input: asLines(ids.filter((object) => !cutOff.has(object))),
  });
  await restoreLargeFiles(backup, gitFolder);
  return true;
}

/** Writes out the files of each stored commit that no ref or reflog reaches. It fails unless the rest is whole. */
export async function writeUnreachedFiles(
  id: string,
  { path: folder, gitFolder }: WorkingTree,
  isSha256: boolean,
): Promise<void> {
  const walk = ['--git-dir=.', 'rev-list', '--all', '--reflog'];
  await git(gitFolder, [...walk, '--objects', '--quiet', '--missing=allow-promisor'], SLOW);
  const inRepository = new Set([STAGED, UNNAMED, ...(await gitLines(gitFolder, walk, SLOW)).map(sourceOf)]);
  await writeStoredVersions(
    folder,
    { objectFolders: [], history: await openHistory(id), gitFolder, head: null, isSha256, taken: [] },
    (source) => !inRepository.has(source),
  );
}
