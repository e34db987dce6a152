// What the two actions share: record, act, check, record.
import { lstat } from 'node:fs/promises';
import { CoppiceError, errorMessage, EXIT, unlessMissing } from '../../system/errors.js';
import { toBytes } from '../../system/path-bytes.js';
import { identityOf } from '../../system/paths.js';
import { Tree } from '../../system/tree.js';
import type { Clearance } from '../clearance.js';
import { requireTrustedDeleter } from '../deleter-self-test.js';
import type { Pass } from '../pass.js';
import type { Intent, Outcome, Residue } from '../policy.js';
import type { Target } from '../target.js';
import { type Reason, reasonFromError, type Verdict } from '../verdict.js';

export interface Attempt {
  intent: Intent;
  outcome: Outcome;
}

/** Stops an action that has left nothing half done. Any other error from a step is an anomaly. */
export class Refusal extends Error {
  readonly reasons: Reason[];

  constructor(reasons: Reason[]) {
    super(reasons[0]?.detail);
    this.reasons = reasons;
  }
}

/** Runs a step that changes nothing of the user's, so that whatever goes wrong in it is only a refusal. */
export async function insist(step: () => Promise<Verdict | void> | undefined): Promise<void> {
  let verdict: Verdict | void;
  try {
    verdict = await step();
  } catch (error) {
    const wasInterrupted = error instanceof Error && error.name === 'AbortError';
    const interrupted = {
      code: 'interrupted',
      detail: 'the run was interrupted',
      hint: 'Run the command again.',
    };
    throw new Refusal([wasInterrupted ? interrupted : reasonFromError(error, 'step_failed')]);
  }
  if (verdict && verdict.answer !== 'pass') throw new Refusal(verdict.reasons);
}

/** `act` adds to `removed` each path that it has removed whole. */
export async function carryOut<T extends Target>(
  { policy, targets }: Clearance<T>,
  pass: Pass,
  intent: Intent,
  act: (removed: string[]) => Promise<void>,
): Promise<Attempt> {
  await requireTrustedDeleter();
  const protectedPaths = [...new Set(targets.flatMap((target) => policy.action.protectedPaths(target)))];
  const before = await Promise.all(protectedPaths.map(standingOf));
  pass.options.signal?.throwIfAborted();
  await policy.recorder.intent(intent, pass);

  const outcome: Outcome = { result: 'removed', removed: [], reasons: [], residue: [] };
  try {
    await act(outcome.removed);
    const after = await Promise.all(protectedPaths.map(standingOf));
    const changed = protectedPaths.find((_, index) => after[index] !== before[index]);
    if (changed) throw new CoppiceError('protected_path_changed', `${changed} changed during the removal`);
    const verdict = await policy.action.afterwards?.(intent);
    if (verdict && verdict.answer !== 'pass') {
      Object.assign(outcome, { result: 'anomaly', reasons: verdict.reasons });
    }
  } catch (error) {
    outcome.result = error instanceof Refusal ? 'refused' : 'anomaly';
    outcome.reasons = error instanceof Refusal ? error.reasons : [reasonFromError(error, 'removal_failed')];
  }
  if (outcome.result === 'anomaly') outcome.residue = await measureResidue(intent);

  await policy.recorder.outcome(intent, outcome).catch((cause: unknown) => {
    const message = `Cannot record what happened in ${intent.container}: ${errorMessage(cause)}`;
    throw new CoppiceError('outcome_unrecorded', message, {
      hint: 'Mend the cause, then run `coppice recover`, or after a managed cleanup `coppice managed resolve`.',
      exitCode: EXIT.needsAttention,
      cause,
    });
  });
  return { intent, outcome };
}

async function standingOf(path: string): Promise<string | null> {
  const stats = await unlessMissing(lstat(toBytes(path), { bigint: true }));
  return stats && [stats.dev, stats.ino, stats.mode, stats.uid].join();
}

async function measureResidue({ trees, worktree, isolationFolder }: Intent): Promise<Residue[]> {
  const residue: Residue[] = [];
  for (const path of worktree ? [worktree.path] : [...trees.map((tree) => tree.path), isolationFolder]) {
    const exists = await identityOf(path).then(Boolean, () => null);
    const summary = exists ? await Tree.with(path, (tree) => tree.summarize()).catch(() => null) : null;
    residue.push({ path, exists, bytes: summary?.bytes ?? null });
  }
  return residue;
}
