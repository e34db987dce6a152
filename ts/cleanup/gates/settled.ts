import type { Gate } from '../../engine/gate.js';
import type { CheckoutTarget } from '../../engine/target.js';
import { allow, refuse } from '../../engine/verdict.js';
import type { Context } from '../context.js';
import { attemptsIn } from '../evidence.js';
import { isUnsettled } from '../log/attempts.js';

export function settled(context: Context): Gate<CheckoutTarget> {
  return {
    id: 'settled',
    async check({ checkout }, pass) {
      if (!(await attemptsIn(context, pass, checkout)).some(isUnsettled)) return allow();
      return refuse(
        'recovery_pending',
        'another run began a removal here and has not finished it',
        'Run: coppice recover',
      );
    },
  };
}
