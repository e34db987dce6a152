// Prunes each registration whose folder is missing, under the journal.
import { randomBytes } from 'node:crypto';
import path from 'node:path';
import { readHead } from '../git/head.js';
import { findHeldObjects, rescueRef, writeRescueRef } from '../git/rescue.js';
import { setRegistrationAside } from '../git/registration.js';
import { listRegistrations, openRepository, readRegistration } from '../git/worktrees.js';
import { CoppiceError, errorMessage } from '../system/errors.js';
import type { MigrationStep } from './migration.js';
import { observeWorktree, observeWorktrees } from './observe.js';
import { type CutoverWorktree, planCastleCutover } from './plan.js';
import type { MigrationRun } from './retire.js';

/** Returns the worktrees as they were before. */
export async function pruneDangling(run: MigrationRun): Promise<CutoverWorktree[]> {
  const { root, migration, deps, isRetry, signal } = run;
  const worktrees = await observeWorktrees(root, deps);
  const { actions } = planCastleCutover({ supervisor: null, workers: [], worktrees });
  await migration.intend(isRetry ? [] : actions.map((action) => ({ action, processes: [] })));
  const steps = migration
    .stepsOf('prune-worktree')
    .filter((step) => !step.isDone && !isKept(step, worktrees));
  const folders = steps.map(({ action }) => action.subject);
  const askCaller = async (): Promise<void> => {
    if ((await deps.pruneWorktrees?.(root, folders)) === false) {
      throw new Error('the host refused to prune it');
    }
  };
  let byCaller: Promise<void> | undefined;
  for (const { action } of steps) {
    signal?.throwIfAborted();
    const pruning = deps.pruneWorktrees
      ? (byCaller ??= askCaller())
      : pruneRegistration(root, action.subject);
    await migration.settle(action, await pruning.then(() => null, errorMessage));
  }
  return worktrees;
}

/** A folder may have come back, or been locked, since an earlier run meant to prune it. */
export function isKept({ action }: MigrationStep, worktrees: CutoverWorktree[]): boolean {
  return worktrees.some(
    ({ path, present, keptBecause }) => path === action.subject && (present || keptBecause),
  );
}

/** Takes away the registrations of this one missing folder. Does nothing if there are none. */
async function pruneRegistration(root: string, folder: string): Promise<void> {
  const repository = await openRepository(root);
  for (const { adminFolder, path: registered } of await listRegistrations(repository)) {
    if (registered !== folder) continue;
    const safeName = path.basename(adminFolder).replace(/[^\w-]/g, '_');
    const name = `${safeName.slice(0, 64)}-${randomBytes(4).toString('hex')}`;
    // A remote-tracking ref is no home for a commit, since a fetch can prune it.
    const held = await findHeldObjects(adminFolder, ['--branches', '--tags']);
    const isOnBranch = (await readHead(adminFolder)).branch !== null;
    if (!isOnBranch || held.commits.length + held.others.length > 0) {
      await writeRescueRef(repository.commonFolder, rescueRef(`cutover/${name}`), held);
    }
    await assertStillDangling(root, adminFolder);
    await setRegistrationAside(repository.commonFolder, adminFolder, `cutover/${name}`);
  }
  if ((await listRegistrations(repository)).some((registration) => registration.path === folder)) {
    throw new CoppiceError('still_registered', 'it is still registered');
  }
}

async function assertStillDangling(root: string, adminFolder: string): Promise<void> {
  const registration = await readRegistration(adminFolder);
  const now = registration && (await observeWorktree(root, registration.path, registration.lock !== null));
  if (!now || now.present || now.keptBecause) {
    throw new CoppiceError('registration_changed', 'it changed while we were saving it');
  }
}
