// Finds a removal in the journal, and has its kind undo it. What went only because of it comes back first,
// and so does its repository, if that was removed since.
// No setting is read, so that getting work back never depends on one.
import path from 'node:path';
import { hasBase, hasObjects, openHistory, storedObjectFolders } from '../store/history.js';
import { damagedFilesOf, guessedManifestsOf, mendBackups } from '../store/mend.js';
import { moveIntoStore } from '../store/registration.js';
import { whileStoreIsLocked } from '../store/store.js';
import { openRepository, type Repository } from '../../git/worktrees.js';
import { CoppiceError, errorCode, errorMessage, usageError } from '../../system/errors.js';
import { exists, isWithin, realPathSoFar } from '../../system/paths.js';
import { suggestedCommand } from '../../system/text.js';
import { HOUR_MS } from '../../system/units.js';
import { findRemoval, type FoundRemoval, knownOf } from './find-removal.js';
import { prepareUndo } from './saves/choose.js';
import { awaitsUndo, type LoggedAttempt } from '../../engine/journal/attempts.js';
import { CleanupLog } from '../../engine/journal/cleanup-log.js';
import { kindOf } from '../../engine/journal/recorder.js';
import { type IntentRecord, lockOf } from '../../engine/journal/records.js';
import type { Part, StoredKind } from '../../engine/kind.js';
import { whileLocked } from '../../engine/carry-out.js';
import { REPORT_VERSION, type UndoOptions, type UndoResult } from '../../engine/types.js';

export function undoRemoval(
  kinds: readonly StoredKind[],
  wanted: string,
  options: UndoOptions,
): Promise<UndoResult> {
  return whileStoreIsLocked(() => undoWhileLocked(kinds, wanted, options), { signal: options.signal });
}

async function undoWhileLocked(
  kinds: readonly StoredKind[],
  wanted: string,
  options: UndoOptions,
): Promise<UndoResult> {
  const { signal, onProgress } = options;
  signal?.throwIfAborted();
  const log = new CleanupLog();
  const target = await prepareUndo(kinds, wanted, options.to);
  const first = await findRemoval(kinds, await log.read(), target);
  const was = first.attempt.intent.repository;
  await mendBackups(knownOf(kinds, first.attempt.intent));
  const moved =
    options.repository === undefined
      ? await remadeInPlace(was)
      : await openMoved(kinds, first.attempt.intent, options.repository);
  const moves = [
    [first.attempt.intent.container, options.to === undefined ? null : await newPlaceOf(first, options.to)],
    [was?.path === first.attempt.intent.container ? null : was?.path, moved?.path],
  ];
  const locate = (place: string): string => {
    const [from, to] = moves.find(([old, now]) => old && now && isWithin(place, old)) ?? [];
    return from && to ? path.join(to, path.relative(from, place)) : place;
  };
  const progress = (phase: 'waiting', folder: string): void =>
    onProgress?.({ phase, path: folder, entries: 0, bytes: 0 });

  const undoOne = async (attempt: LoggedAttempt, part: Part): Promise<UndoResult> => {
    const { intent } = attempt;
    const repository = moved && intent.repository?.path === was?.path ? moved : intent.repository;
    const kind = kindOf(kinds, intent);
    const lost = (intent.save?.gaps ?? []).map((gap) => path.join(locate(intent.container), gap.path));
    await mendBackups(knownOf(kinds, intent));
    const followers: UndoResult[] = [];
    const alsoBack: UndoResult['alsoBack'] = [];
    const undoFirst = async (follower: LoggedAttempt): Promise<void> => {
      const [main] = kindOf(kinds, follower.intent).parts(follower.intent);
      // It may have been made again since, which is no reason to leave the rest undone.
      const undone =
        main &&
        (await undoOne(follower, main).catch((error: unknown) => {
          if (!['in_the_way', 'nothing_to_undo'].includes(errorCode(error) ?? '')) {
            lost.push(locate(main.path));
          }
        }));
      if (!undone) return;
      followers.push(undone);
      if (undone.isBack) alsoBack.push({ kind: undone.kind, path: undone.path, name: main.name ?? null });
      alsoBack.push(...undone.alsoBack);
    };
    // A cache's own files need no history.
    const needsHistory = part.path === intent.container && !kind.findsOwnBase;
    if (needsHistory && repository && !(await exists(repository.commonFolder))) {
      const attempts = await log.read();
      // A repository that something else deleted may have gone before its worktree.
      const ofRepository =
        attempts.laterRemovalAt(repository.path, intent.id) ??
        attempts.inContainer(repository.path).findLast((each) => each.intent.save && awaitsUndo(each));
      if (ofRepository) await undoFirst(ofRepository);
    }
    const isWhole = !needsHistory || (await canUndoFrom(kind, intent, repository));
    const missing = isWhole ? null : missingBase(intent, repository);
    if (missing && !kind.undoWithoutBase) throw await offeringFiles(missing, intent);
    // What followed a final removal does not depend on its undoing.
    const later = kind.isFinal || missing ? [] : (await log.read()).followersOf(intent.id);
    for (const follower of later.toReversed()) await undoFirst(follower);
    const work = async (): Promise<Partial<UndoResult>> => {
      // This comes first, so that no crash leaves the thing back with its wait already over.
      if (!kind.isFinal) {
        await log.append({
          type: 'wanted',
          id: intent.id,
          atMs: Date.now(),
          place: locate(intent.container),
        });
      }
      const record = log.record.bind(log, intent.id);
      const undoing = { path: part.path, repository, locate, attempts: await log.read(), record };
      const asPlainFiles = async (why: string): Promise<Partial<UndoResult>> => ({
        ...(await kind.undoWithoutBase?.(attempt, undoing)),
        missing: why,
      });
      if (missing) return asPlainFiles(`${missing.message} ${missing.hint}`);
      if (repository && needsHistory) await moveIntoStore(intent.id, repository);
      return kind.undo(attempt, undoing).catch(async (error: unknown) => {
        const mayBeDamage = needsHistory && kind.undoWithoutBase && errorCode(error) === 'git_failed';
        if (!mayBeDamage) throw error;
        const damaged = [lost, await guessedManifestsOf(intent.id), await damagedFilesOf(intent.id)];
        if (damaged.flat().length === 0) throw error;
        return asPlainFiles(`What is stored is damaged, and git cannot use it: ${errorMessage(error)}`);
      });
    };
    const lock = lockOf({ ...intent, repository });
    const own = await ((await exists(lock))
      ? whileLocked(lock, { signal, progress: (_, folder) => progress('waiting', folder) }, work, HOUR_MS)
      : work());
    lost.push(...(await guessedManifestsOf(intent.id)));
    return {
      version: REPORT_VERSION,
      path: locate(part.path),
      kind: part.kind,
      isBack: true,
      commit: null,
      branch: null,
      detachedBecause: null,
      restored: [],
      skipped: [],
      missing: null,
      ...own,
      lost: [...(own.lost ?? []), ...lost, ...followers.flatMap((each) => each.lost)],
      rebuild: [...(own.rebuild ?? []), ...followers.flatMap(({ rebuild }) => rebuild)],
      alsoBack,
    };
  };
  return undoOne(first.attempt, first.part);
}

/** As with `mv`, it goes inside a folder that is there. A checkout may be what an undo that was cut short left. */
async function newPlaceOf({ attempt: { intent, outcome }, part }: FoundRemoval, to: string): Promise<string> {
  if (!part.bytes || part.path !== intent.container || outcome?.removed.includes(part.path) === false) {
    throw usageError(
      `Only a whole worktree or clone can come back at another place, and this was a ${part.kind}.`,
      `To copy its files there: ${suggestedCommand('coppice', 'undo', intent.id, '--file', '.', '--to', to)}`,
    );
  }
  const place = await realPathSoFar(to);
  const isAround = (await exists(place)) && !(await exists(path.join(place, '.git')));
  return isAround ? path.join(place, path.basename(part.path)) : place;
}

async function canUndoFrom(
  kind: StoredKind,
  intent: IntentRecord,
  repository: Repository | null,
): Promise<boolean> {
  if (!repository) return true;
  if (!(await exists(repository.commonFolder)) || !(await hasBase(intent.id, repository))) return false;
  return (await kind.canUndoFrom?.(intent, repository)) ?? true;
}

function missingBase({ container }: IntentRecord, repository: Repository | null): CoppiceError {
  return new CoppiceError(
    'repository_missing',
    `No repository at ${repository?.path} has the commits that ${container} was built on.`,
    {
      hint: `Fetch them and undo again (a shallow clone needs --unshallow), or name a clone that has them: ${suggestedCommand('coppice', 'undo', container, '--repository', 'NEW_PATH')}`,
    },
  );
}

/** A branch has no folder for plain files to come back to, so the person chooses where they go. */
async function offeringFiles(missing: CoppiceError, { id }: IntentRecord): Promise<CoppiceError> {
  if ((await storedObjectFolders(id)).length === 0) return missing;
  const command = suggestedCommand('coppice', 'undo', id, '--file', '.');
  const hint = `\`${command}\` copies its own files into this folder. ${missing.hint}`;
  return new CoppiceError(missing.code, missing.message, { hint });
}

/** A new clone at the old path may be bare, or keep its git folder elsewhere. */
async function remadeInPlace(was: Repository | null): Promise<Repository | null> {
  if (!was || (await exists(was.commonFolder))) return null;
  const found = await openRepository(was.path).catch(() => null);
  return found?.path === was.path ? found : null;
}

async function openMoved(
  kinds: readonly StoredKind[],
  intent: LoggedAttempt['intent'],
  folder: string,
): Promise<Repository> {
  const [kind, moved] = [kindOf(kinds, intent), await openRepository(folder)];
  if (kind.findsOwnBase) return moved;
  // With nothing of its history in the store, only the commit itself can show that this is the right repository.
  const commit = (await openHistory(intent.id)) ? null : kind.parts(intent)[0]?.commit;
  if (
    (await hasObjects(moved.commonFolder, commit ? [commit] : [])) &&
    (await canUndoFrom(kind, intent, moved))
  ) {
    return moved;
  }
  throw missingBase(intent, moved);
}
