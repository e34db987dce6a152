// `undo --file`: finds a removal or a save, and copies one file or folder out of what it stored.
import path from 'node:path';
import { guessedManifestsOf, mendBackups } from '../store/mend.js';
import { placesOf } from '../store/places.js';
import type { ShelvedSave } from '../store/saves/shelf.js';
import { whileStoreIsLocked } from '../store/store.js';
import { isAtOrBelow, takeOut } from '../store/take-out.js';
import type { LoggedAttempt } from '../../engine/journal/attempts.js';
import type { StoredKind } from '../../engine/kind.js';
import { REPORT_VERSION } from '../../engine/types.js';
import { openRepository } from '../../git/worktrees.js';
import { CoppiceError, errorMessage, usageError } from '../../system/errors.js';
import { stateFolder } from '../../system/folders.js';
import { exists, isWithin, realPathSoFar } from '../../system/paths.js';
import type { Surroundings } from '../../system/surroundings.js';
import { suggestedCommand } from '../../system/text.js';
import { relativeTo } from '../../system/tree.js';
import { knownOf } from './find-removal.js';
import { lookUp, type Named, withLaidOut } from './saves/choose.js';
import { newestWith } from './saves/newest-with.js';

export interface UndoFileOptions extends Surroundings {
  /** The folder to put it in, which is made if need be. Default: the current folder. */
  to?: string | undefined;
  /** `staged`, or a commit's id. Default: as it stood in the folder, or else in the last commit that had it. */
  from?: string | undefined;
  /** Where the repository is now, if it has moved since the removal. */
  repository?: string | undefined;
  signal?: AbortSignal | undefined;
}

export interface UndoFileResult {
  version: typeof REPORT_VERSION;
  id: string;
  /** Where the file or folder now is. */
  path: string;
  /** Null for the files as they stood in the folder. Otherwise `staged`, or a commit. */
  from: string | null;
  restored: string[];
  /** Relative to the checkout. Their stored copies are damaged, or only a repository that has gone had them. */
  lost: string[];
}

export function takeOutOfRemoval(
  kinds: readonly StoredKind[],
  wanted: string,
  typedFile: string,
  options: UndoFileOptions,
): Promise<UndoFileResult> {
  const { from, signal } = options;
  const work = async (): Promise<UndoFileResult> => {
    if (from !== undefined && !/^(?:staged|[\da-f]{4,64})$/.test(from)) {
      throw usageError(`--from wants a commit's id or the word staged, but got "${from}".`);
    }
    const named = await lookUp(kinds, wanted);
    const file = await fileIn(named.container, typedFile);
    const source = await sourceOf(kinds, named, file, options);
    const take = (attempt: LoggedAttempt): Promise<UndoFileResult> =>
      takeOutOf(kinds, attempt, file, options);
    return 'shelf' in source ? withLaidOut(source, take) : take(source);
  };
  return whileStoreIsLocked(work, { signal });
}

/** The newest that has the file. An earlier save comes before a checkout's last only if the file was lost between them. */
async function sourceOf(
  kinds: readonly StoredKind[],
  { removal, saves, newer }: Named,
  file: string,
  { from, to }: UndoFileOptions,
): Promise<ShelvedSave | LoggedAttempt> {
  const unknown = new Map<ShelvedSave, unknown>();
  const onUnknown = (each: ShelvedSave, error: unknown): void => void unknown.set(each, error);
  const lostBefore = async ({ intent }: LoggedAttempt): Promise<ShelvedSave | undefined> => {
    const lost = saves.filter((each) => each.save.precedesLoss && !newer.includes(each));
    if (lost.length === 0) return undefined;
    const { files, repositories } = await placesOf(intent.id, [stateFolder()]);
    if (files.some((each) => isAtOrBelow(each.path, file))) return undefined;
    const { head } = knownOf(kinds, intent);
    return newestWith(lost, file, onUnknown, { indexFile: repositories[0]?.indexFile ?? '', head });
  };
  const save =
    from === undefined
      ? ((await newestWith(newer, file, onUnknown)) ?? (removal && (await lostBefore(removal))))
      : newer[0];
  const source = save ?? removal ?? saves[0];
  if (!source) throw new Error('The word named neither a removal nor a save.');
  const [doubted] = unknown;
  if (!doubted || doubted[0] === source) return source;
  const [{ save: unread }, cause] = doubted;
  const id = 'shelf' in source ? source.save.id : source.intent.id;
  const command = suggestedCommand('coppice', 'undo', id, '--file', file || '.', ...(to ? ['--to', to] : []));
  throw new CoppiceError(
    'saved_files_damaged',
    `The save ${unread.id} may have the version that you want, but it cannot be read: ${errorMessage(cause)}`,
    { hint: `For the newest that can be read: ${command}`, cause },
  );
}

async function takeOutOf(
  kinds: readonly StoredKind[],
  { intent }: LoggedAttempt,
  file: string,
  { to = '.', from, repository }: UndoFileOptions,
): Promise<UndoFileResult> {
  const { id, container } = intent;
  const destination = path.join(await realPathSoFar(to), path.basename(file || container));
  if (await exists(destination)) {
    throw new CoppiceError('in_the_way', `Something is already at ${destination}.`, {
      hint: 'Move it aside, or name another folder with --to.',
    });
  }
  const home = repository === undefined ? intent.repository : await openRepository(repository);
  const known = knownOf(kinds, intent);
  await mendBackups(known);
  const damaged = await guessedManifestsOf(id);
  const taken = await takeOut({
    id,
    file,
    from,
    destination,
    head: known.head,
    commonFolder: home?.commonFolder ?? null,
  });
  if (!taken) {
    throw new CoppiceError(
      'file_not_stored',
      `The ${intent.save ? 'save' : 'removal'} ${id} has no ${file || 'file'}${from ? ` in ${from}` : ''}.`,
      {
        hint: `To look for it: ${suggestedCommand('coppice', 'find', path.basename(file || container))}`,
      },
    );
  }
  const restored = taken.restored.map((name) => path.join(destination, name.slice(file.length)));
  return {
    version: REPORT_VERSION,
    id,
    path: destination,
    ...taken,
    restored,
    lost: [...taken.lost, ...damaged],
  };
}

/** Takes a path in the checkout, or the whole path that the file once had. */
async function fileIn(checkout: string, typed: string): Promise<string> {
  if (typeof typed !== 'string' || typed === '') {
    throw usageError('--file wants a path, or . for everything.');
  }
  const whole = path.isAbsolute(typed) ? await realPathSoFar(typed) : path.resolve(checkout, typed);
  if (isWithin(whole, checkout)) return relativeTo(checkout, whole);
  throw usageError(`--file wants a path inside ${checkout}, but got "${typed}".`);
}
