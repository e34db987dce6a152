import { openContext } from './context.js';
import { discover } from './discovery/discover.js';
import { makePlan } from './plan.js';
import { toReport } from './report.js';
import type { ScanOptions, ScanReport } from './types.js';

/** What could go, what stays and why. Changes nothing. */
export async function scan(options: ScanOptions = {}): Promise<ScanReport> {
  const context = await openContext(options);
  return toReport(await makePlan(context, await discover(context, options.paths ?? [], true)));
}
