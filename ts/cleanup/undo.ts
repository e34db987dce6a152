import path from 'node:path';
import { CoppiceError } from '../system/errors.js';
import { exists, realPathSoFar } from '../system/paths.js';
import { suggestedCommand } from '../system/text.js';
import { type Context, openContext } from './context.js';
import { isUnsettled, type LoggedAttempt } from './log/attempts.js';
import type { IntentRecord } from './log/records.js';
import { recreateWorktree } from './recreate-worktree.js';
import { withRepositoryLock } from './repository-lock.js';
import { readManifest } from './saved/manifest.js';
import { cacheParcel, findParcel } from './saved/parcels.js';
import { type Restored, restoreFiles } from './saved/restore.js';
import { REPORT_VERSION, type RunOptions } from './types.js';

export interface UndoResult extends Restored {
  version: typeof REPORT_VERSION;
  path: string;
  kind: 'worktree' | 'cache';
  commit: string | null;
  /** Null for a cache, and for a worktree that is now detached. */
  branch: string | null;
  /** Why it is not on the branch that it was on. */
  detachedBecause: string | null;
  /** Caches are never saved. */
  rebuild: {
    cache: string;
    /** Null where ordinary use makes it again. */
    command: string | null;
    /** Where to run the command: beside the cache, or at the root of its workspace. */
    folder: string;
    /** A virtual environment's, with its `activate` scripts beside it. */
    packageList: string | null;
  }[];
}

interface RemovedCache {
  tree: IntentRecord['trees'][number];
  parcel: string | null;
}

/** Brings back the latest removal of a worktree, or what was saved from a cache. Overwrites nothing. */
export async function undo(target: string, options: RunOptions = {}): Promise<UndoResult> {
  const context = await openContext(options);
  const folder = await realPathSoFar(target);
  const { repository } = (await latestRemoval(context, folder)).intent;
  if (!(await exists(repository.commonFolder))) {
    throw new CoppiceError('repository_missing', `The repository ${repository.path} is not there.`, {
      hint: 'Put it back, or find the saved files with `coppice history`.',
    });
  }
  return withRepositoryLock(context, repository, async () =>
    bringBack(context, await latestRemoval(context, folder), folder),
  );
}

async function latestRemoval({ log }: Context, folder: string): Promise<LoggedAttempt> {
  const attempt = (await log.read())
    .all()
    .findLast(
      (each) =>
        each.outcome?.removed.includes(folder) ||
        ((isUnsettled(each) || each.steps.includes('left')) &&
          each.steps.includes('removing') &&
          each.intent.container === folder),
    );
  if (attempt && isUnsettled(attempt)) {
    throw new CoppiceError('recovery_pending', `The removal of ${folder} is half done.`, {
      hint: 'Run `coppice recover` first.',
    });
  }
  if (attempt && !attempt.steps.includes('forgotten')) return attempt;
  const why = attempt ? 'What was saved from it has been forgotten' : 'coppice has no record of removing it';
  throw new CoppiceError('nothing_to_undo', `Cannot undo ${folder}. ${why}.`, {
    hint: 'See `coppice history`.',
  });
}

async function bringBack(context: Context, attempt: LoggedAttempt, folder: string): Promise<UndoResult> {
  const { id, container, worktree } = attempt.intent;
  const isWorktree = worktree?.path === folder;
  if (!isWorktree && !(await exists(container))) {
    throw new CoppiceError('worktree_missing', `The worktree ${container} is not there.`, {
      hint: `Bring it back first: ${suggestedCommand('coppice', 'undo', container)}`,
    });
  }
  const back = isWorktree
    ? await recreateWorktree(context, attempt, worktree)
    : { commit: null, branch: null, detachedBecause: null, restored: [], skipped: [] };
  const result: UndoResult = {
    version: REPORT_VERSION,
    path: folder,
    kind: isWorktree ? 'worktree' : 'cache',
    ...back,
    rebuild: [],
  };

  for (const { tree, parcel } of await removedCaches(context, attempt)) {
    if (!isWorktree && tree.path !== folder) continue;
    result.rebuild.push({
      cache: tree.path,
      command: tree.rebuild?.command ?? null,
      folder: tree.rebuild?.folder ?? path.dirname(tree.path),
      packageList: parcel && path.join(parcel, 'packages.txt'),
    });
    if (!parcel) continue;
    const { restored, skipped } = await restoreFiles(
      path.join(parcel, 'files'),
      container,
      await readManifest(parcel),
      () => false,
    );
    result.restored = [...result.restored, ...restored];
    result.skipped = [...result.skipped, ...skipped];
  }
  if (isWorktree) await context.log.append({ type: 'undone', id, atMs: Date.now() });
  return result;
}

/** The latest removal of each cache up to this attempt. Caches usually go days before their worktree does. */
async function removedCaches({ log }: Context, last: LoggedAttempt): Promise<RemovedCache[]> {
  const latest = new Map<string, RemovedCache>();
  for (const attempt of (await log.read()).inContainer(last.intent.container)) {
    const { intent, outcome } = attempt;
    for (const [index, tree] of intent.trees.entries()) {
      if (outcome?.removed.includes(tree.path)) {
        latest.set(tree.path, { tree, parcel: await findParcel(intent.id, cacheParcel(index)) });
      }
    }
    if (attempt === last) break;
    // What came before belonged to an earlier worktree at this path.
    if (outcome?.removed.includes(intent.container)) latest.clear();
  }
  return [...latest.values()];
}
