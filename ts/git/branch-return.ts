// Whether a checkout that was away can be on its branch again.
import { readTip } from './branches.js';
import { busyBranches } from './busy-branches.js';
import type { Head } from './head.js';
import { git } from './run.js';
import type { Repository } from './worktrees.js';

/** Why the checkout at `folder` cannot, or null. */
export async function branchObstacle(
  repository: Repository,
  folder: string,
  { branch, commit }: Head,
): Promise<string | null> {
  if (branch === null) return null;
  const tip = await readTip(repository, branch);
  if (tip !== commit) return tip === null ? `${branch} is gone` : `${branch} has moved`;
  return (await isUsedElsewhere(repository, branch, folder)) ? `${branch} is checked out elsewhere` : null;
}

/** A HEAD with no commit cannot be detached, so it goes on a branch whose name ends in `suffix`. */
export async function leaveBranch(
  adminFolder: string,
  { branch, commit }: Head,
  suffix: string,
): Promise<void> {
  const args =
    commit === null
      ? ['symbolic-ref', 'HEAD', `refs/heads/${branch}-${suffix}`]
      : ['update-ref', '--no-deref', 'HEAD', commit];
  await git(adminFolder, ['--git-dir=.', ...args]);
}

export async function isUsedElsewhere(
  repository: Repository,
  branch: string,
  folder: string,
): Promise<boolean> {
  return ((await busyBranches(repository)).get(branch) ?? []).some((user) => user.path !== folder);
}
