import { closeSync, fsync, openSync } from 'node:fs';
import fs, { type FileHandle } from 'node:fs/promises';
import { promisify } from 'node:util';
import { throwWithPath } from '../system/explain-error.js';
import { toBytes } from '../system/path-bytes.js';
import { renamePatiently } from '../system/paths.js';

/** Every durable write goes through this object, so a test can make any one call fail or crash. */
export const files = {
  open: (file: string, flags: string | number, mode?: number) => fs.open(toBytes(file), flags, mode),
  mkdir: fs.mkdir,
  rename: (from: string, to: string) => renamePatiently(from, to),
  link: (from: string, to: string) => fs.link(toBytes(from), toBytes(to)),
  unlink: (file: string) => fs.unlink(toBytes(file)),
  /** A removal syncs some twenty folders, and only the sync itself is worth a trip through the thread pool. */
  async sync(folder: string): Promise<void> {
    const descriptor = openSync(toBytes(folder), 'r');
    await promisify(fsync)(descriptor)
      .catch((error: unknown) => throwWithPath(error, folder))
      .finally(() => closeSync(descriptor));
  },
};

export async function withFile<T>(
  file: string,
  flags: string | number,
  use: (handle: FileHandle) => Promise<T>,
  mode = 0o600,
): Promise<T> {
  const handle = await files.open(file, flags, mode);
  try {
    return await use(handle);
  } catch (error) {
    return throwWithPath(error, file);
  } finally {
    await handle.close();
  }
}

export async function writeFully(handle: FileHandle, bytes: Buffer, position: number): Promise<void> {
  for (let done = 0; done < bytes.length;) {
    done += (await handle.write(bytes, done, bytes.length - done, position + done)).bytesWritten;
  }
}

export async function readToEnd(handle: FileHandle, position: number): Promise<Buffer> {
  const bytes = Buffer.allocUnsafe(Math.max(0, (await handle.stat()).size - position));
  let done = 0;
  while (done < bytes.length) {
    const { bytesRead } = await handle.read(bytes, done, bytes.length - done, position + done);
    if (bytesRead === 0) break;
    done += bytesRead;
  }
  return bytes.subarray(0, done);
}
