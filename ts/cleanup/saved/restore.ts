import { chmod, lstat, mkdir, rename, unlink } from 'node:fs/promises';
import path from 'node:path';
import { CoppiceError, unlessMissing } from '../../system/errors.js';
import { toBytes } from '../../system/path-bytes.js';
import { exists } from '../../system/paths.js';
import { copyEntry, foldersAbove } from './copy.js';
import type { Manifest, SavedFile } from './manifest.js';

export interface Restored {
  restored: string[];
  /** Something was in the way, so these are still only in the saved folder. */
  skipped: string[];
}

/** Overwrites nothing, but for those of `files` that `mayReplace` picks. */
export async function restoreFiles(
  from: string,
  to: string,
  { files, folders }: Pick<Manifest, 'files' | 'folders'>,
  mayReplace: (file: SavedFile) => boolean,
): Promise<Restored> {
  const wanted = files.filter(({ role }) => role !== 'reference');
  const modes = new Map(folders.map((folder) => [folder.path, folder.mode]));
  const made = await makeFolders(to, foldersAbove(wanted));
  const result: Restored = { restored: [], skipped: [] };
  for (const file of wanted) {
    const destination = path.join(to, file.path);
    if (!mayReplace(file) && (await exists(destination))) {
      result.skipped.push(destination);
      continue;
    }
    // So that an interrupted undo never leaves half a file under the real name.
    const staged = path.join(path.dirname(destination), '.coppice-restoring');
    await unlessMissing(unlink(toBytes(staged)));
    await copyEntry(path.join(from, file.path), staged, file.kind);
    if (file.kind === 'file') await chmod(toBytes(staged), file.mode);
    await rename(toBytes(staged), toBytes(destination));
    result.restored.push(destination);
  }
  for (const folder of made.toReversed()) {
    await chmod(toBytes(path.join(to, folder)), modes.get(folder) ?? 0o700);
  }
  return result;
}

/** Gives the ones that were missing. */
async function makeFolders(root: string, folders: string[]): Promise<string[]> {
  const made: string[] = [];
  for (const folder of folders) {
    const full = path.join(root, folder);
    const stats = await unlessMissing(lstat(toBytes(full)));
    if (stats?.isDirectory()) continue;
    if (stats) {
      throw new CoppiceError('in_the_way', `${full} is not a folder.`, {
        hint: 'Move it aside, and undo again.',
      });
    }
    await mkdir(toBytes(full), { mode: 0o700 });
    made.push(folder);
  }
  return made;
}
