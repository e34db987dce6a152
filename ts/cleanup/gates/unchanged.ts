import { headOf } from '../../engine/evidence/git-state.js';
import { summaryOf } from '../../engine/evidence/tree.js';
import type { Gate } from '../../engine/gate.js';
import type { Pass } from '../../engine/pass.js';
import { type Checkout, type CheckoutTarget, worktreeTarget } from '../../engine/target.js';
import { allow, refuse } from '../../engine/verdict.js';
import { exists } from '../../system/paths.js';

/** Changes with any entry of the checkout, and with its HEAD. */
export async function stateOf(pass: Pass, checkout: Checkout): Promise<string> {
  const [{ fingerprint }, head] = await Promise.all([
    summaryOf(pass, worktreeTarget(checkout)),
    headOf(pass, checkout),
  ]);
  return `${fingerprint} ${head.commit} ${head.branch}`;
}

export function unchanged(plannedState: string | null): Gate<CheckoutTarget> {
  return {
    id: 'unchanged',
    async check({ path, checkout }, pass) {
      if (!(await exists(path))) {
        return refuse('already_gone', 'something else has removed it', 'Nothing is left to do.');
      }
      if ((await stateOf(pass, checkout)) === plannedState) return allow();
      return refuse(
        'changed_since_plan',
        'its files or its HEAD changed after the plan was made',
        'Run the command again.',
      );
    },
  };
}
