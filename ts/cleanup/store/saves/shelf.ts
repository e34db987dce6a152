// A shelf is the folder `saves/KEY` that holds the saves of one checkout. Its list, `checkout.json`, is published last,
// so a save is on it only once it is whole.
import { createHash } from 'node:crypto';
import path from 'node:path';
import * as v from 'valibot';
import { ensureFolder } from '../../../durable/folders.js';
import { withLock } from '../../../durable/lock.js';
import { publish } from '../../../durable/publish.js';
import { GapRecord, RepositoryRecord } from '../../../engine/journal/records.js';
import { readLine } from '../../../git/read-line.js';
import { CoppiceError } from '../../../system/errors.js';
import { stateFolder } from '../../../system/folders.js';
import { toBytes } from '../../../system/path-bytes.js';
import { HOUR_MS } from '../../../system/units.js';
import { namesIn } from '../../../system/small-file.js';
import { parseStored } from '../parse-stored.js';

const LIST_NAME = 'checkout.json';
// Only the list says what a shelf holds, so damage to a single copy would cost every save.
const SPARE_NAME = 'checkout.spare.json';
/** In the order of their writes, so that the spare is never the older. */
export const LIST_NAMES = [SPARE_NAME, LIST_NAME];
const VERSION = 1;
const LAST_KEY_SUM = /,"sum":"([\da-f]+)"\}$/;

const Hex = v.pipe(v.string(), v.regex(/^[\da-f]+$/));

const Save = v.object({
  id: Hex,
  atMs: v.number(),
  /** When the checkout was first seen to differ from it. From then on it may be the only copy, and it ages. */
  untilMs: v.optional(v.number()),
  /** That of the checkout's filesystem. */
  mountPoint: v.optional(v.string()),
  repository: RepositoryRecord,
  gitFolder: v.string(),
  isPrimary: v.boolean(),
  head: v.nullable(Hex),
  branch: v.nullable(v.string()),
  /** Of all that it holds, as if it shared nothing. */
  bytes: v.number(),
  about: v.object({
    subject: v.nullable(v.string()),
    commits: v.number(),
    fileCount: v.number(),
    files: v.array(v.string()),
  }),
  /** The first few, and how many there are. */
  gaps: v.array(GapRecord),
  gapCount: v.number(),
  /** Equal for two saves that hold the same. */
  digest: Hex,
  /** Some of its work had been destroyed by the next look, or did not fit in the next save. */
  precedesLoss: v.boolean(),
});

const Shelf = v.object({
  version: v.literal(VERSION),
  path: v.string(),
  /** Tells this checkout from a later one at its path. Null once it has gone. */
  identity: v.nullable(v.string()),
  /** How the checkout last looked, without the folders that `skip` names. */
  look: v.nullable(
    v.object({ stamp: v.string(), gitFolder: v.string(), isPrimary: v.boolean(), skip: v.array(v.string()) }),
  ),
  /** The save that holds what it last held. Null if it held nothing of its own. */
  current: v.nullable(Hex),
  /** Oldest first. */
  saves: v.array(Save),
  /** The blocks of the whole shelf. */
  allocatedBytes: v.number(),
  /** Why the last try failed. */
  problem: v.nullable(v.string()),
});

export type Gap = v.InferOutput<typeof GapRecord>;
export type Save = v.InferOutput<typeof Save>;
export type Shelf = v.InferOutput<typeof Shelf>;

export interface ShelvedSave {
  shelf: Shelf;
  save: Save;
}

export function savesFolder(): string {
  return path.join(stateFolder(), 'saves');
}

export function shelfFolder(checkout: string): string {
  return path.join(savesFolder(), hashOf(checkout));
}

/** An empty one, if the checkout has never been saved. */
export async function readShelf(checkout: string): Promise<Shelf> {
  return (
    (await readList(shelfFolder(checkout))) ?? {
      version: VERSION,
      path: checkout,
      identity: null,
      look: null,
      current: null,
      saves: [],
      allocatedBytes: 0,
      problem: null,
    }
  );
}

/** One that cannot be read is left as it is, and stops nothing but the saving of its own checkout. */
export async function readShelves(onError?: (error: unknown) => void): Promise<Shelf[]> {
  const shelves = await Promise.all(
    namesIn(savesFolder()).map((name) =>
      readList(path.join(savesFolder(), name)).catch((error: unknown) => onError?.(error)),
    ),
  );
  return shelves.flatMap((shelf) => shelf ?? []);
}

export async function writeShelf(shelf: Shelf): Promise<void> {
  const text = `${JSON.stringify({ ...shelf, sum: hashOf(JSON.stringify(shelf)) })}\n`;
  for (const name of LIST_NAMES) await publish(path.join(shelfFolder(shelf.path), name), text);
}

export function currentSave({ saves, current }: Shelf): Save | undefined {
  return saves.find(({ id }) => id === current);
}

/** Makes the current save an earlier one. */
export function retireCurrent(shelf: Shelf): void {
  const save = currentSave(shelf);
  if (save) save.untilMs = Date.now();
  shelf.current = null;
}

/** Newest first. The saves of one shelf keep their order, even if the clock was set back between them. */
export function savesOn(shelves: readonly Shelf[]): ShelvedSave[] {
  return shelves
    .flatMap((shelf) => {
      let rankMs = Infinity;
      return shelf.saves.toReversed().map((save) => {
        rankMs = Math.min(rankMs, save.atMs);
        return { shelf, save, rankMs };
      });
    })
    .toSorted((left, right) => right.rankMs - left.rankMs);
}

/** Whoever changes a shelf holds this. The store's own lock, if it is needed too, is taken first. */
export async function whileSavesAreLocked<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  await ensureFolder(savesFolder());
  return withLock(savesFolder(), work, { isFolder: true, waitMs: HOUR_MS, signal });
}

function readList(folder: string): Promise<Shelf | null> {
  return readCopy(folder, LIST_NAME).then(
    (shelf) => shelf ?? readCopy(folder, SPARE_NAME),
    async (error: unknown) => (await readCopy(folder, SPARE_NAME)) ?? Promise.reject(error),
  );
}

async function readCopy(folder: string, name: string): Promise<Shelf | null> {
  const file = path.join(folder, name);
  const text = await readLine(file);
  if (text === null) return null;
  const hint = `Move ${folder} away, and saving starts afresh.`;
  const shelf = parseStored(file, text, { schema: Shelf, newestVersion: VERSION, hintIfDamaged: hint });
  const sum = LAST_KEY_SUM.exec(text)?.[1];
  if (sum === undefined || sum === hashOf(text.replace(LAST_KEY_SUM, '}'))) return shelf;
  throw new CoppiceError('saved_files_damaged', `Cannot read ${file}: it differs from its checksum`, {
    hint,
  });
}

function hashOf(text: string): string {
  return createHash('sha256').update(toBytes(text)).digest('hex').slice(0, 16);
}
