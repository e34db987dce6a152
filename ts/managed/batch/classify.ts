import * as v from 'valibot';
import { exitCodeOf, Receipt } from '../candidate/receipt.js';
import { ELIGIBILITY_INPUTS, type Eligible, type Terminal } from '../evidence/attempt.js';
import type { Item } from '../evidence/manifest.js';

/** Null only for a clean refusal or a proved removal. Nothing else lets the next candidate start. */
export function haltReason(item: Item, terminal: Terminal, eligible: Eligible | null): string | null {
  if (terminal.error !== null) return terminal.error;
  const parsed = v.safeParse(Receipt, terminal.receipt);
  if (!parsed.success || exitCodeOf(parsed.output) !== terminal.exit_code) {
    return terminal.exit_code === 3 ? 'exit_3_unclassified' : 'unclassifiable_outcome';
  }
  const receipt = parsed.output;
  if ('reason' in receipt) return null;
  if ('anomaly' in receipt) return receipt.decision;
  const isProved =
    receipt.decision === `removed_${item.kind}` &&
    receipt.path === item.candidate &&
    receipt.apparent_bytes_after + receipt.allocated_bytes_after === 0 &&
    ELIGIBILITY_INPUTS.every((name) => eligible?.native_inputs.some((input) => input.name === name));
  return isProved ? null : 'unclassifiable_outcome';
}
