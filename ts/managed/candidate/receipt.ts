// The one line that `managed candidate` prints. Its shape is closed.
import * as v from 'valibot';

const size = v.pipe(v.number(), v.integer(), v.minValue(0));
const problem = v.nullable(v.string());

const MEASURED = {
  path: v.string(),
  apparent_bytes_before: size,
  allocated_bytes_before: size,
  apparent_bytes_after: size,
  allocated_bytes_after: size,
  filesystem_free_before: size,
  filesystem_free_after: size,
  filesystem_free_delta: v.number(),
};

const Location = v.strictObject({
  path: v.nullable(v.string()),
  exists: v.nullable(v.boolean()),
  identity: v.nullable(v.array(v.number())),
  apparent_bytes: v.nullable(size),
  allocated_bytes: v.nullable(size),
  measurement_error: problem,
});
export type Location = v.InferOutput<typeof Location>;

export const Receipt = v.variant('decision', [
  v.strictObject({ decision: v.picklist(['refused', 'report_only', 'inventory_only']), reason: v.string() }),
  v.strictObject({ decision: v.picklist(['removed_cache', 'removed_worktree']), ...MEASURED }),
  v.strictObject({
    decision: v.picklist(['removed_with_anomaly', 'isolation_anomaly']),
    ...MEASURED,
    apparent_bytes_after: v.nullable(size),
    allocated_bytes_after: v.nullable(size),
    filesystem_free_after: v.nullable(size),
    filesystem_free_delta: v.nullable(v.number()),
    anomaly: v.string(),
    measurement_error: problem,
    residual_locations: v.strictObject({
      original: Location,
      isolated_candidate: Location,
      isolation_directory_residue: Location,
    }),
  }),
]);
export type Receipt = v.InferOutput<typeof Receipt>;
export type Refusal = Extract<Receipt, { reason: string }>;

export function exitCodeOf(receipt: Receipt): 0 | 2 | 3 {
  if ('reason' in receipt) return 2;
  return 'anomaly' in receipt ? 3 : 0;
}
