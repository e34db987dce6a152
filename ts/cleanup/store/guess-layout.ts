// Works out what a damaged manifest said of its backup, as far as the files beside it show.
import path from 'node:path';
import { parseCommit } from '../../git/raw-objects.js';
import { readLine } from '../../git/read-line.js';
import { stateFolder } from '../../system/folders.js';
import { exists } from '../../system/paths.js';
import { Tree } from '../../system/tree.js';
import { HISTORY_BACKUP } from './history.js';
import type { Layout, SavedCheckout } from './manifest.js';
import { listOwnObjects, readOwnObjects } from './own-objects.js';
import { ReadingRoom } from './reading-room.js';
import { shallowCommitsIn } from './shallow.js';
import { backupFolder, filesIn } from './store.js';

/** What the journal knows of the removed thing. `head` is null if it records no commit. */
export interface Known {
  id: string;
  repository: string;
  head: string | null;
}

export async function guessLayout({ id, repository, head }: Known, name: string): Promise<Layout> {
  const files = path.join(backupFolder(stateFolder(), id, name), 'files');
  const folders = (await exists(files)) ? await Tree.with(files, (tree) => tree.listFolders()) : [];
  if (name === HISTORY_BACKUP) {
    const tips = head === null ? [] : [head];
    const base = await baseOf(files, tips).catch(() => tips);
    return { folders, history: { repository, head, base, isPartial: true } };
  }
  const isCheckout = name === 'worktree' && (head !== null || (await exists(path.join(files, '.git/HEAD'))));
  return { folders, checkouts: isCheckout ? await checkoutsIn(files) : [] };
}

/** Those of the tips, and of the packed commits' parents, that are not packed. */
async function baseOf(folder: string, tips: string[]): Promise<string[]> {
  const ids = await listOwnObjects({
    path: '',
    gitFolder: '',
    indexFile: '',
    packFolders: [folder],
    isWhole: false,
  });
  const objects = await ReadingRoom.with(async (room) =>
    readOwnObjects(await room.folderFor(ids[0] ?? ''), [folder], ids, {}),
  );
  const shallow = new Set(await shallowCommitsIn(folder));
  const parents = [...objects].flatMap(([id, { type, content }]) =>
    type === 'commit' && content && !shallow.has(id) ? parseCommit(id, content).parents : [],
  );
  return [...new Set([...tips, ...parents])].filter((commit) => !objects.has(commit));
}

/** Each submodule has a `.git` file that names its repository. */
async function checkoutsIn(folder: string): Promise<SavedCheckout[]> {
  const places = [{ path: '', gitFolder: '' }];
  for (const file of (await filesIn(folder)).filter((each) => each.path.endsWith('/.git'))) {
    const link = (await readLine(path.join(folder, file.path))) ?? '';
    const [, gitFolder] = /^gitdir: .*?\/(modules\/.+)/s.exec(link) ?? [];
    if (gitFolder) places.push({ path: path.posix.dirname(file.path), gitFolder });
  }
  return places.map((place) => ({ ...place, absent: [], crlf: [], filtered: [] }));
}
