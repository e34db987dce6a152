// The `history` backup of a save. It keeps the packs of the save before, so that a commit costs only its own objects.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { objectsInPack } from '../../../git/pack-index.js';
import { gitLines } from '../../../git/run.js';
import { groupBy } from '../../../system/group-by.js';
import { hashOfFile } from '../../../system/hash.js';
import { asLines, type OwnHistory, pack, SLOW } from '../history.js';
import { largeFilesOf } from '../large-files.js';
import { type Manifest, type SavedFile, toManifest } from '../manifest.js';
import { storeShallowCommits } from '../shallow.js';
import { filesIn } from '../store.js';
import { type Intake, statsOf } from './intake.js';
import { isPackFile, placeOnShelf } from './parts.js';

const MOST_PACKS = 32;
export const OBJECTS_GAP = '.git/objects';

export async function takeHistory(
  intake: Intake,
  commonFolder: string,
  { own, loose, history }: OwnHistory,
  earlier: Manifest | undefined,
): Promise<Manifest> {
  const idOf = (line: string): string => line.split(' ')[0] ?? '';
  const ids = [...new Set(own.map(idOf))];
  const { kept, packed } = packsToKeep(intake, earlier, new Set(ids));
  const fresh = own.filter((line) => !packed.has(idOf(line)));
  const keptSizes = kept.map(({ size }) => size);
  const withoutObjects = (): Manifest => {
    intake.gaps.push({ path: OBJECTS_GAP, why: 'no_room' });
    return toManifest([], { folders: [], history: { ...history, base: history.head ? [history.head] : [] } });
  };
  // This spares the packing of what can never fit. Loose objects may shrink, and so the pack itself decides.
  const freshBytes = await diskBytesOf(commonFolder, fresh.map(idOf));
  if (freshBytes > 2 * intake.roomBytes || !intake.reserveDisk(freshBytes)) return withoutObjects();

  const into = path.join(intake.incoming, 'history');
  // What is staged soon changes, and must not take a pack of commits with it.
  const staged = new Set(loose);
  for (const group of groupBy(fresh, (line) => String(staged.has(idOf(line))))) {
    await pack(commonFolder, group, into);
  }
  await storeShallowCommits(commonFolder, ids, into);
  const made = (await filesIn(into)).map(({ path: name, size, mode }): SavedFile => {
    return { path: name, kind: 'file', size, mode, role: 'own', sha256: hashOfFile(path.join(into, name)) };
  });
  if (!intake.reserve([...keptSizes, ...made.map(({ size }) => size)])) return withoutObjects();
  for (const file of made) intake.adopt('history', path.join(into, file.path), file);
  const large = (await largeFilesOf(commonFolder, ids)).map((file) => ({ ...file, role: 'own' as const }));
  const taken = await intake.take('history', commonFolder, intake.admit(large, { prefix: '.git/' }), '.git/');
  return toManifest([...kept, ...made, ...taken], { folders: [], history });
}

/** Whether an earlier save's backup can serve again as it is. If so, it has been given its room. */
export function reuseHistory(intake: Intake, earlier: Manifest): boolean {
  return (
    earlier.files.every((file) => intake.holds('history', file)) &&
    intake.reserve(earlier.files.map(({ size }) => size))
  );
}

/** Whether a commit or a staged file that one save's packs hold is in none of the next one's. */
export function dropsObjects(shelf: string, before: Manifest, now: Manifest | undefined): boolean {
  const indexesOf = (manifest: Manifest | undefined): string[] =>
    (manifest?.files ?? []).flatMap((file) =>
      isPackFile(file) && file.path.endsWith('.idx') ? path.join(shelf, placeOnShelf('history', file)) : [],
    );
  const objectsIn = (indexes: string[]): string[] =>
    indexes.flatMap((index) => (statsOf(index) && objectsInPack(readFileSync(index))) ?? []);
  const kept = indexesOf(now);
  const dropped = objectsIn(indexesOf(before).filter((index) => !kept.includes(index)));
  if (dropped.length === 0) return false;
  const held = new Set(objectsIn(kept));
  return dropped.some((object) => !held.has(object));
}

/** Those that hold nothing but wanted objects. Once there are too many, only the largest. */
function packsToKeep(
  intake: Intake,
  earlier: Manifest | undefined,
  wanted: ReadonlySet<string>,
): { kept: SavedFile[]; packed: Set<string> } {
  const files = earlier?.files.filter(isPackFile) ?? [];
  const packs = groupBy(files, (file) => path.posix.parse(file.path).name)
    .flatMap((group) => {
      const index = group.find((file) => file.path.endsWith('.idx'));
      if (!index || !group.every((file) => intake.holds('history', file))) return [];
      const objects = objectsInPack(readFileSync(path.join(intake.shelf, placeOnShelf('history', index))));
      return objects?.every((object) => wanted.has(object)) ? { group, objects } : [];
    })
    .toSorted((left, right) => right.objects.length - left.objects.length);
  const kept = packs.length < MOST_PACKS ? packs : packs.slice(0, 1);
  return {
    kept: kept.flatMap(({ group }) => group),
    packed: new Set(kept.flatMap(({ objects }) => objects)),
  };
}

async function diskBytesOf(commonFolder: string, ids: readonly string[]): Promise<number> {
  if (ids.length === 0) return 0;
  const check = ['--git-dir=.', 'cat-file', '--batch-check=%(objectsize:disk)', '--buffer'];
  const sizes = await gitLines(commonFolder, check, { ...SLOW, input: asLines(ids) });
  return sizes.reduce((sum, size) => sum + (Number(size) || 0), 0);
}
