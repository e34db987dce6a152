// Keeps saves within their bounds. Each function here needs the lock of the saves.
import { unlink } from 'node:fs/promises';
import path from 'node:path';
import { ensureFolder, syncFolder } from '../../../durable/folders.js';
import { CleanupLog } from '../../../engine/journal/cleanup-log.js';
import type { Settings } from '../../../settings/load.js';
import { CoppiceError, unlessMissing } from '../../../system/errors.js';
import { stateFolder } from '../../../system/folders.js';
import { exists, realPath } from '../../../system/paths.js';
import { roomOn } from '../../../system/room.js';
import { namesIn } from '../../../system/small-file.js';
import { deleteOwnFolder, Tree } from '../../../system/tree.js';
import { DAY_MS, formatSize, HOUR_MS } from '../../../system/units.js';
import { witnessedNowMs } from '../clock.js';
import { dropUnsharedContents } from '../share.js';
import { backupFolder, deleteBackups } from '../store.js';
import { INCOMING } from './intake.js';
import { partsNames, placeOnShelf, readParts } from './parts.js';
import {
  currentSave,
  LIST_NAMES,
  readShelves,
  type Save,
  savesFolder,
  type Shelf,
  shelfFolder,
  writeShelf,
} from './shelf.js';

export const WEEK_MS = 7 * DAY_MS;
// Far below the mark at which caches go, since work is worth more than they are.
const LEAST_FREE = { keepFreeBytes: 1024 ** 3, keepFreePercent: 5 };
// The lists, the manifests and the folders take room too.
const SHARE_FOR_FILES = 0.9;
const WORTH = { earlier: 0, lost: 1, idle: 2, lostToday: 3, current: 4 };

/** What may be written before the disk is low. The state folder must be there. */
export function roomOnDisk({ keepFree }: Settings): number {
  const [least, asked] = [roomOn(stateFolder(), LEAST_FREE), roomOn(stateFolder(), keepFree)];
  const reserved = Math.max(least.wantedBytes, asked.wantedBytes);
  if (least.freeBytes > reserved) return least.freeBytes - reserved;
  throw new CoppiceError(
    'disk_low',
    `Nothing is saved while less than ${formatSize(reserved)} is free at ${stateFolder()}.`,
    { hint: 'To make room: coppice clean --all --everywhere' },
  );
}

/** What one save may hold: half of what the current saves of other checkouts leave, so the next gets room too. */
export async function roomUnderCap(own: Shelf, { saveCapBytes }: Settings): Promise<number> {
  const others = (await readShelves())
    .flatMap((shelf) => (shelf.path === own.path ? [] : (currentSave(shelf) ?? [])))
    .filter(({ atMs }) => Date.now() - atMs < WEEK_MS)
    .reduce((sum, { bytes }) => sum + bytes, 0);
  return Math.max(0, saveCapBytes * SHARE_FOR_FILES - others) / 2;
}

/**
 * Every save of the last hour stays, then one an hour for a day, and one a day for a week. One that precedes a loss
 * stays for the whole week, and the current one for as long as it is that. A save ages from when it stopped being that.
 */
export function savesToThin({ saves, current }: Shelf, nowMs: number): Save[] {
  // Ages move on once an hour, since each thinning reads all the manifests of its shelf.
  const hourMs = nowMs - (nowMs % HOUR_MS);
  const ageOf = (save: Save): number => hourMs - lastTrueMs(save);
  const slotOf = (save: Save): string => {
    if (ageOf(save) < HOUR_MS) return save.id;
    const slotMs = ageOf(save) < DAY_MS ? HOUR_MS : DAY_MS;
    return `${slotMs} ${Math.floor(save.atMs / slotMs)}`;
  };
  const lastInSlot = new Map(saves.map((save) => [slotOf(save), save]));
  return saves.filter(
    (save) =>
      save.id !== current &&
      (ageOf(save) >= WEEK_MS || (!save.precedesLoss && lastInSlot.get(slotOf(save)) !== save)),
  );
}

/** Thins every shelf, clears up after any save that was cut short, and then makes them all fit the cap. */
export async function keepInBounds({ saveCapBytes }: Settings): Promise<void> {
  for (const name of namesIn(savesFolder())) {
    const folder = path.join(savesFolder(), name);
    const lists = await Promise.all(LIST_NAMES.map((list) => exists(path.join(folder, list))));
    if (/^[\da-f]{16}$/.test(name) && !lists.includes(true)) await deleteOwnFolder(folder);
  }
  const shelves = await readShelves();
  const nowMs = await witnessedNowMs(
    shelves.flatMap(({ saves }) => saves).flatMap((save) => [save.atMs, lastTrueMs(save)]),
  );
  for (const shelf of shelves) {
    const thinned = savesToThin(shelf, nowMs);
    if (thinned.length > 0 || (await wasCutShort(shelf))) await dropSaves(shelf, thinned);
  }
  const usedBytes = (): number =>
    shelves.reduce((sum, { saves, allocatedBytes }) => sum + (saves.length > 0 ? allocatedBytes : 0), 0);
  while (usedBytes() > saveCapBytes) {
    const [shelf, saves] = leastWanted(shelves, nowMs);
    if (!shelf) return;
    await dropSaves(shelf, saves);
  }
}

export function wasCutShort(shelf: Shelf): Promise<boolean> {
  return exists(path.join(shelfFolder(shelf.path), INCOMING));
}

/** Takes the saves off the shelf, and then deletes whatever the rest do not name. It updates `shelf`. */
export async function dropSaves(shelf: Shelf, dropped: readonly Save[]): Promise<void> {
  const folder = shelfFolder(shelf.path);
  for (const { id } of dropped) {
    // A command that was killed while it read the save has left it laid out.
    const isLaidOut = await exists(backupFolder(stateFolder(), id));
    if (isLaidOut && !(await new CleanupLog().read()).get(id)) await deleteBackups(id, () => true);
  }
  shelf.saves = shelf.saves.filter((save) => !dropped.some(({ id }) => id === save.id));
  if (shelf.current !== null && !currentSave(shelf)) Object.assign(shelf, { current: null, look: null });
  if (shelf.saves.length === 0 && shelf.look === null && shelf.problem === null) {
    for (const list of LIST_NAMES) await unlessMissing(unlink(path.join(folder, list)));
    await deleteOwnFolder(folder);
    if (await exists(path.dirname(folder))) await syncFolder(path.dirname(folder));
  } else {
    await ensureFolder(path.join(folder, INCOMING));
    await writeShelf(shelf);
    await sweep(shelf);
    await measure(shelf);
    await writeShelf(shelf);
  }
  await dropUnsharedContents();
}

export async function measure(shelf: Shelf): Promise<void> {
  const { bytes } = await Tree.summarize(await realPath(shelfFolder(shelf.path)), { skip: [INCOMING] });
  shelf.allocatedBytes = bytes.allocated;
}

function lastTrueMs({ atMs, untilMs = atMs }: Save): number {
  return untilMs;
}

/**
 * The oldest quarter of the saves that are worth least, on the shelf where earlier saves take the most room. What was
 * destroyed today is nowhere else, and an idle checkout still has what its save holds.
 */
function leastWanted(shelves: readonly Shelf[], nowMs: number): [Shelf | undefined, Save[]] {
  const worthOf = (shelf: Shelf, save: Save): number => {
    const ageMs = nowMs - lastTrueMs(save);
    if (save.id === shelf.current) return ageMs < WEEK_MS ? WORTH.current : WORTH.idle;
    if (!save.precedesLoss) return WORTH.earlier;
    return ageMs < DAY_MS ? WORTH.lostToday : WORTH.lost;
  };
  const least = Math.min(
    ...new Set(shelves.flatMap((shelf) => shelf.saves.map((save) => worthOf(shelf, save)))),
  );
  const spareOn = (shelf: Shelf): Save[] => shelf.saves.filter((save) => worthOf(shelf, save) === least);
  const urgeOf = (shelf: Shelf): number => {
    const { atMs = 0, bytes = 0 } = currentSave(shelf) ?? {};
    // Of current saves, the oldest goes first.
    return least === WORTH.current || least === WORTH.idle ? -atMs : shelf.allocatedBytes - bytes;
  };
  const [shelf] = shelves
    .filter((each) => spareOn(each).length > 0)
    .toSorted((left, right) => urgeOf(right) - urgeOf(left));
  const spare = shelf ? spareOn(shelf) : [];
  return [shelf, spare.slice(0, Math.ceil(spare.length / 4))];
}

async function sweep(shelf: Shelf): Promise<void> {
  const folder = shelfFolder(shelf.path);
  const needed = new Set([...LIST_NAMES, INCOMING, 'files', 'objects']);
  for (const { id } of shelf.saves) {
    let backups;
    try {
      ({ backups } = readParts(shelf, id));
    } catch {
      // Nothing shows which files it needs, so all stay for as long as it does.
      return;
    }
    for (const name of partsNames(id)) needed.add(name);
    for (const [name, { files }] of Object.entries(backups)) {
      for (const file of files) needed.add(placeOnShelf(name, file));
    }
  }
  for (const below of ['', 'files/', 'objects/pack/']) {
    for (const name of namesIn(path.join(folder, below))) {
      if (!needed.has(below + name)) await unlink(path.join(folder, below, name));
    }
  }
  await deleteOwnFolder(path.join(folder, INCOMING));
}
