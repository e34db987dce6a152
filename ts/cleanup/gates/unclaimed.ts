import type { Gate } from '../../engine/gate.js';
import type { CheckoutTarget } from '../../engine/target.js';
import { refuseFor, type Verdict } from '../../engine/verdict.js';
import { suggestedCommand } from '../../system/text.js';
import { releaseCommand, type WorktreeClaims } from '../../tasks/claims.js';
import type { Context } from '../context.js';
import { claimsOf } from '../evidence.js';

export function unclaimed(context: Context): Gate<CheckoutTarget> {
  return {
    id: 'unclaimed',
    check: async ({ checkout }, pass) => claimsVerdict(await claimsOf(context, pass, checkout)),
  };
}

export function claimsVerdict({ holds, runningTasks }: WorktreeClaims): Verdict {
  return refuseFor([
    ...holds.map((hold) => ({
      code: hold.pin ? 'pinned' : 'held',
      detail: hold.pin ? `${hold.subject} is pinned` : `there is a hold on the ${hold.on} ${hold.subject}`,
      hint: `Lift it: ${releaseCommand(hold)}`,
    })),
    ...runningTasks.map(({ id }) => ({
      code: 'task_running',
      detail: `the task ${id} is running`,
      hint: `When it is over: ${suggestedCommand('coppice', 'task', 'end', id)}`,
    })),
  ]);
}
