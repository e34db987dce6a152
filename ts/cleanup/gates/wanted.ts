import type { Gate } from '../../engine/gate.js';
import type { CheckoutTarget } from '../../engine/target.js';
import { allow, refuse } from '../../engine/verdict.js';
import type { Context } from '../context.js';

/** What this run was asked to consider. */
export function wanted({ settings, cachesOnly }: Context): Gate<CheckoutTarget> {
  return {
    id: 'wanted',
    async check({ kind, checkout }) {
      if (kind === 'worktree' && cachesOnly) {
        return refuse('caches_only', 'only caches were asked for', 'Leave out --caches-only.');
      }
      if (checkout.isPrimary && !(kind === 'tree' && settings.primaryCaches)) {
        return refuse('primary_checkout', 'it is in the primary checkout', 'Add --primary-caches.');
      }
      return allow();
    },
  };
}
