import path from 'node:path';
import { files, withFile } from './file-layer.js';

/** Makes a change of names in the folder durable. Node cannot do this on Windows, where NTFS logs names itself. */
export async function syncFolder(folder: string): Promise<void> {
  if (process.platform !== 'win32') await withFile(folder, 'r', (handle) => handle.sync());
}

/** Makes the folder and any missing parents, private to our user, so that they outlast a power cut. */
export async function ensureFolder(folder: string): Promise<void> {
  const firstMade = await files.mkdir(folder, { recursive: true, mode: 0o700 });
  if (firstMade === undefined) return;
  for (let made = path.resolve(folder); made.length >= firstMade.length; made = path.dirname(made)) {
    await syncFolder(path.dirname(made));
  }
}
