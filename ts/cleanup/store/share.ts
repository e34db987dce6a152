// Equal files of several removals become links to one inode, which `contents/` finds by its hash. Each removal keeps
// a name of its own for it, so forgetting one never takes another's.
import { lstat, readdir, unlink } from 'node:fs/promises';
import path from 'node:path';
import { files as fileLayer } from '../../durable/file-layer.js';
import { ensureFolder } from '../../durable/folders.js';
import { errorCode, unlessMissing } from '../../system/errors.js';
import { stateFolder } from '../../system/folders.js';
import { hashOfFile } from '../../system/hash.js';
import { toBytes } from '../../system/path-bytes.js';
import type { SavedFile } from './manifest.js';
import { backupNamesOf, readBackup } from './store.js';

// A smaller file would give back one block at most.
const LEAST_SHARED_BYTES = 4096;

/** For a removal that is over, so that no saved file is a link to a live one. It only saves room, and never fails. */
export async function shareEqualFiles(id: string): Promise<void> {
  for (const name of await backupNamesOf(id).catch(() => [])) {
    const backup = await readBackup(id, name).catch(() => null);
    if (!backup) continue;
    for (const file of backup.manifest.files.filter(isWorthSharing)) {
      await shareFile(path.join(backup.filesFolder, file.path), file);
    }
  }
}

export async function shareFile(stored: string, file: SavedFile): Promise<void> {
  if (isWorthSharing(file)) await share(stored, file.sha256, contentName(file)).catch(() => {});
}

function isWorthSharing(file: SavedFile): file is SavedFile & { sha256: string } {
  return file.sha256 !== undefined && file.size > LEAST_SHARED_BYTES;
}

/** Links to one inode have one mode. */
export function contentName({ sha256, mode }: Pick<SavedFile, 'sha256' | 'mode'>): string {
  return `${sha256}-${mode.toString(8)}`;
}

/** Deletes what no removal has a name for any more. */
export async function dropUnsharedContents(): Promise<void> {
  for (const name of (await unlessMissing(readdir(contentsFolder()))) ?? []) {
    const file = path.join(contentsFolder(), name);
    const isNeeded = !name.endsWith('.new') && (await unlessMissing(lstat(file)))?.nlink !== 1;
    if (!isNeeded) await unlessMissing(unlink(file));
  }
}

async function share(stored: string, sha256: string, name: string): Promise<void> {
  const [known, staged] = [path.join(contentsFolder(), name), path.join(contentsFolder(), `${name}.new`)];
  if ((await lstat(toBytes(stored))).nlink > 1) return;
  await ensureFolder(contentsFolder());
  try {
    return await fileLayer.link(stored, known);
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
  }
  // A damaged copy must not replace a sound one.
  const [from, to] = hashOfFile(known) === sha256 ? [known, stored] : [stored, known];
  await fileLayer.link(from, staged);
  await fileLayer.rename(staged, to);
}

function contentsFolder(): string {
  return path.join(stateFolder(), 'contents');
}
