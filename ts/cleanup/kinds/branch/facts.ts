import { stat } from 'node:fs/promises';
import { registrationFolderOf } from '../../store/registration.js';
import type { Item } from '../../../engine/kind.js';
import { evidence, type Pass } from '../../../engine/pass.js';
import { lastUndoMs, latestOf } from '../../facts/activity.js';
import { branchesOf, reflogsOf } from '../../facts/git-state.js';
import { branchPath } from '../../../git/branches.js';
import { type BranchUser, busyBranches, pausedBranches } from '../../../git/busy-branches.js';
import { gitLines } from '../../../git/run.js';
import type { Repository } from '../../../git/worktrees.js';
import { unlessMissing } from '../../../system/errors.js';

const HEADS = 'refs/heads/';

export interface BranchItem extends Item {
  name: string;
  repository: Repository;
  /** The checkouts that were on it when it was found. */
  checkedOutIn: string[];
  /** A person has named it for removal, so it need not have landed. */
  isNamed?: boolean | undefined;
}

/** All but the default branch. */
export async function branchesIn(pass: Pass, repository: Repository): Promise<BranchItem[]> {
  const { allRefs, defaultBranch } = await branchesOf(pass, repository);
  const busy = await usersOf(pass, repository);
  return [...(await allRefs()).commits.keys()]
    .filter((ref) => ref.startsWith(HEADS) && ref !== HEADS + defaultBranch)
    .map((ref) => ref.slice(HEADS.length))
    .map((name) => ({
      kind: 'branch',
      path: branchPath(repository, name),
      name,
      repository,
      checkedOutIn: (busy.get(name) ?? []).map((user) => user.path),
    }));
}

export const usersOf = evidence(
  'branch-users',
  (_pass, repository: Repository): Promise<Map<string, BranchUser[]>> => busyBranches(repository),
);

/** The journal's key for the removal of a checkout that was on no branch, as it is while a rebase is paused. */
export const DETACHED = 'on no branch';

/** For each branch that a removed worktree's paused rebase or bisect would return to after an undo, that removal. */
export const awaitedByRemoved = evidence('awaited-branches', async (pass, repository: Repository) => {
  // A bisect stays on its branch until it has had two answers.
  const names = [...(await (await branchesOf(pass, repository)).allRefs()).commits.keys()].flatMap((ref) =>
    ref.startsWith(HEADS) ? ref.slice(HEADS.length) : [],
  );
  const awaited = new Map<string, string>();
  for (const { intent, steps } of (await pass.run.journal.read()).withKeys(DETACHED, ...names)) {
    const isOpen = !steps.includes('undone') && !steps.includes('forgotten') && intent.kind !== 'branch';
    if (!isOpen || intent.repository?.commonFolder !== repository.commonFolder) continue;
    for (const name of await pausedBranches(await registrationFolderOf(intent.id, repository))) {
      awaited.set(name, intent.id);
    }
  }
  return awaited;
});

/** What each symbolic branch stands for, by short names. */
export const aliasesOf = evidence('branch-aliases', async (pass, repository: Repository) => {
  const { targets } = await (await branchesOf(pass, repository)).allRefs();
  const local = [...targets].filter(([ref]) => ref.startsWith(HEADS));
  return new Map(
    local.map(([ref, target]) => [ref.slice(HEADS.length), target.split('/').slice(2).join('/')]),
  );
});

/** As this pass's gates see it. */
export async function tipOf(pass: Pass, { repository, name }: BranchItem): Promise<string | null> {
  const { allRefs } = await branchesOf(pass, repository);
  return (await allRefs()).commits.get(HEADS + name) ?? null;
}

/** Its newest reflog entry, or with none the later of its commit and the writing of its ref. An undo counts too. */
export const lastMovedMs = evidence('branch-moved', async (pass, item: BranchItem) => {
  const ref = HEADS + item.name;
  const logged = (await (await reflogsOf(pass, item.repository))(ref)).at(-1);
  const times = logged
    ? [logged.atMs]
    : [
        (await commitTimesMs(pass, item.repository)).get(ref),
        (await unlessMissing(stat(item.path)))?.mtimeMs,
      ];
  return latestOf(...times, await lastUndoMs(pass, item));
});

function commitTimesMs(pass: Pass, { commonFolder }: Repository): Promise<Map<string, number>> {
  return pass.shared.once('commit-times', commonFolder, async () => {
    const list = ['--git-dir=.', 'for-each-ref', '--format=%(refname) %(committerdate:unix)', HEADS];
    const rows = (await gitLines(commonFolder, list, pass.abortable)).map((line) => line.split(' '));
    return new Map(rows.map(([ref = '', seconds]) => [ref, Number(seconds) * 1000]));
  });
}
