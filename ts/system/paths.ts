import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { CoppiceError, unlessMissing, usageError } from './errors.js';
import { despiteScanners } from './held-files.js';
import { fromBytes, toBytes } from './path-bytes.js';
import { platform } from './platform.js';
import { fromWorkingFolder } from './surroundings.js';

// Loading `node:fs/promises` would add a tenth to the run time of `check-path-use`.
const realpath = promisify<Buffer, { encoding: 'buffer' }, Buffer>(fs.realpath.native);

/** Whether `inner` is `outer` or lies below it, by whole components. Both must be normalised. */
export function isWithin(inner: string, outer: string): boolean {
  return inner === outer || inner.startsWith(outer.endsWith(path.sep) ? outer : outer + path.sep);
}

export async function realPath(target: string): Promise<string> {
  return fromBytes(await realpath(toBytes(fromWorkingFolder(target)), { encoding: 'buffer' }));
}

/** Resolves links in as much of the path as can be read, and keeps the rest as it is written. */
export async function realPathSoFar(target: string): Promise<string> {
  // An unset shell variable must not come to mean the current folder.
  if (target === '') throw usageError('A path or id is empty.');
  const absolute = path.resolve(fromWorkingFolder(target));
  const parent = path.dirname(absolute);
  // As it is written: `link/..` is the folder above where the link leads.
  return realPath(target).catch(async () =>
    parent === absolute ? absolute : path.join(await realPathSoFar(parent), path.basename(absolute)),
  );
}

/** `DEVICE:INODE` of the entry itself, or null if there is none. Throws if that cannot be told. */
export async function identityOf(target: string): Promise<string | null> {
  let stats = await unlessMissing(lstat(target));
  // On Windows, Node 22.12 to 22.16, 24.0 and 24.1 give the right volume only for what is open.
  if (process.platform === 'win32' && stats?.isDirectory()) {
    const folder = await fs.promises.open(toBytes(target));
    stats = await folder.stat({ bigint: true }).finally(() => folder.close());
  }
  return stats && `${stats.dev}:${stats.ino}`;
}

/** A dangling link exists. Throws if that cannot be told. */
export async function exists(target: string): Promise<boolean> {
  return (await unlessMissing(lstat(target))) !== null;
}

/**
 * Like `unlessMissing`, for a file whose absence lifts a protection. A link that leads nowhere, as into a disk
 * that is not mounted, does not prove that there is no such file.
 */
export async function unlessAbsent<T>(file: string, read: Promise<T>): Promise<T | null> {
  const content = await unlessMissing(read);
  if (content !== null) return content;
  let nearest = path.resolve(file);
  while (!(await exists(nearest)) && nearest !== path.dirname(nearest)) nearest = path.dirname(nearest);
  if (await unlessMissing(realPath(nearest))) return null;
  // It may have been no link, and have been deleted since we looked.
  const target = await unlessMissing(fs.promises.readlink(toBytes(nearest)));
  if (target === null) return null;
  throw new CoppiceError(
    'link_dangling',
    `Cannot read ${file}: ${nearest} is a link to ${target}, which is not there.`,
    { hint: 'Put back what the link leads to, or delete the link.' },
  );
}

/** Outwaits a virus scanner that holds the entry. */
export function renamePatiently(from: string, to: string): Promise<void> {
  return despiteScanners(() => platform.rename(from, to));
}

/** Fails with `EEXIST` if anything is at `to`, even an empty folder. */
export function renameWithoutReplacing(from: string, to: string): Promise<void> {
  return despiteScanners(() =>
    platform.renameWithoutReplacing(path.toNamespacedPath(from), path.toNamespacedPath(to)),
  );
}

/** A trip through the thread pool costs ten times what the call does, and a plan makes thousands. */
async function lstat(target: string): Promise<fs.BigIntStats | null> {
  return fs.lstatSync(toBytes(target), { bigint: true, throwIfNoEntry: false }) ?? null;
}
