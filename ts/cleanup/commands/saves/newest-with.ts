// Which save has the version of a file that a person has lost.
import path from 'node:path';
import { ReadingRoom } from '../../store/reading-room.js';
import { placesOfSave } from '../../store/saves/parts.js';
import type { Save, ShelvedSave } from '../../store/saves/shelf.js';
import { isAtOrBelow } from '../../store/take-out.js';
import { gitText } from '../../../git/run.js';
import { exists } from '../../../system/paths.js';

/** How git last stood in a checkout that has gone. */
interface Removed {
  indexFile: string;
  head: string | null;
}

/**
 * The newest that has something of the file which git does not give now: a copy of it, or another version in its index.
 * `onUnknown` gets each newer one of which that cannot be told.
 */
export function newestWith(
  saves: readonly ShelvedSave[],
  file: string,
  onUnknown: (save: ShelvedSave, error: unknown) => void,
  removed?: Removed,
): Promise<ShelvedSave | undefined> {
  return ReadingRoom.with(async (room) => {
    const entries = new Map<string, Promise<string>>();
    const list = ['--git-dir=.', '--literal-pathspecs', 'ls-files', '--stage', ...(file ? ['--', file] : [])];
    const entriesIn = async ({ gitFolder, head }: Save, indexFile: string | undefined): Promise<string> => {
      if (!indexFile) return '';
      const folder = (await exists(gitFolder)) ? gitFolder : await room.folderFor(head ?? '');
      const listed = entries.get(indexFile) ?? gitText(folder, list, { env: { GIT_INDEX_FILE: indexFile } });
      entries.set(indexFile, listed);
      return listed;
    };
    const storedEntries = async (save: Save, indexFile: string | undefined): Promise<string> => {
      // Git takes an index that is missing for an empty one.
      if (indexFile && !(await exists(indexFile))) throw new Error(`${indexFile} is missing.`);
      return entriesIn(save, indexFile);
    };
    const hasIt = async ({ shelf, save }: ShelvedSave): Promise<boolean> => {
      const { files, repositories } = placesOfSave(shelf, save.id);
      const hasCopy = files.some(({ path: name }) => isAtOrBelow(name, file));
      const hasHeadMoved = removed !== undefined && removed.head !== save.head;
      if (hasCopy && !hasHeadMoved) return true;
      const then = await storedEntries(save, repositories[0]?.indexFile);
      // A checkout's own index that is broken gives nothing now.
      const now = await (removed
        ? storedEntries(save, removed.indexFile)
        : entriesIn(save, path.join(save.gitFolder, 'index')).catch(() => ''));
      const wasCommittedSince = hasHeadMoved && now !== '' && now !== then;
      return !wasCommittedSince && (hasCopy || (then !== '' && then !== now));
    };
    for (const each of saves) {
      if (await hasIt(each).catch((error: unknown) => onUnknown(each, error))) return each;
    }
    return undefined;
  });
}
