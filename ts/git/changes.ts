// The changes that coppice makes to a repository's refs and settings. Git leaves some of them unsynced, and on XFS a
// power cut then empties the file that it has just renamed into place.
import { readdir, readFile, stat, unlink } from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { files } from '../durable/file-layer.js';
import { syncFolder } from '../durable/folders.js';
import { publish } from '../durable/publish.js';
import { syncEntries } from '../durable/sync.js';
import { CoppiceError, errorCode, unlessMissing } from '../system/errors.js';
import { identityOf, realPath } from '../system/paths.js';
import { git } from './run.js';

export const SYNCED = ['-c', 'core.fsync=loose-object,reference'];
export const PACKED_LOCKS = ['packed-refs.new', 'packed-refs.lock', 'reftable/tables.list.lock'];
// Git waits one second for a lock on the packed refs, and so a live git holds none for much longer.
const LONGEST_LOCK_MS = 2000;

export interface RefChange {
  ref: string;
  /** Null deletes it. */
  to: string | null;
  /** Where it must stand, if that matters. Null if it must not exist. */
  from?: string | null;
}

/** All of them or none. */
export async function changeRefs(commonFolder: string, changes: readonly RefChange[]): Promise<void> {
  // With nothing to change git is not asked to, since it would need room for its locks.
  if (changes.length === 0) return;
  const lines = changes.map(({ ref, to, from }) => {
    const verb = to === null ? ['delete', ref] : [from === null ? 'create' : 'update', ref, to];
    return `${[...verb, ...(from ? [from] : [])].join(' ')}\n`;
  });
  const args = ['--git-dir=.', ...SYNCED, 'update-ref', '--no-deref', '--stdin'];
  await git(commonFolder, args, { input: lines.join('') });
  await syncRefs(
    commonFolder,
    changes.map(({ ref }) => ref),
  );
}

/** Their reflogs too. */
export async function syncRefs(commonFolder: string, refs: readonly string[]): Promise<void> {
  const tables = await unlessMissing(readdir(path.join(commonFolder, 'reftable')));
  const written = tables?.map((name) => `reftable/${name}`) ?? refs.flatMap((ref) => [ref, `logs/${ref}`]);
  await syncEntries(commonFolder, ['packed-refs', ...written]);
}

/** Does nothing if git refuses, as it does if the branch is there, or for `fix` beside a newer `fix/login`. */
export async function makeMissingBranch(commonFolder: string, branch: string, commit: string): Promise<void> {
  const change = { ref: `refs/heads/${branch}`, to: commit, from: null };
  await changeRefs(commonFolder, [change]).catch((error: unknown) => {
    if (errorCode(error) !== 'git_failed') throw error;
  });
}

/** Removes those of the locks that a git of ours, started in this span of time, left when it died. */
export async function clearDeadLocks(
  commonFolder: string,
  locks: readonly string[],
  fromMs: number,
  toMs: number,
): Promise<void> {
  for (const name of locks) {
    const lock = path.join(commonFolder, name);
    const stats = await stat(lock).catch(() => null);
    if (!stats || stats.mtimeMs < fromMs - LONGEST_LOCK_MS || stats.mtimeMs > toMs) continue;
    await sleep(Math.min(LONGEST_LOCK_MS, Math.max(0, stats.mtimeMs + LONGEST_LOCK_MS - Date.now())));
    if ((await stat(lock).catch(() => null))?.mtimeMs !== stats.mtimeMs) continue;
    await unlink(lock);
    await syncFolder(path.dirname(lock));
  }
}

/**
 * Runs each `git config` on a copy, syncs that, and puts it in place under git's own lock. With no edits it only
 * clears what an earlier call left.
 */
export async function changeConfig(
  commonFolder: string,
  edits: readonly (readonly string[])[],
): Promise<void> {
  const config = await realPath(path.join(commonFolder, 'config'));
  const [lock, copy] = [`${config}.lock`, `${config}.coppice`];
  const clear = async (): Promise<void> => {
    const ours = await identityOf(copy);
    if (ours !== null && ours === (await identityOf(lock))) await files.unlink(lock);
    for (const file of [`${copy}.lock`, `${copy}.new`, copy]) await unlessMissing(unlink(file));
  };
  await clear();
  if (edits.length === 0) return;
  try {
    const before = await readFile(config);
    await publish(copy, before, { mode: (await stat(config)).mode & 0o777, staging: `${copy}.new` });
    for (const edit of edits) await git(commonFolder, ['config', '--file', copy, ...edit]);
    await syncEntries(path.dirname(copy), [path.basename(copy)]);
    await files.link(copy, lock);
    if (!before.equals(await readFile(config))) {
      throw new CoppiceError('changed_since_check', `${config} changed meanwhile.`, {
        hint: 'Run the command again.',
      });
    }
    await files.rename(lock, config);
  } finally {
    await clear();
  }
  await syncFolder(path.dirname(config));
}
