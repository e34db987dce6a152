import type { Gate } from '../../engine/gate.js';
import { unused } from '../../engine/gates/unused.js';

/** The policy's `checkUse` has the task source run the scan. */
export const currentUseScan: Gate = { ...unused, id: 'current-use-scan' };
