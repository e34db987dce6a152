import { type Branches, pushTarget } from '../git/branches.js';
import { type GitHubRepository, parseGitHubRemote } from '../git/forge.js';
import {
  forgeSaysAncestor,
  type PullRequest,
  pullRequestsFrom,
  pullRequestsWith,
} from '../git/pull-requests.js';
import { errorCode } from '../system/errors.js';

const MOST_FAILURES = 3;

export type FoundPullRequest = PullRequest & { base: GitHubRepository };

/** GitHub for one run. Once it is plainly out of reach, it is not asked again for every worktree. */
export class Forge {
  readonly #signal: AbortSignal | undefined;
  #failures = 0;
  #lastError: unknown;

  constructor(signal: AbortSignal | undefined) {
    this.#signal = signal;
  }

  /** A fork's pull requests are on another remote than its branch, so every remote is asked. */
  async fromBranch(branches: Branches, branch: string): Promise<FoundPullRequest[]> {
    const target = pushTarget(branches, branch);
    const found: FoundPullRequest[] = [];
    for (const base of gitHubRemotes(branches)) {
      const { owner } = (target && onGitHub(branches, target.remote)) ?? base;
      for (const name of target?.names ?? []) {
        const pullRequests = await this.#ask(() => pullRequestsFrom(base, owner, name, this.#signal));
        found.push(...pullRequests.map((pullRequest) => ({ ...pullRequest, base })));
      }
    }
    return found;
  }

  async withCommit(branches: Branches, commit: string): Promise<FoundPullRequest[]> {
    const found: FoundPullRequest[] = [];
    for (const base of gitHubRemotes(branches)) {
      const pullRequests = await this.#ask(() => pullRequestsWith(base, commit, this.#signal)).catch(
        ifNotFound([]),
      );
      found.push(...pullRequests.map((pullRequest) => ({ ...pullRequest, base })));
    }
    return found;
  }

  isAncestor(base: GitHubRepository, commit: string, tip: string): Promise<boolean> {
    return this.#ask(() => forgeSaysAncestor(base, commit, tip, this.#signal)).catch(ifNotFound(false));
  }

  async #ask<T>(request: () => Promise<T>): Promise<T> {
    if (this.#failures >= MOST_FAILURES) throw this.#lastError;
    try {
      return await request();
    } catch (error) {
      const code = errorCode(error) ?? '';
      if (['gh_missing', 'gh_rate_limited', 'gh_timed_out'].includes(code)) this.#failures = MOST_FAILURES;
      else if (code === 'gh_failed') this.#failures++;
      if (code !== 'gh_not_found') this.#lastError = error;
      throw error;
    }
  }
}

export function onGitHub({ config }: Branches, remote: string): GitHubRepository | null {
  return parseGitHubRemote(config.get(`remote.${remote}.url`) ?? '');
}

function gitHubRemotes(branches: Branches): GitHubRepository[] {
  return branches.remotes.flatMap((remote) => onGitHub(branches, remote) ?? []);
}

function ifNotFound<T>(answer: T): (error: unknown) => T {
  return (error) => {
    if (errorCode(error) === 'gh_not_found') return answer;
    throw error;
  };
}
