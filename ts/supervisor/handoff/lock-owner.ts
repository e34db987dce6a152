import path from 'node:path';
import * as v from 'valibot';
import { publishSync, readPublished } from '../../durable/publish-sync.js';
import { identifyProcess } from '../../system/process-identity.js';
import { ID_LENGTH, isText, SCHEMA_VERSION } from './values.js';

// Start times and the owner's clock can disagree a little.
const CLOCK_SLACK_MS = 2000;

const OwnerSchema = v.object({
  token: v.optional(v.unknown()),
  pid: v.fallback(v.number(), 0),
  acquired_at: v.fallback(v.number(), Infinity),
  /** Ours. A writer of the four-key form knows nothing of the kernel lock. */
  kernel_lock: v.fallback(v.boolean(), false),
});

type Owner = v.InferOutput<typeof OwnerSchema>;

export function writeOwner(lockFolder: string, token: string, acquiredAt: number): void {
  const owner = { schema_version: SCHEMA_VERSION, token, pid: process.pid, acquired_at: acquiredAt };
  publishSync(path.join(lockFolder, 'owner.json'), `${JSON.stringify({ ...owner, kernel_lock: true })}\n`);
}

/** Null for a record that is missing or blank, as only a power cut leaves it. Throws if it is unreadable. */
export function readOwner(lockFolder: string): Owner | null {
  const text = readPublished(path.join(lockFolder, 'owner.json'))?.replaceAll('\0', '').trim();
  return text ? v.parse(OwnerSchema, JSON.parse(text)) : null;
}

/** Only for a caller that holds the kernel lock. */
export function isAbandoned(owner: Owner | null): boolean {
  if (owner === null || owner.kernel_lock) return true;
  if (!isText(owner.token, ID_LENGTH)) return false;
  try {
    const holder = identifyProcess(owner.pid);
    return holder === null || holder.startedAtMs > owner.acquired_at + CLOCK_SLACK_MS;
  } catch {
    return false;
  }
}
