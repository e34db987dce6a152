// Puts files in a backup, and leaves them where they are. A hard link takes no room, so it works on a full disk.
import { lstat, unlink } from 'node:fs/promises';
import path from 'node:path';
import { files as fileLayer } from '../../durable/file-layer.js';
import { ensureFolder } from '../../durable/folders.js';
import { writeSomewhere } from '../../durable/overflow.js';
import { syncEntries } from '../../durable/sync.js';
import { errorCode, unlessMissing } from '../../system/errors.js';
import { stateFolder } from '../../system/folders.js';
import { hashesIn } from '../../system/hash.js';
import { toBytes } from '../../system/path-bytes.js';
import { deleteOwnFolder, type FileEntry } from '../../system/tree.js';
import { type Copyable, copyEntry, foldersAbove, forEachFile, makeFolders } from './copy.js';
import { type Layout, type SavedFile, writeManifest } from './manifest.js';
import { type Backup, backupFolder, filesIn } from './store.js';

// Another filesystem, or one that has no hard links or will make no more.
export const CANNOT_LINK = new Set(['EXDEV', 'EPERM', 'EMLINK', 'ENOTSUP', 'ENOSYS', 'EISDIR', 'EINVAL']);
// Even an empty file costs an inode and a line of the manifest.
const LEAST_FILE_BYTES = 512;

export type FileToSave = FileEntry & Pick<SavedFile, 'role'>;

/** The room that files take in a backup, in blocks as the disk counts them. */
export function storedBytesOf(files: readonly Pick<FileEntry, 'allocated'>[]): number {
  return files.reduce((sum, { allocated }) => sum + Math.max(allocated, LEAST_FILE_BYTES), 0);
}

/**
 * Durable when it returns. The files go only to `home`, by default the state folder: an overflow folder may not
 * outlast a restart. The manifest may wait in one, since without it the files can still be read by hand.
 */
export async function saveBackup(
  [id, name]: [id: string, name: string],
  from: string,
  files: readonly FileToSave[],
  layout: Layout,
  { home = stateFolder(), mayOverflow = true } = {},
): Promise<void> {
  const folder = backupFolder(home, id, name);
  try {
    if (files.length > 0) await storeFiles(from, path.join(folder, 'files'), files);
    const hashed = await withHashes(path.join(folder, 'files'), files);
    const write = (place: string): Promise<void> =>
      writeManifest(backupFolder(place, id, name), hashed, layout);
    await (mayOverflow ? writeSomewhere(write) : write(home));
  } catch (error) {
    await deleteOwnFolder(folder);
    throw error;
  }
}

/** For a backup whose files, if it has any, were made in their place and synced. */
export async function sealBackup([id, name]: [id: string, name: string], layout: Layout): Promise<void> {
  const folder = path.join(backupFolder(stateFolder(), id, name), 'files');
  const own = (await filesIn(folder)).map((file): FileToSave => ({ ...file, role: 'own' }));
  const files = await withHashes(folder, own);
  const write = (home: string): Promise<void> => writeManifest(backupFolder(home, id, name), files, layout);
  await (files.length === 0 ? writeSomewhere(write) : write(stateFolder()));
}

/** For a backup whose originals stay after all: an edit to one of those must not reach it. */
export async function unshareBackup({ filesFolder, manifest }: Backup): Promise<void> {
  await forEachFile(manifest.files, async (file) => {
    const stored = path.join(filesFolder, file.path);
    if (((await unlessMissing(lstat(toBytes(stored))))?.nlink ?? 1) === 1) return;
    const copy = `${stored}.coppice-copy`;
    await unlessMissing(unlink(toBytes(copy)));
    await copyEntry(stored, copy, file, { durable: true });
    await fileLayer.rename(copy, stored);
  });
}

export async function storeFiles(
  from: string,
  to: string,
  files: readonly (Copyable & Pick<FileEntry, 'links'>)[],
): Promise<void> {
  await ensureFolder(to);
  await makeFolders(to, foldersAbove(files));
  const copies: string[] = [];
  let canLink = true;
  await forEachFile(files, async (file) => {
    const [original, stored] = [path.join(from, file.path), path.join(to, file.path)];
    // A file that has another name would go on changing in the backup.
    if (canLink && file.kind === 'file' && file.links === 1) {
      try {
        return await fileLayer.link(original, stored);
      } catch (error) {
        if (!CANNOT_LINK.has(errorCode(error) ?? '')) throw error;
        canLink = false;
      }
    }
    copies.push(file.path);
    return copyEntry(original, stored, file);
  });
  await syncEntries(to, [...copies, ...foldersAbove(files)]);
}

async function withHashes(folder: string, files: readonly FileToSave[]): Promise<object[]> {
  const hashes = await hashesIn(
    folder,
    files.flatMap((file) => (file.kind === 'file' ? file.path : [])),
  );
  return files.map(({ path: name, mode, kind, size, modifiedNs, role }) => {
    return { path: name, mode, kind, size, modifiedNs, sha256: hashes.get(name), role };
  });
}
