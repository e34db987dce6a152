// A squash leaves a branch's own commits out of the default branch. Whoever built on them needs its name to move on,
// as in `git rebase --onto main BASE`.
import { evidence, type Pass } from '../../engine/pass.js';
import { because, type Reason } from '../../engine/verdict.js';
import { isMadeHere } from '../../git/reflogs.js';
import { recordedChildren } from '../../git/workflow-settings.js';
import type { Repository } from '../../git/worktrees.js';
import { groupBy } from '../../system/group-by.js';
import { branchesOf, reflogsOf } from './git-state.js';
import { findProof, LANDED, MERGED, unmergedCommits } from './proofs.js';

const HEADS = 'refs/heads/';

/** Why an unmerged branch still needs this landed one, or null. */
export async function whyStackedOn(pass: Pass, repository: Repository, name: string): Promise<Reason | null> {
  const { config, allRefs } = await branchesOf(pass, repository);
  const hasLanded = async (branch: string): Promise<boolean> => {
    const commit = (await allRefs()).commits.get(HEADS + branch);
    return !commit || (await findProof(LANDED, { pass, repository, commit, branch })).proof !== null;
  };
  const recorded = await pass.shared.once('children', repository.path, async () => recordedChildren(config));
  const above = new Set([...(recorded.get(name) ?? []), ...(await builtOn(pass, repository, name))]);
  if (above.size === 0 || !(await hasLanded(name))) return null;
  for (const other of above) {
    if (await hasLanded(other)) continue;
    const detail = `${other} is stacked on ${name}, and is not merged`;
    return because(
      'branch_stacked',
      detail,
      `Merge ${other}, or move it off ${name} with \`git rebase --onto\`.`,
    );
  }
  return null;
}

/** The branches that go on from its tip, or from a commit that was made on it and since amended or added to. */
async function builtOn(pass: Pass, repository: Repository, branch: string): Promise<string[]> {
  const commit = await (await branchesOf(pass, repository)).tipOf(branch);
  if (!commit || (await findProof(MERGED, { pass, repository, commit, branch })).proof) return [];
  const log = await (await reflogsOf(pass, repository))(HEADS + branch);
  const own = new Set([
    commit,
    ...log.filter(({ message }) => isMadeHere(message)).map((each) => each.commit),
  ]);
  const { children, branchesAt } = await unmergedHistoryOf(pass, repository);
  const reached = new Set(own);
  for (const id of reached) for (const child of children.get(id) ?? []) reached.add(child);
  return [...reached].filter((id) => !own.has(id)).flatMap((id) => branchesAt.get(id) ?? []);
}

const unmergedHistoryOf = evidence('shared-unmerged-history', (pass, repository: Repository) =>
  pass.shared.once('unmerged-history', repository.path, async () => {
    const { allRefs } = await branchesOf(pass, repository);
    const { commits, targets } = await allRefs();
    const local = [...commits].filter(([ref]) => ref.startsWith(HEADS) && !targets.has(ref));
    const branchesAt = toLists(local.map(([ref, commit]) => [commit, ref.slice(HEADS.length)]));
    const unmerged = await unmergedCommits(pass, repository);
    const links = unmerged.flatMap(({ id, parents }) => parents.map((each): Pair => [each, id]));
    return { children: toLists(links), branchesAt };
  }),
);

type Pair = [key: string, value: string];

function toLists(pairs: readonly Pair[]): Map<string, string[]> {
  return new Map(
    groupBy(pairs, ([key]) => key).map((group) => [group[0][0], group.map(([, value]) => value)]),
  );
}
