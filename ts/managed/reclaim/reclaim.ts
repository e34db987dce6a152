// What the sweeper and the root pass share: one target after another, within a budget, until an anomaly.
import { summaryOf } from '../../engine/evidence/tree.js';
import { type Gate, judge, type Judgement } from '../../engine/gate.js';
import { useVerdict } from '../../engine/gates/unused.js';
import { Pass, type PassOptions } from '../../engine/pass.js';
import type { Policy } from '../../engine/policy.js';
import { type Reason, reasonFromError } from '../../engine/verdict.js';
import { checkPathUse } from '../../path-use/check.js';
import { errorCode } from '../../system/errors.js';
import { branchRemains, clearAndRemove, STRICT_RULES } from '../action.js';
import { namingFullDisk } from '../full-disk.js';
import { removalRecorder } from '../removals.js';
import { SESSION_PROCESSES } from '../sources/scanner.js';
import type { Owned } from '../target.js';

export interface Reclaimed {
  path: string;
  kind: 'scratch' | 'worktree';
  taskId: string;
  decision: 'removable' | 'kept' | 'removed' | 'anomaly';
  reasons: Reason[];
  /** Null if it was not measured. */
  allocatedBytes: number | null;
}

export interface ReclaimOptions {
  /** A removal that has begun is finished, and the rest are kept as `interrupted`. */
  signal?: AbortSignal | undefined;
  /** Called for each folder, as soon as it is decided. */
  onResult?: ((result: Reclaimed) => void) | undefined;
}

export interface Round extends ReclaimOptions {
  gates(target: Owned): Gate<Owned>[];
  isDryRun: boolean;
  /** On the clock of `performance.now`. A deletion that has begun is finished. */
  endsAtMs: number;
  eachMs?: number;
  mostAttempts?: number;
}

type Verdict = Pick<Reclaimed, 'decision' | 'reasons' | 'allocatedBytes'>;

const OUT_OF_TIME = 'budget_spent';

function kept(code: string, detail: string): Verdict {
  return {
    decision: 'kept',
    reasons: [{ code, detail, hint: 'A later sweep will look at it.' }],
    allocatedBytes: null,
  };
}

function reclaimed({ path, kind, taskId }: Owned, verdict: Verdict): Reclaimed {
  return {
    path,
    kind: kind === 'tree' ? 'scratch' : 'worktree',
    taskId,
    ...verdict,
    reasons: verdict.reasons.map(namingFullDisk),
  };
}

/** Gives a result for every target, reached or not. */
export async function reclaimEach(targets: readonly Owned[], round: Round): Promise<Reclaimed[]> {
  const { endsAtMs, eachMs = Infinity, mostAttempts = Infinity, signal, onResult } = round;
  const results: Reclaimed[] = [];
  for (const target of targets) {
    const leftMs = Math.floor(Math.min(eachMs, endsAtMs - performance.now()));
    let verdict: Verdict;
    if (results.some(({ decision }) => decision === 'anomaly')) {
      verdict = kept('halted', 'an anomaly stopped the run');
    } else if (signal?.aborted) verdict = kept('interrupted', 'the run was interrupted');
    else if (leftMs <= 0) verdict = kept(OUT_OF_TIME, 'the run had no time left');
    else if (results.length >= mostAttempts) {
      verdict = kept(OUT_OF_TIME, `a run makes ${mostAttempts} attempts at most`);
    } else verdict = await within(leftMs, signal, (limit) => reclaim(target, round, limit));
    const result = reclaimed(target, verdict);
    results.push(result);
    onResult?.(result);
  }
  return results;
}

async function within(
  limitMs: number,
  outer: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<Verdict>,
): Promise<Verdict> {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  const timer = setTimeout(abort, limitMs);
  outer?.addEventListener('abort', abort);
  try {
    return await work(controller.signal);
  } catch (error) {
    const reasons = [reasonFromError(error)];
    if (errorCode(error) === 'outcome_unrecorded') {
      return { decision: 'anomaly', reasons, allocatedBytes: null };
    }
    if (outer?.aborted) return kept('interrupted', 'the run was interrupted');
    return controller.signal.aborted
      ? kept(OUT_OF_TIME, 'its checks ran out of time')
      : { decision: 'kept', reasons, allocatedBytes: null };
  } finally {
    clearTimeout(timer);
    outer?.removeEventListener('abort', abort);
  }
}

async function reclaim(target: Owned, round: Round, signal: AbortSignal): Promise<Verdict> {
  const policy = policyFor(target, round, signal);
  if (round.isDryRun) {
    return Pass.with(policy.passOptions, async (pass) => {
      const judgement = await judge(policy.gates(target), target, pass);
      if (!judgement.cleared) return refusal([judgement]);
      return {
        decision: 'removable',
        reasons: [],
        allocatedBytes: (await summaryOf(pass, target)).bytes.allocated,
      };
    });
  }
  const { judgements, acted } = await clearAndRemove(policy, target);
  if (!acted) return refusal(judgements);
  const { intent, outcome } = acted;
  const allocatedBytes = (intent.worktree ?? intent.trees[0])?.bytes.allocated ?? null;
  return {
    decision: outcome.result === 'refused' ? 'kept' : outcome.result,
    reasons: outcome.reasons,
    allocatedBytes,
  };
}

function refusal(judgements: Judgement<Owned>[]): Verdict {
  const failed = judgements.flatMap(({ verdicts }) => verdicts).filter(({ answer }) => answer !== 'pass');
  return { decision: 'kept', reasons: failed.flatMap(({ reasons }) => reasons), allocatedBytes: null };
}

function policyFor(target: Owned, round: Round, signal: AbortSignal): Policy<Owned> {
  const { extraCaches, managedMaxEntries } = target.settings;
  const checkUse: PassOptions['checkUse'] = async (folder) => ({
    ...(await checkPathUse(folder, { strict: true, acceptUnreadable: SESSION_PROCESSES, signal })),
    // With a process's name, the hint would offer to accept it, which nobody can do here.
    unreadable: [],
  });
  const nothing = (): Promise<void> => Promise.resolve();
  return {
    passOptions: { checkUse, extraCaches, maxEntries: managedMaxEntries, signal },
    gates: () => round.gates(target).map((gate) => [gate]),
    recorder: { ...removalRecorder(target.agent), deleting: nothing, removing: nothing },
    action: {
      ...STRICT_RULES,
      confirmUnused: async ({ trees: [tree] }) =>
        useVerdict(await checkUse(tree?.isolatedPath ?? target.path)),
      afterwards: (intent) => branchRemains(target, intent),
    },
  };
}
