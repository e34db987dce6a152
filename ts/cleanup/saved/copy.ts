import { constants } from 'node:fs';
import { mkdir, open, readlink, stat, symlink } from 'node:fs/promises';
import path from 'node:path';
import pMap from 'p-map';
import { withFile, writeFully } from '../../durable/file-layer.js';
import { ensureFolder, syncFolder } from '../../durable/folders.js';
import { CoppiceError } from '../../system/errors.js';
import { toBytes } from '../../system/path-bytes.js';

const CHUNK_BYTES = 256 * 1024;
const COPIES_AT_ONCE = 8;
// Something else may have taken the file's place since the walk: a link must not be followed, nor a FIFO waited on.
const READ_PLAIN_FILE = constants.O_RDONLY | (constants.O_NOFOLLOW ?? 0) | (constants.O_NONBLOCK ?? 0);

export interface Entry {
  path: string;
  kind: string;
}

/** Copies durably, into folders and files that only our user can read. */
export async function copyAside(from: string, to: string, entries: readonly Entry[]): Promise<void> {
  if (entries.length === 0) return;
  await ensureFolder(to);
  const folders = foldersAbove(entries).map((folder) => path.join(to, folder));
  for (const folder of folders) await mkdir(toBytes(folder), { mode: 0o700 });
  // Every copy must have ended before a caller clears up after a failure.
  const failures: unknown[] = [];
  const copy = async ({ path: name, kind }: Entry): Promise<void> => {
    if (failures.length === 0) {
      await copyEntry(path.join(from, name), path.join(to, name), kind).catch((error) =>
        failures.push(error),
      );
    }
  };
  await pMap(entries, copy, { concurrency: COPIES_AT_ONCE });
  if (failures.length > 0) throw failures[0];
  await pMap([to, ...folders], syncFolder, { concurrency: COPIES_AT_ONCE });
}

/** Fails with `EEXIST` rather than replace anything. */
export async function copyEntry(from: string, to: string, kind: string): Promise<void> {
  if (kind === 'link') return copyLink(from, to);
  const source = await open(toBytes(from), READ_PLAIN_FILE);
  try {
    const stats = await source.stat();
    if (!stats.isFile()) throw new CoppiceError('changed_since_check', `${from} is no longer a file`);
    await withFile(to, 'wx', async (copy) => {
      const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, stats.size + 1));
      for (
        let position = 0, length;
        (length = (await source.read(chunk)).bytesRead) > 0;
        position += length
      ) {
        await writeFully(copy, chunk.subarray(0, length), position);
      }
      await copy.sync();
    });
  } finally {
    await source.close();
  }
}

/** Each before its children. */
export function foldersAbove(entries: readonly Entry[]): string[] {
  const folders = new Set<string>();
  for (const entry of entries) {
    for (let folder = path.posix.dirname(entry.path); folder !== '.'; folder = path.posix.dirname(folder)) {
      folders.add(folder);
    }
  }
  return [...folders].toSorted();
}

async function copyLink(from: string, to: string): Promise<void> {
  const target = await readlink(toBytes(from), 'buffer');
  // On Windows a junction needs no privilege, and a symbolic link does. Elsewhere the type is ignored.
  const isJunction =
    path.isAbsolute(target.toString()) && (await stat(toBytes(from)).catch(() => null))?.isDirectory();
  await symlink(target, toBytes(to), isJunction ? 'junction' : undefined);
}
