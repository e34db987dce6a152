import type { Gate } from '../../engine/gate.js';
import type { CheckoutTarget } from '../../engine/target.js';
import { allow, doNotKnow, refuse } from '../../engine/verdict.js';
import type { PointerIndex } from '../pointer-index.js';

export function notPointedAt(pointers: PointerIndex): Gate<CheckoutTarget> {
  return {
    id: 'not-pointed-at',
    async check({ checkout }) {
      const pointer = pointers.into(checkout);
      if (pointer) {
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
