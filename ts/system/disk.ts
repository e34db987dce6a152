import { statfs } from 'node:fs/promises';
import { toBytes } from './path-bytes.js';

/** What an ordinary user may still write on the filesystem that holds this path. */
export async function freeBytes(target: string): Promise<number> {
  const { bavail, bsize } = await statfs(toBytes(target));
  return bavail * bsize;
}
