import type { Gate } from '../../engine/gate.js';
import type { CheckoutTarget } from '../../engine/target.js';
import { allow, doNotKnow, refuse } from '../../engine/verdict.js';
import { exists, isWithin } from '../../system/paths.js';
import type { PointerIndex } from '../pointer-index.js';

/** A pointer does not count once it is gone, or while planning if it lies in something that `goesFirst`. */
export function notPointedAt(
  pointers: PointerIndex,
  goesFirst: readonly string[] = [],
): Gate<CheckoutTarget> {
  return {
    id: 'not-pointed-at',
    async check({ checkout }) {
      for (const pointer of pointers.into(checkout)) {
        if (goesFirst.some((folder) => isWithin(pointer.source, folder)) || !(await exists(pointer.source))) {
          continue;
        }
        const detail = `the ${pointer.kind} ${pointer.kind === 'core.hooksPath' ? 'of ' : ''}${pointer.source} points to ${pointer.target}`;
        return refuse('pointed_at', detail, 'Point it elsewhere, or remove it.');
      }
      const failure = pointers.failureBeside(checkout);
      if (!failure) return allow();
      return doNotKnow(
        'pointers_unknown',
        `a checkout beside it was not read: ${failure.detail}`,
        failure.hint ?? '',
      );
    },
  };
}
