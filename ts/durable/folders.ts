import { existsSync } from 'node:fs';
import path from 'node:path';
import { errorCode } from '../system/errors.js';
import { toBytes } from '../system/path-bytes.js';
import { files } from './file-layer.js';

/** Makes a change of names in the folder durable. Node cannot do this on Windows, where NTFS logs names itself. */
export async function syncFolder(folder: string): Promise<void> {
  if (process.platform !== 'win32') await files.sync(folder);
}

/** Makes the folder and any missing parents, private to our user, so that they outlast a power cut. */
export async function ensureFolder(folder: string): Promise<void> {
  const parent = path.dirname(path.resolve(folder));
  if (existsSync(toBytes(folder))) return;
  // One level at a time, since a recursive `mkdir` reports a full disk as `ENOENT`.
  if (parent !== path.resolve(folder)) await ensureFolder(parent);
  await files.mkdir(folder, { mode: 0o700 }).catch((error: unknown) => {
    if (errorCode(error) !== 'EEXIST') throw error;
  });
  await syncFolder(parent);
}
