// Copies live files onto a shelf. A copy gets its name only once it is synced.
import { createHash } from 'node:crypto';
import { type BigIntStats, lstatSync, readlinkSync } from 'node:fs';
import path from 'node:path';
import { files as fileLayer } from '../../../durable/file-layer.js';
import { ensureFolder, syncFolder } from '../../../durable/folders.js';
import { syncEntries } from '../../../durable/sync.js';
import { CoppiceError, errorCode, isMissing, unlessMissing } from '../../../system/errors.js';
import { hashOfFile } from '../../../system/hash.js';
import { toBytes } from '../../../system/path-bytes.js';
import { deleteOwnFolder } from '../../../system/tree.js';
import { copyEntry, forEachFile } from '../copy.js';
import type { SavedFile } from '../manifest.js';
import { shareFile } from '../share.js';
import { type BackupName, placeOnShelf } from './parts.js';
import type { Gap } from './shelf.js';

/** While it is there, the shelf may hold files that no save names. */
export const INCOMING = 'incoming';
const MOST_READS = 3;
const BLOCK_BYTES = 4096;
const UNREADABLE = new Set(['EACCES', 'EPERM', 'EBUSY', 'EDEADLK', 'ELOOP', 'changed_since_check']);

export type Wanted = Pick<SavedFile, 'path' | 'size' | 'role'>;

export class Intake {
  /** What could not be stored as it was. */
  readonly gaps: Gap[] = [];
  readonly #shelf: string;
  readonly #limitBytes: number;
  readonly #signal: AbortSignal | undefined;
  /** The copies that wait in `INCOMING`, by their places on the shelf. */
  readonly #waiting = new Map<string, { copy: string; file: SavedFile }>();
  #roomBytes: number;
  #diskBytes: number;
  #isDiskShort = false;
  #copies = 0;

  /** `roomBytes` bounds all that the save holds, and `diskBytes` only what the shelf does not have yet. */
  constructor(
    shelf: string,
    bounds: { limitBytes: number; roomBytes: number; diskBytes: number },
    signal?: AbortSignal,
  ) {
    this.#shelf = shelf;
    this.#limitBytes = bounds.limitBytes;
    this.#roomBytes = bounds.roomBytes;
    this.#diskBytes = bounds.diskBytes;
    this.#signal = signal;
  }

  get shelf(): string {
    return this.#shelf;
  }

  get roomBytes(): number {
    return this.#roomBytes;
  }

  /** Something was left out that a disk with more room would have taken. */
  get isDiskShort(): boolean {
    return this.#isDiskShort;
  }

  get incoming(): string {
    return path.join(this.#shelf, INCOMING);
  }

  async begin(): Promise<void> {
    await deleteOwnFolder(this.incoming);
    await ensureFolder(this.incoming);
  }

  /** Takes room for files of these sizes, if this share of what is left is enough for them all. */
  reserve(sizes: readonly number[], share = 1): boolean {
    const bytes = sizes.reduce((sum, size) => sum + inBlocks(size), 0);
    if (bytes > this.#roomBytes * share) return false;
    this.#roomBytes -= bytes;
    return true;
  }

  /** Takes room on the disk for something that is about to be written, if there is enough. */
  reserveDisk(size: number): boolean {
    const fits = inBlocks(size) <= this.#diskBytes;
    if (fits) this.#diskBytes -= inBlocks(size);
    else this.#isDiskShort = true;
    return fits;
  }

  /** Those that are within the bounds. The first get room first. `prefix` goes before the name of each of the others. */
  admit<T extends Wanted>(files: readonly T[], { prefix = '', share = 1 } = {}): T[] {
    const leastBytes = this.#roomBytes * (1 - share);
    const fits = (size: number): boolean => this.#roomBytes - size >= leastBytes && this.reserve([size]);
    return files.filter(({ path: name, size }) => {
      const why = size > this.#limitBytes ? 'too_large' : fits(size) ? null : 'no_room';
      if (why) this.gaps.push({ path: prefix + name, why });
      return why === null;
    });
  }

  /** Gives each file as it was read, by name. One that has gone since the walk is not among them. */
  async take(backup: BackupName, root: string, files: readonly Wanted[], prefix = ''): Promise<SavedFile[]> {
    const taken: SavedFile[] = [];
    await forEachFile(files, async (wanted) => {
      this.#signal?.throwIfAborted();
      const from = path.join(root, wanted.path);
      try {
        const { file, why } = await this.#read(backup, from, wanted);
        if (file) taken.push(file);
        if (why) this.gaps.push({ path: prefix + wanted.path, why });
      } catch (error) {
        if (isMissing(error) && !statsOf(from)) return;
        if (!isMissing(error) && !UNREADABLE.has(errorCode(error) ?? '')) throw error;
        this.gaps.push({ path: prefix + wanted.path, why: 'unreadable' });
      }
    });
    return taken.toSorted((left, right) => (left.path < right.path ? -1 : 1));
  }

  /** A damaged copy does not count, since the checkout may still have the sound one. */
  holds(backup: BackupName, file: SavedFile): boolean {
    const stored = path.join(this.#shelf, placeOnShelf(backup, file));
    const stats = statsOf(stored);
    return stats?.size === BigInt(file.size) && hashOfEntry(stored, stats.isFile()) === file.sha256;
  }

  /** For a file that was made in `incoming`. */
  adopt(backup: BackupName, copy: string, file: SavedFile): void {
    this.#waiting.set(placeOnShelf(backup, file), { copy, file });
  }

  /** Durable when it returns. */
  async finish(): Promise<void> {
    const waiting = [...this.#waiting];
    await syncEntries(
      this.incoming,
      waiting.map(([, { copy }]) => path.relative(this.incoming, copy)),
    );
    const folders = new Set(waiting.map(([place]) => path.dirname(path.join(this.#shelf, place))));
    for (const folder of folders) await ensureFolder(folder);
    for (const [place, { copy, file }] of waiting) {
      await fileLayer.rename(copy, path.join(this.#shelf, place));
      if (file.kind === 'file') await shareFile(path.join(this.#shelf, place), file);
    }
    for (const folder of folders) await syncFolder(folder);
  }

  async #read(
    backup: BackupName,
    from: string,
    { path: name, size: sizeInWalk, role }: Wanted,
  ): Promise<{ file?: SavedFile; why?: Gap['why'] }> {
    for (let reads = 1; ; reads++) {
      const before = lstatSync(toBytes(from), { bigint: true });
      if (!before.isFile() && !before.isSymbolicLink()) return {};
      if (before.size > Math.max(sizeInWalk, this.#limitBytes)) return { why: 'too_large' };
      const file: SavedFile = {
        path: name,
        kind: before.isFile() ? 'file' : 'link',
        size: Number(before.size),
        mode: Number(before.mode) & 0o7777,
        modifiedNs: String(before.mtimeNs),
        sha256: hashOfEntry(from, before.isFile()),
        role,
      };
      const place = placeOnShelf(backup, file);
      const isKnown = this.#waiting.has(place) || this.holds(backup, file);
      if (file.sha256 && isKnown && isUnchanged(before, from)) return { file };
      if (reads === 1 && !this.reserveDisk(file.size)) {
        if (backup !== 'registration') return { why: 'no_room' };
        // Half a git folder is of no use, and the save before has a whole one.
        throw new CoppiceError('disk_low', `The disk of ${this.#shelf} has no room to spare for a save.`, {
          hint: 'To make room: coppice clean --all --everywhere',
        });
      }

      const copy = path.join(this.incoming, String(this.#copies++));
      // The owner of the copy must be able to read it, whoever owned the original.
      await copyEntry(from, copy, { ...file, mode: (file.mode & 0o777) | 0o400 });
      const sha256 = hashOfEntry(copy, before.isFile());
      const isSteady = sha256 === file.sha256 && isUnchanged(before, from);
      if (isSteady || reads === MOST_READS) {
        const read = { ...file, sha256, size: Number(statsOf(copy)?.size) };
        this.adopt(backup, copy, read);
        return isSteady ? { file: read } : { file: read, why: 'changing' };
      }
      await unlessMissing(fileLayer.unlink(copy));
    }
  }
}

export function hashOfEntry(entry: string, isFile: boolean): string | undefined {
  if (isFile) return hashOfFile(entry);
  return createHash('sha256')
    .update(readlinkSync(toBytes(entry), 'buffer'))
    .digest('hex');
}

export function statsOf(entry: string): BigIntStats | undefined {
  try {
    return lstatSync(toBytes(entry), { bigint: true });
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

function inBlocks(size: number): number {
  return Math.ceil(size / BLOCK_BYTES || 1) * BLOCK_BYTES;
}

function isUnchanged(before: BigIntStats, entry: string): boolean {
  const now = statsOf(entry);
  return (['ino', 'size', 'mtimeNs', 'ctimeNs'] as const).every((key) => now?.[key] === before[key]);
}
