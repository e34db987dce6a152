import * as v from 'valibot';
import { CoppiceError } from '../system/errors.js';
import { ghApi, type GitHubRepository } from './forge.js';
import { OBJECT_ID } from './head.js';

const PAGE_SIZE = 100;
const MOST_PAGES = 10;

const PullRequestPage = v.array(
  v.pipe(
    v.object({
      number: v.number(),
      state: v.picklist(['open', 'closed']),
      merged_at: v.nullable(v.string()),
      head: v.object({ sha: v.pipe(v.string(), v.regex(OBJECT_ID)) }),
    }),
    v.transform(({ number, state, merged_at, head }) => ({
      number,
      isOpen: state === 'open',
      isMerged: state === 'closed' && merged_at !== null,
      head: head.sha,
    })),
  ),
);

export type PullRequest = v.InferOutput<typeof PullRequestPage>[number];

export function pullRequestsFrom(
  base: GitHubRepository,
  owner: string,
  branch: string,
  signal?: AbortSignal,
): Promise<PullRequest[]> {
  return readPages(base, `pulls?state=all&head=${encodeURIComponent(`${owner}:${branch}`)}&`, signal);
}

/** Fails for a commit that GitHub has never seen. */
export function pullRequestsWith(
  base: GitHubRepository,
  commit: string,
  signal?: AbortSignal,
): Promise<PullRequest[]> {
  return readPages(base, `commits/${commit}/pulls?`, signal);
}

/** For a tip that is not in the local repository. */
export async function forgeSaysAncestor(
  base: GitHubRepository,
  commit: string,
  tip: string,
  signal?: AbortSignal,
): Promise<boolean> {
  const endpoint = `repos/${base.owner}/${base.name}/compare/${commit}...${tip}?per_page=1`;
  const { status, behind_by } = await ghApi(
    base,
    [endpoint],
    v.object({ status: v.string(), behind_by: v.number() }),
    signal,
  );
  return behind_by === 0 && (status === 'ahead' || status === 'identical');
}

async function readPages(
  base: GitHubRepository,
  query: string,
  signal?: AbortSignal,
): Promise<PullRequest[]> {
  const found: PullRequest[] = [];
  for (let page = 1; page <= MOST_PAGES; page++) {
    const endpoint = `repos/${base.owner}/${base.name}/${query}per_page=${PAGE_SIZE}&page=${page}`;
    const pullRequests = await ghApi(base, [endpoint], PullRequestPage, signal);
    found.push(...pullRequests);
    if (pullRequests.length < PAGE_SIZE) return found;
  }
  throw new CoppiceError('gh_too_many', `there are more than ${found.length} pull requests to read`);
}
