// The batch is another process, so how far it has got is read from its evidence.
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { exists } from '../../system/paths.js';
import type { Plan } from '../batch/context.js';
import { ATTEMPT_FILES, attemptFolder } from '../evidence/attempt.js';

const POLL_MS = 200;

export interface RunProgress {
  phase: 'before' | 'batch' | 'after';
  /** Rows of the manifest whose outcome is acknowledged, with those of earlier runs. */
  done: number;
  total: number;
}

export type InPhase = <T>(phase: RunProgress['phase'], work: () => Promise<T>) => Promise<T>;

/** Reports as each phase starts, and whenever the count changes in it. */
export function progressReporter(
  plan: Plan,
  onProgress: ((progress: RunProgress) => void) | undefined,
): InPhase {
  if (!onProgress) return (_phase, work) => work();
  return async (phase, work) => {
    let reported: number | undefined;
    const report = async (): Promise<void> => {
      try {
        const done = await countAcknowledged(plan);
        if (done !== reported) onProgress({ phase, done: (reported = done), total: plan.items.length });
      } catch {
        // Nothing that only watches a run may keep its evidence from being written.
      }
    };
    await report();
    const pending = work();
    const hasEnded = pending.then(
      () => true,
      () => true,
    );
    while (!(await Promise.race([hasEnded, sleep(POLL_MS, false, { ref: false })]))) await report();
    await report();
    return pending;
  };
}

async function countAcknowledged({ context, items }: Plan): Promise<number> {
  const acks = items.map((_item, index) =>
    exists(path.join(attemptFolder(context.evidence_root, index + 1), ATTEMPT_FILES.ack)),
  );
  return (await Promise.all(acks)).filter(Boolean).length;
}
