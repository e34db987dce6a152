import { readdir } from 'node:fs/promises';
import type { Gate } from '../../engine/gate.js';
import type { CheckoutTarget } from '../../engine/target.js';
import { allow, refuse } from '../../engine/verdict.js';
import { toBytes } from '../../system/path-bytes.js';
import type { Context } from '../context.js';
import { attemptsIn } from '../evidence.js';
import { isUnsettled } from '../log/attempts.js';

// Managed cleanups keep their own evidence, and are never recovered automatically.
const MANAGED_ISOLATION = '.workspace-cleanup-isolate.';

export function settled(context: Context): Gate<CheckoutTarget> {
  return {
    id: 'settled',
    async check({ checkout }, pass) {
      if ((await attemptsIn(context, pass, checkout)).some(isUnsettled)) {
        return refuse(
          'recovery_pending',
          'another run began a removal here and has not finished it',
          'Run: coppice recover',
        );
      }
      const names = await pass.once('top-names', checkout.path, () => readdir(toBytes(checkout.path)));
      const leftover = names.find((name) => name.startsWith(MANAGED_ISOLATION));
      if (leftover === undefined) return allow();
      return refuse(
        'managed_attempt',
        `a managed cleanup has left ${leftover}`,
        "See that run's evidence, and deal with the folder by hand.",
      );
    },
  };
}
