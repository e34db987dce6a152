// What a worktree's undo does about its commits and its branch.
import * as v from 'valibot';
import type { Attempts } from '../../../engine/journal/attempts.js';
import { hasObjects, restoreHistory } from '../../store/history.js';
import { registrationFolderOf } from '../../store/registration.js';
import { isUsedElsewhere } from '../../../git/branch-return.js';
import { readTip } from '../../../git/branches.js';
import { rebasedBranches } from '../../../git/busy-branches.js';
import { makeMissingBranch, type RefChange } from '../../../git/changes.js';
import { readHead } from '../../../git/head.js';
import { hasMadeCommits } from '../../../git/own-commits.js';
import { gitText } from '../../../git/run.js';
import { listRegistrations } from '../../../git/worktrees.js';
import { WorktreeIntent } from '../../removal/checkout/intent.js';

export type WorktreeUndo = Pick<WorktreeIntent, 'id' | 'repository' | 'worktree'> & { isElsewhere?: boolean };

/**
 * Another clone that never had the commit never had its branch, and whatever removed a worktree may have deleted it.
 * The branch then comes back too. Returns the damaged files.
 */
export async function restoreCommits(
  { id, repository, worktree: { head, branch } }: WorktreeUndo,
  { isOtherClone, hasVanished }: { isOtherClone: boolean; hasVanished: boolean },
): Promise<string[]> {
  const isNew = isOtherClone && head !== null && !(await hasObjects(repository.commonFolder, [head]));
  const damaged = await restoreHistory(id, repository);
  if ((isNew || hasVanished) && head !== null && branch !== null) {
    await makeMissingBranch(repository.commonFolder, branch, head);
  }
  // A paused rebase cannot finish without its branch, and nothing else keeps the commits that it has yet to pick.
  for (const rebased of await rebasedBranches(await registrationFolderOf(id, repository))) {
    await makeMissingBranch(repository.commonFolder, rebased.branch, rebased.commit);
  }
  return damaged;
}

/** Where its branch stood in an empty worktree that was made in its place, even if that has gone in its turn. */
export async function remadeCommit(
  { id, repository, worktree }: WorktreeUndo,
  attempts: Attempts,
): Promise<string | null> {
  const found = (await listRegistrations(repository)).find((each) => each.path === worktree.path);
  if (found) {
    const { commit, branch } = await readHead(found.adminFolder);
    return commit !== null && branch === worktree.branch && !(await hasMadeCommits(found.adminFolder))
      ? commit
      : null;
  }
  const intents = attempts.inContainer(worktree.path).map(({ intent }) => intent);
  const later = intents.slice(intents.findIndex((each) => each.id === id) + 1);
  const last = later.findLast((each) => v.is(WorktreeIntent, each))?.worktree;
  return last?.work === 'none' && last.branch === worktree.branch ? last.head : null;
}

/**
 * An agent that makes its worktree anew resets the branch to a base, `remadeAt`. This gives the change that takes
 * that back, unless the branch has moved since or would leave a commit behind.
 */
export async function returnOfBranch(
  { repository, worktree }: WorktreeUndo,
  remadeAt: string | null,
): Promise<RefChange[]> {
  const { path: folder, branch, head } = worktree;
  if (remadeAt === null || branch === null || head === null) return [];
  const [ref, tip] = [`refs/heads/${branch}`, await readTip(repository, branch)];
  if (tip === head || (await isUsedElsewhere(repository, branch, folder))) return [];
  if (tip === null) return [{ ref, to: head, from: null }];
  // Its own copy on a remote does not count: a branch that was pulled has not been reset.
  const others = ['--not', head, `--exclude=${branch}`, '--branches', `--exclude=*/${branch}`, '--remotes'];
  const ownCommit = await gitText(repository.commonFolder, [
    '--git-dir=.',
    'rev-list',
    '-1',
    // The removed worktree's commit may still be only in the store.
    '--ignore-missing',
    tip,
    ...others,
    '--',
  ]);
  return tip === remadeAt && ownCommit === '' ? [{ ref, to: head, from: tip }] : [];
}
