// The second pass and the action, and the contract's name for each way in which they can end.
import type { Attempt } from '../../engine/actions/attempt.js';
import { summaryOf } from '../../engine/evidence/tree.js';
import { allOf, type Gate } from '../../engine/gate.js';
import type { Pass, PassOptions } from '../../engine/pass.js';
import type { Policy } from '../../engine/policy.js';
import { allow, type Reason, reasonFromError, refuse, type Verdict } from '../../engine/verdict.js';
import { freeBytes } from '../../system/disk.js';
import { CoppiceError, errorCode, errorMessage } from '../../system/errors.js';
import { exists } from '../../system/paths.js';
import { Tree } from '../../system/tree.js';
import { branchRemains, clearAndRemove, STRICT_RULES } from '../action.js';
import { cheapGates, costlyGates } from '../gates/index.js';
import { boundaryOf, isStill, recursiveBoundary } from '../gates/recursive-boundary.js';
import { HELD } from '../removals.js';
import { toWireTask } from '../sources/source.js';
import { type Candidate, taskOf } from '../target.js';
import { type Before, measureAnomaly } from './measure.js';
import type { Receipt } from './receipt.js';
import { orRefuse, Refused, requireCleared } from './refusal.js';
import type { Sink } from './sink.js';
import { sourceSha256, statusSha256 } from './source-state.js';

// From the engine's codes, and ours, to the contract's. Any other is `action_failed`.
const NAMES: Record<string, string> = {
  changed_since_check: 'action_isolation_changed',
  boundary_changed: 'action_isolation_changed',
  marker_failed: 'action_marker_failed',
  isolation_restore_failed: 'isolation_restore_failed',
  still_there: 'action_residual',
  isolation_residue: 'action_isolation_residual',
  status_unavailable: 'post_action_git_status_unavailable',
  source_changed: 'post_action_source_or_status_changed',
  protected_path_changed: 'post_action_candidate_or_protected_changed',
  receipt_failed: 'receipt_generation_failed',
};

interface Progress {
  before?: Before;
  /** For a cache: digests of its worktree's status and sources. */
  sources?: string;
  /** Deletion has begun, or git has been told to remove. */
  isPastReturn: boolean;
}

export async function act(
  target: Candidate,
  passOptions: PassOptions,
  boundary: string,
  sink: Sink,
): Promise<{ receipt: Receipt; causes: Reason[] }> {
  const progress: Progress = { isPastReturn: false };
  const policy = managedPolicy(target, passOptions, boundary, sink, progress);
  const { judgements, acted } = await clearAndRemove(policy, target).catch((error: unknown) => {
    // A hold that came after gate 6 is still that gate's refusal.
    const reason = { [HELD]: 'pre_action_gate:protected-task', lock_busy: 'action_failed' }[
      errorCode(error) ?? ''
    ];
    throw reason ? new Refused(reason, [reasonFromError(error)]) : error;
  });
  for (const judgement of judgements) requireCleared(judgement, 'pre_action_gate');
  if (!acted || !progress.before) {
    throw new Error('The gates cleared a candidate, but nothing was attempted.');
  }
  return describe(target, acted, progress.before, progress);
}

function managedPolicy(
  target: Candidate,
  passOptions: PassOptions,
  boundary: string,
  sink: Sink,
  progress: Progress,
): Policy<Candidate> {
  const asFirstSeen: Gate<Candidate> = {
    id: 'as-first-seen',
    async check(_target, pass) {
      if ((await boundaryOf(pass, target)) === boundary) return allow();
      return refuse('boundary_changed', 'it changed between the two passes', 'Find what writes to it.');
    },
  };
  const gates = [...cheapGates(target), ...costlyGates(target)].map((gate) => [
    gate === recursiveBoundary ? allOf(gate.id, gate, asFirstSeen) : gate,
  ]);
  const markPastReturn = async (): Promise<void> => {
    sink.keep('action-started.json', { path: target.path });
    await sink
      .flush()
      .catch((error: unknown) => Promise.reject(new CoppiceError('marker_failed', errorMessage(error))));
    progress.isPastReturn = true;
  };
  return {
    passOptions,
    gates: () => gates,
    recorder: {
      async intent(intent, pass) {
        progress.before = await orRefuse('pre_action_measurement_failed', measure(target, pass));
        if (target.kind === 'tree') {
          const status = await orRefuse('cache_status_unavailable', statusSha256(target.checkout));
          progress.sources =
            status + (await orRefuse('cache_source_digest_unavailable', sourceSha256(target.checkout)));
        }
        const { answer, reasons } = await orRefuse(
          'action_boundary_changed',
          isStill(boundary, target, pass),
        );
        if (answer !== 'pass') throw new Refused('action_boundary_changed', reasons);
        sink.keep('task.json', toWireTask(await taskOf(pass, target)));
        sink.keep('tree-boundary.json', JSON.parse(boundary));
        await sink.declareEligible(progress.before);
        await target.source.removals?.intent(intent, pass);
      },
      deleting: markPastReturn,
      removing: markPastReturn,
      outcome: async (intent, outcome) => target.source.removals?.outcome(intent, outcome),
    },
    action: {
      ...STRICT_RULES,
      // The contract's scans are those of its two passes. What is left to confirm is the tree that was moved.
      confirmUnused: async ({ trees: [tree] }) => (tree ? isIntactAt(tree) : allow()),
      async afterwards(intent) {
        if (await exists(target.path)) {
          return refuse('protected_path_changed', `${target.path} is back`, 'Find what makes it.');
        }
        return target.kind === 'tree' ? sourcesRemain(target, progress) : branchRemains(target, intent);
      },
    },
  };
}

async function measure(target: Candidate, pass: Pass): Promise<Before> {
  const { apparent, allocated } = (await summaryOf(pass, target)).bytesByName;
  const free = await freeBytes(target.checkout.repository.path);
  return { apparent_bytes_before: apparent, allocated_bytes_before: allocated, filesystem_free_before: free };
}

async function isIntactAt(tree: Attempt['intent']['trees'][number]): Promise<Verdict> {
  const { fingerprint, obstacles } = await Tree.with(tree.isolatedPath, (moved) => moved.summarize());
  if (fingerprint === tree.fingerprint && obstacles.length === 0) return allow();
  return refuse('boundary_changed', `${tree.path} changed as it was moved`, 'Find what writes to it.');
}

async function sourcesRemain({ checkout }: Candidate, { sources }: Progress): Promise<Verdict> {
  const hint = `See \`git status\` in ${checkout.path}.`;
  try {
    if ((await statusSha256(checkout)) + (await sourceSha256(checkout)) === sources) return allow();
    return refuse('source_changed', 'a source file, the index or the status changed', hint);
  } catch (error) {
    return refuse('status_unavailable', errorMessage(error), hint);
  }
}

async function describe(
  target: Candidate,
  { intent, outcome }: Attempt,
  before: Before,
  progress: Progress,
): ReturnType<typeof act> {
  const primary = target.checkout.repository.path;
  const isCache = target.kind === 'tree';
  let causes = outcome.reasons;
  if (outcome.result === 'removed') {
    try {
      const free = await freeBytes(primary);
      const after = { apparent_bytes_after: 0, allocated_bytes_after: 0, filesystem_free_after: free };
      const delta = { filesystem_free_delta: free - before.filesystem_free_before };
      const decision = isCache ? 'removed_cache' : 'removed_worktree';
      return { receipt: { decision, path: target.path, ...before, ...after, ...delta }, causes };
    } catch (error) {
      causes = [reasonFromError(error, 'receipt_failed')];
    }
  } else if (outcome.result === 'refused' && causes[0]?.code !== 'git_refused') {
    const name = NAMES[causes[0]?.code ?? ''] ?? 'action_failed';
    if (!isCache) {
      throw new Refused(name === 'action_isolation_changed' ? 'action_boundary_changed' : name, causes);
    }
    // A cache was moved and put back, which is a refusal only if all is proved to be as it was.
    const restored = await sourcesRemain(target, progress);
    if (restored.answer === 'pass') throw new Refused(name, causes);
    causes = [...restored.reasons, ...causes];
  }
  const receipt: Receipt = {
    decision: isCache && !progress.isPastReturn ? 'isolation_anomaly' : 'removed_with_anomaly',
    anomaly: NAMES[causes[0]?.code ?? ''] ?? 'action_failed',
    ...(await measureAnomaly(target.path, intent, before, primary)),
  };
  return { receipt, causes };
}
