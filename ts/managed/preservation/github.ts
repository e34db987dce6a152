// GitHub's replies. Each is read twice, and one that is cut short or contradicts itself proves nothing.
import * as v from 'valibot';
import { ghApi, type GitHubRepository } from '../../git/forge.js';
import { OBJECT_ID } from '../../git/head.js';
import { errorCode } from '../../system/errors.js';
import { twice, unproved } from './unproved.js';

const QUERY = `query($owner: String!, $name: String!, $headRefName: String!, $endCursor: String) {
  repository(owner: $owner, name: $name) {
    pullRequests(headRefName: $headRefName, first: 100, after: $endCursor) {
      totalCount
      pageInfo { hasNextPage endCursor }
      nodes { number state mergedAt headRefName headRefOid }
    }
  }
}`;

const objectId = v.pipe(v.string(), v.regex(OBJECT_ID));
const whole = v.pipe(v.number(), v.safeInteger());
const Commit = v.object({ sha: objectId });

const Connection = v.object({
  totalCount: whole,
  pageInfo: v.object({ hasNextPage: v.boolean() }),
  nodes: v.array(
    v.object({
      number: whole,
      state: v.picklist(['OPEN', 'CLOSED', 'MERGED']),
      mergedAt: v.nullable(v.string()),
      headRefName: v.string(),
      headRefOid: objectId,
    }),
  ),
});
const Pages = v.array(
  v.object({
    errors: v.optional(v.never()),
    data: v.object({ repository: v.object({ pullRequests: Connection }) }),
  }),
);
const Project = v.object({ default_branch: v.pipe(v.string(), v.nonEmpty()) });
const Found = v.object({
  total_count: whole,
  incomplete_results: v.boolean(),
  items: v.array(v.object({ number: whole })),
});
const Pull = v.object({
  number: whole,
  state: v.picklist(['open', 'closed']),
  merged_at: v.nullable(v.string()),
  base: v.object({ ref: v.string() }),
  head: Commit,
});
const Comparison = v.object({
  status: v.picklist(['identical', 'ahead', 'behind', 'diverged']),
  ahead_by: whole,
  behind_by: whole,
  total_commits: whole,
  base_commit: Commit,
  merge_base_commit: Commit,
  commits: v.array(Commit),
});

export interface PullRequest {
  number: number;
  isMerged: boolean;
  head: string;
}

export class GitHub {
  readonly #repository: GitHubRepository;
  readonly #slug: string;
  readonly #signal: AbortSignal | undefined;

  constructor(repository: GitHubRepository, signal: AbortSignal | undefined) {
    this.#repository = repository;
    this.#slug = `${repository.owner}/${repository.name}`;
    this.#signal = signal;
  }

  async defaultBranch(): Promise<string> {
    return (await this.#read([`repos/${this.#slug}`], Project)).default_branch;
  }

  async pullRequestsFrom(branch: string): Promise<PullRequest[]> {
    const { owner, name } = this.#repository;
    // `-F` would turn a name such as 2048 into a number.
    const fields = [`query=${QUERY}`, `owner=${owner}`, `name=${name}`, `headRefName=${branch}`];
    const args = ['graphql', '--paginate', '--slurp', ...fields.flatMap((field) => ['-f', field])];
    const pages = (await this.#read(args, Pages)).map(({ data }) => data.repository.pullRequests);
    const nodes = pages.flatMap((page) => page.nodes);
    const isWhole =
      pages.at(-1)?.pageInfo.hasNextPage === false &&
      pages.every(({ totalCount }) => totalCount === nodes.length) &&
      nodes.every(
        (node) => node.headRefName === branch && (node.state === 'MERGED') === Boolean(node.mergedAt),
      );
    if (!isWhole) {
      throw unproved('incomplete_or_conflicting_prs', `the pull requests of ${branch} do not add up`);
    }
    return nodes.map(({ number, state, headRefOid }) => ({
      number,
      isMerged: state === 'MERGED',
      head: headRefOid,
    }));
  }

  /** Those that GitHub's search links with the commit, and that were merged into `base`. */
  async mergedPullRequestsWith(commit: string, base: string): Promise<PullRequest[]> {
    const search = ['-f', `q=repo:${this.#slug} type:pr ${commit}`, '-f', 'per_page=100'];
    const found = await this.#read(['-X', 'GET', 'search/issues', '--paginate', ...search], Found);
    const numbers = new Set(found.items.map(({ number }) => number));
    if (found.incomplete_results || found.total_count !== numbers.size) {
      throw unproved('incomplete_or_conflicting_prs', "GitHub's search is incomplete");
    }
    const merged: PullRequest[] = [];
    for (const number of numbers) {
      const pull = await this.#read([`repos/${this.#slug}/pulls/${number}`], Pull);
      if (pull.number !== number || (pull.merged_at && pull.state !== 'closed')) {
        throw unproved('incomplete_or_conflicting_prs', `pull request ${number} contradicts itself`);
      }
      if (pull.merged_at && pull.base.ref === base) {
        merged.push({ number, isMerged: true, head: pull.head.sha });
      }
    }
    return merged;
  }

  async contains(tip: string, commit: string): Promise<boolean> {
    const compared = await this.#read([`repos/${this.#slug}/compare/${commit}...${tip}`], Comparison).catch(
      // GitHub has never seen the commit.
      (error: unknown) => (errorCode(error) === 'gh_not_found' ? null : Promise.reject(error)),
    );
    if (compared === null || compared.status === 'behind' || compared.status === 'diverged') return false;
    const { commits } = compared;
    const isWhole =
      compared.behind_by === 0 &&
      (compared.status === 'identical') === (commits.length === 0) &&
      [compared.ahead_by, compared.total_commits].every((count) => count === commits.length) &&
      [compared.base_commit, compared.merge_base_commit].every(({ sha }) => sha === commit) &&
      (commits.at(-1)?.sha ?? commit) === tip;
    if (isWhole) return true;
    throw unproved('external_evidence_unavailable', `GitHub's comparison with ${tip} is incomplete`);
  }

  #read<T>(args: string[], schema: v.GenericSchema<unknown, T>): Promise<T> {
    return twice("GitHub's answer", () => ghApi(this.#repository, args, schema, this.#signal));
  }
}
