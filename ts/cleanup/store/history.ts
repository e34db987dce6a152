// The git objects that only a removed thing held: one pack of all that the default branch does not reach.
import { readFileSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { files as fileLayer } from '../../durable/file-layer.js';
import { ensureFolder } from '../../durable/folders.js';
import { syncEntries, syncTree } from '../../durable/sync.js';
import { publish } from '../../durable/publish.js';
import { type Branches, readBranches } from '../../git/branches.js';
import { objectsInPack } from '../../git/pack-index.js';
import type { HeldObjects } from '../../git/rescue.js';
import { git, gitLines, gitTest } from '../../git/run.js';
import type { Repository } from '../../git/worktrees.js';
import { isNearlyFull } from '../../system/disk.js';
import { CoppiceError, errorCode, unlessMissing } from '../../system/errors.js';
import { stateFolder } from '../../system/folders.js';
import { toBytes } from '../../system/path-bytes.js';
import { exists } from '../../system/paths.js';
import { HOUR_MS } from '../../system/units.js';
import { copyEntry } from './copy.js';
import { restoreLargeFiles, storeLargeFiles } from './large-files.js';
import type { Manifest } from './manifest.js';
import { sealBackup } from './save.js';
import { restoreShallowCommits, SHALLOW_LIST, storeShallowCommits } from './shallow.js';
import { type Backup, backupFolder, deleteBackups, openBackup } from './store.js';

export const HISTORY_BACKUP = 'history';
export const SLOW = { timeoutMs: HOUR_MS, maxOutputBytes: 1024 ** 3 };

export interface OwnHistory {
  /** Each object's id, and after a space any name that helps git to pack it. */
  own: string[];
  /** Those of them that were held by themselves, as what is staged is. */
  loose: string[];
  history: NonNullable<Manifest['history']>;
}

/** Durable when it returns. It may run again for as long as the repository holds the objects. */
export async function storeHistory(
  id: string,
  repository: Repository,
  held: HeldObjects,
  name = HISTORY_BACKUP,
  branches?: Branches,
): Promise<void> {
  const { commonFolder } = repository;
  const { own, history } = await listOwnHistory(
    repository,
    held,
    baseTipsOf(branches ?? (await readBranches(repository))),
  );
  await deleteBackups(id, [name]);
  const objects = path.join(backupFolder(stateFolder(), id, name), 'files');
  if (own.length > 0) {
    await pack(commonFolder, own, objects);
    const ids = own.map((line) => line.split(' ')[0] ?? '');
    await storeLargeFiles(commonFolder, ids, objects);
    await storeShallowCommits(commonFolder, ids, objects);
    await syncTree(objects);
  }
  await sealBackup([id, name], { folders: [], history });
}

/** What the held objects reach, and the tips do not. Changes nothing. */
export async function listOwnHistory(
  repository: Repository,
  held: HeldObjects,
  baseTips: readonly string[],
): Promise<OwnHistory> {
  const { commonFolder } = repository;
  const tips = [...(held.head ? [held.head] : []), ...held.commits];
  const others = held.others.map(({ object }) => object);
  const revisions = [...tips, ...others, ...baseTips.map((tip) => `^${tip}`)];
  const list = ['--git-dir=.', 'rev-list', '--objects-edge', '--missing=print', '--stdin'];
  const lines = await gitLines(commonFolder, list, { ...SLOW, input: asLines(revisions) });
  const marked = (mark: string): string[] =>
    lines.flatMap((line) => (line.startsWith(mark) ? line.slice(1) : []));
  // What is staged is packed even if the default branch has it, since no commit of the base need reach it.
  const own = [...lines.filter((line) => !/^[-?]/.test(line)), ...others];
  const stored = new Set(own);
  const needed = [...(held.head ? [held.head] : []), ...(held.needed ?? [])];
  const base = new Set([...marked('-'), ...needed.filter((commit) => !stored.has(commit))]);
  const history = {
    repository: repository.path,
    head: held.head,
    base: [...base],
    isPartial: marked('?').length > 0,
  };
  return { own, loose: others, history };
}

/** For a commit that the default branch is known to reach. */
export function storeBaseOnly(id: string, repository: Repository, head: string): Promise<void> {
  const history = { repository: repository.path, head, base: [head], isPartial: false };
  return sealBackup([id, HISTORY_BACKUP], { folders: [], history });
}

/** Whether the stored objects and this repository together hold all the history. */
export async function hasBase(id: string, { commonFolder }: Repository): Promise<boolean> {
  const backup = await openHistory(id);
  const history = backup?.manifest.history;
  if (!backup || !history) return true;
  const { head, base, isPartial } = history;
  if (!isPackWhole(backup)) return hasObjects(commonFolder, head === null ? base : [head]);
  if (!(await hasObjects(commonFolder, base))) return false;
  if (!isPartial || (await isPartialClone(commonFolder))) return true;
  // No remote promises this clone what the pack lacks, so it must have all of that.
  const packed = packFiles(backup, '.idx').flatMap(
    (file) => objectsInPack(readFileSync(path.join(backup.filesFolder, file.path))) ?? [],
  );
  const { exitCode } = await git(
    commonFolder,
    ['--git-dir=.', 'rev-list', '--objects', '--quiet', '--stdin'],
    {
      ...SLOW,
      env: await storedHistoryVariables(id),
      input: asLines([...(head ? [head] : []), ...packed, ...base.map((commit) => `^${commit}`)]),
      accept: [128],
    },
  );
  return exitCode === 0;
}

function isPartialClone(commonFolder: string): Promise<boolean> {
  const keys = String.raw`^(extensions\.partialclone|remote\..*\.promisor)$`;
  return gitTest(commonFolder, ['--git-dir=.', 'config', '--get-regexp', keys]);
}

export async function hasObjects(commonFolder: string, objects: readonly string[]): Promise<boolean> {
  if (objects.length === 0) return true;
  const found = await gitLines(commonFolder, ['--git-dir=.', 'cat-file', '--batch-check'], {
    input: asLines(objects),
  });
  return found.length === objects.length && !found.some((line) => line.endsWith(' missing'));
}

/** Gives the repository the stored objects again, durably. Returns the stored files that are damaged. */
export async function restoreHistory(id: string, { commonFolder }: Repository): Promise<string[]> {
  const backup = await openHistory(id);
  if (!backup) return [];
  const objects = path.join(commonFolder, 'objects');
  if (isPackWhole(backup)) {
    await restoreShallowCommits(backup.filesFolder, commonFolder, borrowing([backup.filesFolder]));
  }
  // Git uses a pack once its index is there.
  for (const file of isPackWhole(backup)
    ? ['.pack', '.idx'].flatMap((ending) => packFiles(backup, ending))
    : []) {
    const [final, staged] = [path.join(objects, file.path), path.join(objects, 'pack', `tmp_pack_${id}`)];
    if (await exists(final)) continue;
    await ensureFolder(path.dirname(final));
    await unlessMissing(fileLayer.unlink(staged));
    await copyEntry(
      path.join(backup.filesFolder, file.path),
      staged,
      { ...file, modifiedNs: undefined },
      { durable: true },
    );
    if (backup.manifest.history?.isPartial && (await isPartialClone(commonFolder))) {
      await publish(final.replace(/\.\w+$/, '.promisor'), '');
    }
    await fileLayer.rename(staged, final);
    await syncEntries(objects, [file.path]);
  }
  await restoreLargeFiles(backup, commonFolder);
  return backup.lost.map((file) => path.join(backup.filesFolder, file.path));
}

export function openHistory(id: string): Promise<Backup | null> {
  return openBackup(id, HISTORY_BACKUP, { verify: true });
}

/** The folder in which git finds the stored objects, if there are any. */
export async function storedObjectFolders(id: string): Promise<string[]> {
  const backup = await openBackup(id, HISTORY_BACKUP);
  return backup && backup.intact.length > 0 ? [backup.filesFolder] : [];
}

/** The variables with which git reads the stored commits beside a repository's own. */
export async function storedHistoryVariables(id: string): Promise<NodeJS.ProcessEnv> {
  const folders = await storedObjectFolders(id);
  // A list of shallow commits is also a file of grafts, which git reads on top of the repository's own list.
  return {
    ...borrowing(folders),
    ...(folders[0] && { GIT_GRAFT_FILE: path.join(folders[0], SHALLOW_LIST) }),
  };
}

export function borrowing(objectFolders: readonly string[]): NodeJS.ProcessEnv {
  // In quotes, since the variable holds a list.
  return {
    GIT_ALTERNATE_OBJECT_DIRECTORIES: objectFolders.map((each) => JSON.stringify(each)).join(path.delimiter),
  };
}

export function asLines(lines: readonly string[]): Buffer {
  return toBytes(lines.map((line) => `${line}\n`).join(''));
}

/** Where the default branch stands on the remotes, which a new clone would have too. With none, where it stands here. */
export function baseTipsOf({ defaultTips, defaultBranch }: Branches, { mayBeLocal = true } = {}): string[] {
  const remote = defaultTips.filter(({ name }) => name !== defaultBranch);
  return (remote.length > 0 || !mayBeLocal ? remote : defaultTips).map(({ commit }) => commit);
}

export async function pack(commonFolder: string, objects: readonly string[], into: string): Promise<void> {
  await ensureFolder(path.join(into, 'pack'));
  const args = [
    '--git-dir=.',
    'pack-objects',
    '--quiet',
    '--delta-base-offset',
    path.join(into, 'pack', 'pack'),
  ];
  // Git writes its temporary files in the object folder, and that must not be the repository's.
  const env = { GIT_OBJECT_DIRECTORY: into, ...borrowing([path.join(commonFolder, 'objects')]) };
  try {
    await git(commonFolder, args, { ...SLOW, env, input: asLines(objects) });
  } catch (error) {
    // Git does not always say that a full disk is why it failed.
    if (errorCode(error) !== 'git_failed' || !(await isNearlyFull(into))) throw error;
    throw new CoppiceError('ENOSPC', `There is no room in ${stateFolder()} for the commits.`, {
      cause: error,
    });
  }
  if (!(await readdir(path.join(into, 'pack'))).some((name) => name.endsWith('.idx'))) {
    throw new CoppiceError('git_failed', `git pack-objects wrote no pack in ${into}.`);
  }
}

function packFiles({ manifest }: Backup, ending: string): Backup['intact'] {
  return manifest.files.filter((file) => file.path.startsWith('pack/') && file.path.endsWith(ending));
}

export function isPackWhole({ lost }: Backup): boolean {
  return !lost.some((file) => /\.(?:pack|idx)$/.test(file.path) || file.path === SHALLOW_LIST);
}
