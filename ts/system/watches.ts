// The folders that a process has asked Linux to watch. Other systems show none.
import { readdir, readFile, readlink, stat } from 'node:fs/promises';
import path from 'node:path';
import { errorCode } from './errors.js';
import { toBytes } from './path-bytes.js';

const WATCHED_INODE = /^inotify wd:\w+ ino:(\w+)/gm;
// A process that we may not read is for the process scan to judge, which knows whom the user has accepted.
const GONE_OR_DENIED = new Set<unknown>(['ENOENT', 'ESRCH', 'EACCES', 'EPERM']);

/**
 * The inodes that it watches, in hexadecimal. A watch's device is left out, since on btrfs it is not the file's.
 * Throws if that cannot be told.
 */
export async function watchesOf(pid: number): Promise<Set<string>> {
  const inodes = new Set<string>();
  for (const descriptor of (await unlessOutOfSight(readdir(`/proc/${pid}/fd`))) ?? []) {
    const target = await unlessOutOfSight(readlink(`/proc/${pid}/fd/${descriptor}`));
    if (target !== 'anon_inode:inotify') continue;
    const listed = (await unlessOutOfSight(readFile(`/proc/${pid}/fdinfo/${descriptor}`, 'latin1'))) ?? '';
    for (const [, inode = ''] of listed.matchAll(WATCHED_INODE)) inodes.add(inode);
  }
  return inodes;
}

/** One that also watches the folder above has something larger open, as an editor of the primary checkout has. */
export async function isOpenAsProject(folder: string, watches: ReadonlySet<string>): Promise<boolean> {
  const isWatched = async (each: string): Promise<boolean> =>
    watches.has((await stat(toBytes(each), { bigint: true })).ino.toString(16));
  return (await isWatched(folder)) && !(await isWatched(path.dirname(folder)));
}

function unlessOutOfSight<T>(read: Promise<T>): Promise<T | null> {
  return read.catch((error: unknown) =>
    GONE_OR_DENIED.has(errorCode(error)) ? null : Promise.reject(error),
  );
}
