// The ways to show that a commit lives on elsewhere. Each returns its evidence, or null.
import type { Pass } from '../../engine/pass.js';
import { sharedByRun } from '../../engine/run.js';
import { because, type Reason } from '../../engine/verdict.js';
import { Forges } from '../../forge/index.js';
import { liveBranches } from '../../git/ancestry.js';
import { type Branches, longLivedTips, pushTarget } from '../../git/branches.js';
import { type Commit, History } from '../../git/history.js';
import { Homes } from '../../git/homes.js';
import { Objects } from '../../git/objects.js';
import type { GitSession } from '../../git/session.js';
import { findSquash } from '../../git/squash.js';
import type { Repository } from '../../git/worktrees.js';
import { errorMessage } from '../../system/errors.js';
import { branchesOf, isLongLived } from './git-state.js';
import { findOrRecallSquash } from './remembered-proofs.js';

// A plan goes through the repositories in order, so it need not keep many in memory.
const MOST_HISTORIES = 4;

interface Question {
  pass: Pass;
  repository: Repository;
  commit: string;
  branch: string | null;
}

type Prove = (question: Question, branches: Branches) => Promise<Reason | null>;

export const forgesOf = sharedByRun(({ settings, signal }) => new Forges(settings, signal));

/** The offline ones come first. */
export const PRESERVED: Prove[] = [byAncestry, bySquashOrRebase, byRemoteBranch, byPullRequest];
/** Being pushed is not enough for these. */
export const LANDED: Prove[] = [byAncestry, bySquashOrRebase, byPullRequest];
/** The commit itself has landed, and not only its changes. */
export const MERGED: Prove[] = [byAncestry];

/** `doubts` says why some ways could not be tried. */
export async function findProof(
  ways: readonly Prove[],
  question: Question,
): Promise<{ proof: Reason | null; doubts: string[] }> {
  const { pass, repository, commit, branch } = question;
  const branches = await branchesOf(pass, repository);
  const doubts: string[] = [];
  for (const prove of ways) {
    try {
      const proof = await pass.once(`${prove.name} ${commit} ${branch}`, repository.path, () =>
        prove(question, branches),
      );
      if (proof) return { proof, doubts };
    } catch (error) {
      pass.run.signal?.throwIfAborted();
      doubts.push(errorMessage(error));
    }
  }
  return { proof: null, doubts };
}

/** All that the local branches have and the default branch lacks. The proofs have mostly walked it already. */
export async function unmergedCommits(pass: Pass, repository: Repository): Promise<Commit[]> {
  return withHomes({ pass, repository }, await branchesOf(pass, repository), (homes) => homes.unmerged());
}

export function shortId(commit: string): string {
  return commit.slice(0, 10);
}

function byAncestry(question: Question, branches: Branches): Promise<Reason | null> {
  return withHomes(question, branches, async (homes) => {
    const tip = await homes.containing(question.commit);
    return tip && because('merged', `merged into ${tip.name}`, null);
  });
}

function bySquashOrRebase(question: Question, branches: Branches): Promise<Reason | null> {
  return withHomes(question, branches, async (homes) => {
    const [{ planning }, head] = [question.pass, question.commit];
    const squash = await (planning ? findOrRecallSquash(planning, homes, head) : findSquash(homes, head));
    if (!squash) return null;
    const detail = squash.isEmpty
      ? `its commits add up to no change since it left ${squash.tip.name}`
      : `its changes are all in ${squash.tip.name} at ${shortId(squash.commit)}`;
    return because('squashed', detail, null);
  });
}

/** A plan reads a repository's history once for all its branches. A pass that acts reads it again. */
async function withHomes<T>(
  { pass, repository }: Pick<Question, 'pass' | 'repository'>,
  branches: Branches,
  use: (homes: Homes) => Promise<T>,
): Promise<T> {
  const {
    planning,
    run: { signal },
  } = pass;
  const recent = await pass.shared.once('homes', '', async () => new Map<string, Homes>());
  let homes = recent.get(repository.path);
  if (!homes) {
    const objects = new Objects(repository.commonFolder, signal);
    homes = new Homes(
      new History(objects, () => localTips(branches)),
      branches.defaultTips,
      longLivedTips.bind(null, branches, isLongLived(pass.run)),
    );
    recent.set(repository.path, homes);
    pass.shared.onEnd(closer(objects.sessions));
    for (const old of [...recent.keys()].slice(0, -MOST_HISTORIES)) recent.delete(old);
  }
  try {
    return await use(homes);
  } finally {
    // A git that stayed would look like a user to this pass's next process scan.
    if (!planning) await closer(homes.history.objects.sessions)();
  }
}

async function localTips({ allRefs }: Branches): Promise<string[]> {
  return [...(await allRefs()).commits].flatMap(([ref, commit]) =>
    ref.startsWith('refs/heads/') ? commit : [],
  );
}

/** Holds on to the sessions alone, so that what was read through them can be freed. */
function closer(sessions: readonly GitSession[]): () => Promise<unknown> {
  return () => Promise.all(sessions.map((session) => session.close()));
}

async function byRemoteBranch(
  { pass, repository, branch, commit }: Question,
  branches: Branches,
): Promise<Reason | null> {
  const target = branch === null ? null : pushTarget(branches, branch);
  if (!target) return null;
  const { remote, names } = target;
  // Where a push would have left a tracking ref and there is none, the network need not be asked.
  const tracksAll = branches.config.get(`remote.${remote}.fetch`)?.endsWith(`:refs/remotes/${remote}/*`);
  const { commits } = await branches.allRefs();
  if (tracksAll && !names.some((name) => commits.has(`refs/remotes/${remote}/${name}`))) return null;

  const live = await pass.shared.once(`live ${remote}`, repository.path, () =>
    liveBranches(repository.path, remote, pass.abortable),
  );
  for (const name of names) {
    const tip = live.get(name);
    if (tip && (await forgesOf(pass.run).remoteContains(branches, remote, tip, commit))) {
      return because('pushed', `pushed to ${remote}/${name}`, null);
    }
  }
  return null;
}

async function byPullRequest({ pass, branch, commit }: Question, branches: Branches): Promise<Reason | null> {
  const request = await forgesOf(pass.run).mergedRequest(branches, branch, commit);
  return request === null ? null : because('pull_request_merged', `merged in ${request}`, null);
}
