// A backup is what was saved from one removed thing: the folder `saved/ID/NAME` in the state folder.
import { lstatSync } from 'node:fs';
import { readdir, rmdir, unlink } from 'node:fs/promises';
import path from 'node:path';
import { ensureFolder, syncFolder } from '../../durable/folders.js';
import { type LockOptions, withLock } from '../../durable/lock.js';
import { overflowFolders } from '../../durable/overflow.js';
import { isMissing, unlessMissing } from '../../system/errors.js';
import { stateFolder } from '../../system/folders.js';
import { hashOfFile } from '../../system/hash.js';
import { toBytes } from '../../system/path-bytes.js';
import { exists, realPath } from '../../system/paths.js';
import { deleteOwnFolder, type FileEntry, Tree } from '../../system/tree.js';
import { HOUR_MS } from '../../system/units.js';
import { copyEntry, foldersAbove, forEachFile, makeFolders } from './copy.js';
import { type Manifest, MANIFEST_NAME, readManifest, type SavedFile } from './manifest.js';

// A walk costs as much as asking about so many files.
const MOST_FILES_ASKED_SINGLY = 100;

export interface Backup {
  folder: string;
  filesFolder: string;
  manifest: Manifest;
  /** The manifest's files that are to be put back and are there, at the size that it gives. */
  intact: SavedFile[];
  lost: SavedFile[];
}

export interface StoredSize {
  folder: string;
  bytes: number;
  allocatedBytes: number;
}

export function backupFolder(home: string, id: string, name = ''): string {
  return path.join(home, 'saved', id, name);
}

/** What a backup says that it holds. Null if nothing was saved, or it has been forgotten. */
export async function readBackup(id: string, name: string): Promise<Omit<Backup, 'intact' | 'lost'> | null> {
  // An overflow folder loses its copy only after the one at home is whole.
  const folders = [...(await overflowFolders()), stateFolder()].map((home) => backupFolder(home, id, name));
  const firstWith = (entry: string): string | undefined =>
    folders.find((folder) => sizeOf(path.join(folder, entry)) !== undefined);
  const folder = firstWith(MANIFEST_NAME);
  if (folder === undefined) return null;
  const filesFolder = path.join(firstWith('files') ?? folder, 'files');
  return { folder, filesFolder, manifest: await readManifest(folder) };
}

/** The same, with a look at each file. With `verify`, each is read. */
export async function openBackup(id: string, name: string, { verify = false } = {}): Promise<Backup | null> {
  const backup = await readBackup(id, name);
  if (!backup) return null;
  const { filesFolder, manifest } = backup;
  const walked = manifest.files.length > MOST_FILES_ASKED_SINGLY ? await filesIn(filesFolder) : null;
  const sizes = new Map(
    walked?.map((file) => [file.path, file.size]) ??
      manifest.files.map((file) => [file.path, sizeOf(path.join(filesFolder, file.path))]),
  );
  const wanted = manifest.files.filter(({ role }) => role !== 'reference');
  const isSound = (file: SavedFile): boolean =>
    !verify || !file.sha256 || hashOfFile(path.join(filesFolder, file.path)) === file.sha256;
  const intact = new Set(
    wanted.filter((file) =>
      file.kind === 'link'
        ? sizes.get(file.path) !== undefined
        : sizes.get(file.path) === file.size && isSound(file),
    ),
  );
  return { ...backup, intact: [...intact], lost: wanted.filter((file) => !intact.has(file)) };
}

export async function backupsOf(
  id: string,
  isWanted: (name: string) => boolean = () => true,
): Promise<Backup[]> {
  const names = (await backupNamesOf(id)).filter(isWanted);
  return (await Promise.all(names.map((name) => openBackup(id, name)))).filter((backup) => backup !== null);
}

/** The files of one removal that came from a checkout or its caches. */
export async function savedFilesOf(id: string): Promise<{ path: string; bytes: number; savedAt: string }[]> {
  const files = (await backupsOf(id, (name) => /^(?:worktree|cache-\d+)$/.test(name))).flatMap((backup) =>
    backup.intact.map((file) => ({
      path: file.path,
      bytes: file.size,
      savedAt: path.join(backup.filesFolder, file.path),
    })),
  );
  return files.toSorted((left, right) => (left.path < right.path ? -1 : 1));
}

/** An undo and a forgetting take turns, wherever the repository now is. */
export async function whileStoreIsLocked<T>(work: () => Promise<T>, options?: LockOptions): Promise<T> {
  if (!(await exists(stateFolder()))) return work();
  return withLock(stateFolder(), work, { isFolder: true, waitMs: HOUR_MS, ...options });
}

/** For each id that has any backup, or for those that are wanted. */
export async function storedSizes(wanted?: ReadonlySet<string>): Promise<Map<string, StoredSize>> {
  const sizes = new Map<string, StoredSize>();
  for (const home of [...(await overflowFolders()), stateFolder()]) {
    const measure = async (id: string): Promise<void> => {
      const folder = backupFolder(home, id);
      const [files, { bytes }] = await Tree.with(await realPath(folder), (tree) =>
        Promise.all([tree.listFiles(), tree.summarize()]),
      );
      const apparentBytes = files.reduce((sum, { size }) => sum + size, 0);
      sizes.set(id, { folder, bytes: apparentBytes, allocatedBytes: bytes.allocated });
    };
    await forEachFile(
      (await idsIn(home)).filter((id) => wanted?.has(id) ?? true),
      measure,
    );
  }
  return sizes;
}

export async function storedBytes(): Promise<number> {
  return [...(await storedSizes()).values()].reduce((sum, { bytes }) => sum + bytes, 0);
}

export async function deleteBackups(
  id: string,
  which: readonly string[] | ((name: string) => boolean),
): Promise<void> {
  const names = typeof which === 'function' ? (await backupNamesOf(id)).filter(which) : which;
  for (const home of [stateFolder(), ...(await overflowFolders())]) {
    if (sizeOf(backupFolder(home, id)) === undefined) continue;
    for (const folder of names.map((name) => backupFolder(home, id, name))) {
      if (sizeOf(folder) !== undefined) await deleteOwnFolder(folder);
    }
    await rmdir(backupFolder(home, id)).catch(() => {});
  }
}

/** `isOver` says whether an attempt has ended, since a running one may still be writing its backups. */
export async function moveBackupsHome(overflow: string, isOver: (id: string) => boolean): Promise<void> {
  for (const id of (await idsIn(overflow)).filter(isOver)) {
    for (const name of await readdir(backupFolder(overflow, id))) {
      const [from, to] = [backupFolder(overflow, id, name), backupFolder(stateFolder(), id, name)];
      if (!(await exists(path.join(from, MANIFEST_NAME)))) continue;
      const files = await filesIn(from);
      await ensureFolder(to);
      await makeFolders(to, foldersAbove(files));
      for (const file of files) {
        await unlessMissing(unlink(toBytes(path.join(to, file.path))));
        await copyEntry(path.join(from, file.path), path.join(to, file.path), file, { durable: true });
      }
      for (const folder of ['', ...foldersAbove(files)]) await syncFolder(path.join(to, folder));
      await unlink(path.join(from, MANIFEST_NAME));
    }
    await deleteOwnFolder(backupFolder(overflow, id));
  }
  await rmdir(path.join(overflow, 'saved')).catch(() => {});
}

export async function backupNamesOf(id: string): Promise<string[]> {
  const homes = [stateFolder(), ...(await overflowFolders())];
  const names = await Promise.all(
    homes.map(async (home) => (await unlessMissing(readdir(backupFolder(home, id)))) ?? []),
  );
  return [...new Set(names.flat())];
}

export async function filesIn(folder: string): Promise<FileEntry[]> {
  return (await exists(folder)) ? Tree.with(await realPath(folder), (tree) => tree.listFiles()) : [];
}

async function idsIn(home: string): Promise<string[]> {
  const entries = (await unlessMissing(readdir(path.join(home, 'saved'), { withFileTypes: true }))) ?? [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
}

/** Undefined if it is not there. Most of these are not, and a rejected promise costs far more than the call. */
function sizeOf(file: string): number | undefined {
  try {
    return lstatSync(toBytes(file), { throwIfNoEntry: false })?.size;
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}
