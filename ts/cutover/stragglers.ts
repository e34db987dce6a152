import { checkPathUse } from '../path-use/check.js';
import { describeHit } from '../path-use/describe.js';
import type { Step } from './attempt.js';
import type { Run } from './retire.js';

/** A process in a stopped worker's workspace may be a daemon that it left, or a person's shell. So we only name it. */
export async function noticeStragglers({ deps }: Run, steps: readonly Step[]): Promise<void> {
  if (!deps.notice) return;
  const workspaces = steps.flatMap(({ action, isDone }) =>
    isDone && action.kind === 'quiesce-worker' ? [action.path] : [],
  );
  const hits = (await checkPathUse(workspaces).catch(() => [])).flatMap((use) => use.hits);
  for (const hit of new Map(hits.map((each) => [each.pid, each])).values()) {
    if (hit.pid !== process.pid) {
      deps.notice(`castle cutover: left running, since it cannot be traced to a worker: ${describeHit(hit)}`);
    }
  }
}
