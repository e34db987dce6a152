import { headOf } from '../../engine/evidence/git-state.js';
import type { Gate } from '../../engine/gate.js';
import type { WorktreeTarget } from '../../engine/target.js';
import { allow, refuse, type Verdict } from '../../engine/verdict.js';
import { pushTarget } from '../../git/branches.js';
import { errorCode, errorMessage } from '../../system/errors.js';
import type { Context } from '../context.js';
import { branchesOf, pullRequestsOf } from '../evidence.js';
import { onGitHub } from '../forge.js';

const NETWORK_URL = /^(?!file:)(?:[a-z+]+:\/\/|[^/]{2,}:)/i;
const HINTS: Record<string, string> = {
  gh_missing: 'Install gh and run: gh auth login',
  gh_rate_limited: 'Run the command again later.',
  gh_timed_out: 'Run the command again later.',
};

/** The one gate that goes on when it cannot know: an open pull request is a convenience to keep, not work to lose. */
export function noOpenPullRequest(context: Context): Gate<WorktreeTarget> {
  return {
    id: 'no-open-pull-request',
    async check({ checkout }, pass) {
      const { branch } = await headOf(pass, checkout);
      const branches = await branchesOf(context, pass, checkout);
      const remote = branch === null ? undefined : pushTarget(branches, branch)?.remote;
      if (branch === null || remote === undefined) return allow();
      const url = branches.config.get(`remote.${remote}.url`) ?? '';
      if (context.settings.remotesWithoutForge.some((entry) => entry === remote || entry === url)) {
        return allow();
      }
      try {
        const open = (await pullRequestsOf(context, pass, checkout, branch)).find(({ isOpen }) => isOpen);
        if (open) {
          return refuse(
            'pull_request_open',
            `${open.base.owner}/${open.base.name}#${open.number} is open`,
            'Merge or close it.',
          );
        }
      } catch (error) {
        context.signal?.throwIfAborted();
        return unchecked(
          errorMessage(error),
          HINTS[errorCode(error) ?? ''] ?? 'Check the login: gh auth status',
        );
      }
      const isOtherForge = NETWORK_URL.test(url) && !onGitHub(branches, remote);
      return isOtherForge
        ? unchecked(`${remote} is not on GitHub`, 'To silence this, add it to remotes_without_forge.')
        : allow();
    },
  };
}

function unchecked(cause: string, hint: string): Verdict {
  return allow({
    code: 'pull_requests_unchecked',
    detail: `open pull requests were not checked: ${cause}`,
    hint,
  });
}
