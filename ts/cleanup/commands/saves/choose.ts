// Finds the save that a person means, and lets the commands that read a removal read it.
import path from 'node:path';
import { dropSaves } from '../../store/saves/bounds.js';
import { layOut } from '../../store/saves/parts.js';
import { readShelves, savesOn, type ShelvedSave, whileSavesAreLocked } from '../../store/saves/shelf.js';
import { deleteBackups } from '../../store/store.js';
import type { LoggedAttempt } from '../../../engine/journal/attempts.js';
import { CleanupLog } from '../../../engine/journal/cleanup-log.js';
import type { StoredKind } from '../../../engine/kind.js';
import { CoppiceError, errorCode } from '../../../system/errors.js';
import { realPathSoFar } from '../../../system/paths.js';
import { namesIn } from '../../../system/small-file.js';
import { suggestedCommand } from '../../../system/text.js';
import { findRemoval } from '../find-removal.js';
import { asAttempt, enterInJournal } from './vanished.js';

export interface Named {
  container: string;
  removal: LoggedAttempt | undefined;
  /** Newest first. */
  saves: ShelvedSave[];
  newer: ShelvedSave[];
}

/** The save with this id, or those of the checkout at this path or of this name, newest first. */
export async function savesNamed(wanted: string): Promise<ShelvedSave[]> {
  const [all, folder] = [savesOn(await readShelves()), await realPathSoFar(wanted)];
  const exact = all.filter(({ shelf, save }) => save.id === wanted || shelf.path === folder);
  if (exact.length > 0) return exact;
  const named = all.filter(
    ({ shelf, save }) => path.basename(shelf.path) === wanted || save.branch === wanted,
  );
  return new Set(named.map(({ shelf }) => shelf)).size === 1 ? named : [];
}

/** The removal and the saves that a word names. `newer` are those that no removal of the checkout has followed. */
export async function lookUp(kinds: readonly StoredKind[], wanted: string, verb?: string): Promise<Named> {
  const named = await savesNamed(wanted);
  const found = await findRemoval(kinds, await new CleanupLog().read(), wanted, verb).catch(
    (error: unknown) =>
      named.length > 0 && errorCode(error)?.startsWith('nothing_to_') ? undefined : Promise.reject(error),
  );
  const removal = found?.attempt;
  const container = removal?.intent.container ?? named[0]?.shelf.path ?? '';
  const saves = named.filter(({ shelf }) => shelf.path === container);
  const wentAtMs = removal?.outcome?.removed.includes(container) ? removal.intent.atMs : -Infinity;
  return { container, removal, saves, newer: saves.filter(({ save }) => save.atMs > wentAtMs) };
}

/** For as long as `work` runs, the save has the backups of a removal. */
export function withLaidOut<T>(
  chosen: ShelvedSave,
  work: (attempt: LoggedAttempt) => Promise<T>,
): Promise<T> {
  const { id } = chosen.save;
  return whileSavesAreLocked(async () => {
    const entered = (await new CleanupLog().read()).get(id);
    if (entered) return work(entered);
    try {
      await layOut(chosen.shelf, id);
      return await work(asAttempt(chosen));
    } finally {
      await deleteBackups(id, () => true);
    }
  });
}

/** Gives what the undo should look for in the journal. An undo records its steps there, so a save enters it first. */
export async function prepareUndo(
  kinds: readonly StoredKind[],
  wanted: string,
  to: string | undefined,
): Promise<string> {
  if ((await savesNamed(wanted)).length === 0) return wanted;
  const { container, removal, newer } = await lookUp(kinds, wanted);
  const id = newer[0]?.save.id;
  const isInTheWay = to === undefined && namesIn(container).length > 0;
  if (id === undefined || (removal && isInTheWay)) return wanted;
  if (isInTheWay) {
    const beside = suggestedCommand('coppice', 'undo', id, '--to', `${container}-${id}`);
    throw new CoppiceError('in_the_way', `${container} still stands, and nothing is ever overwritten.`, {
      hint: `To take out one file, add --file. To have the whole save beside it: ${beside}`,
    });
  }
  await whileSavesAreLocked(async () => {
    for (const fresh of await savesNamed(id)) await enterInJournal(fresh);
  });
  return id;
}

export async function forgetSaves(ids: readonly string[]): Promise<void> {
  if (ids.length === 0) return;
  await whileSavesAreLocked(async () => {
    for (const shelf of await readShelves()) {
      const dropped = shelf.saves.filter(({ id }) => ids.includes(id));
      if (dropped.length > 0) await dropSaves(shelf, dropped);
    }
  });
}
