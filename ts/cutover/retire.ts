// Ends the old supervisor and then its workers, and looks again after each, until there is nothing new.
import path from 'node:path';
import { followTree } from '../system/process-tree.js';
import { type Attempt, type Intent, keyOf, type Step } from './attempt.js';
import type { CutoverDeps } from './deps.js';
import { type Fleet, observeFleet, type SeenWorker } from './fleet.js';
import { isPreCutoverWorker, planCastleCutover } from './plan.js';
import { stopProcesses, withDescendants } from './stop.js';

const MOST_ROUNDS = 10;
// A file's mtime comes from a clock that lags ours by a tick.
const MTIME_LAG_MS = 20;

export interface Run {
  root: string;
  attempt: Attempt;
  deps: CutoverDeps;
  graceMs: number;
  /** Take on no process but those in the journal, and the children of a supervisor that is in it. */
  isRetry: boolean;
  signal: AbortSignal | undefined;
}

/** Gives the fleet as it was last seen. */
export async function retireFleet(run: Run): Promise<Fleet> {
  const { attempt, signal } = run;
  const tried = new Set<string>();
  for (let round = 1; ; round++) {
    signal?.throwIfAborted();
    const fleet = await lookAtFleet(run);
    await noteNewcomers(run, fleet);
    const open = (kind: Step['action']['kind']): Step[] =>
      attempt
        .stepsOf(kind)
        .filter((step) => !step.isDone && !tried.has(keyOf(step.action)) && !hasUnit(step, fleet));
    const [supervisors, workers] = [open('stop-supervisor'), open('quiesce-worker')];
    const next = supervisors.length > 0 ? supervisors : workers;
    if (next.length === 0) return fleet;

    const obstacle = whyNotGoOn(attempt, supervisors, round);
    if (obstacle) {
      for (const { action } of [...supervisors, ...workers]) await attempt.settle(action, obstacle);
      return fleet;
    }
    for (const { action } of next) tried.add(keyOf(action));
    await Promise.all(next.map((step) => stopStep(run, step, fleet)));
  }
}

/** A worker in the journal may have been given a unit since, by a run that reached ROOT by another path. */
export function hasUnit({ action }: Step, { workers }: Fleet): boolean {
  return (
    action.kind === 'quiesce-worker' &&
    workers.some((worker) => worker.workerId === path.basename(action.path) && !isPreCutoverWorker(worker))
  );
}

async function lookAtFleet({ root, attempt, deps }: Run): Promise<Fleet> {
  const fleet = await observeFleet(root, deps);
  await attempt.spare(fleet.workers);
  for (const worker of fleet.workers) worker.unit = attempt.units.get(worker.workerId);
  return fleet;
}

function whyNotGoOn(attempt: Attempt, untriedSupervisors: Step[], round: number): string | null {
  if (round > MOST_ROUNDS) return 'something keeps starting new ones';
  const hasSurvivor =
    untriedSupervisors.length === 0 && attempt.stepsOf('stop-supervisor').some(({ isDone }) => !isDone);
  return hasSurvivor ? 'left running, since the supervisor would replace it' : null;
}

// Workers are noted before the supervisor is stopped, since it may take them down with it.
async function noteNewcomers({ attempt, isRetry }: Run, fleet: Fleet): Promise<void> {
  let { supervisor, workers } = fleet;
  if (isRetry) {
    const survivors = attempt.stepsOf('stop-supervisor').filter(({ isDone }) => !isDone);
    const offspring = await followTree(survivors.flatMap(({ processes }) => processes))();
    [supervisor, workers] = [
      null,
      workers.filter((worker) => offspring.some(({ pid }) => pid === worker.pid)),
    ];
  }
  const intents = intentsFor({ supervisor, workers }).filter(
    ({ action }) => !attempt.steps.has(keyOf(action)),
  );
  await attempt.intend(await Promise.all(intents.map((intent) => withDescendants(intent, fleet))));
}

async function stopStep(run: Run, step: Step, fleet: Fleet): Promise<void> {
  const { attempt, deps, graceMs } = run;
  const intent = await withDescendants(step, fleet);
  // The list has grown by each member that is alive. With no identity, only the caller knows.
  const isRunning = intent.processes.length > step.processes.length || step.processes.length === 0;
  if (isRunning) await attempt.intend([intent]);
  const { failure, survivors } = await stopProcesses(intent, { fleet, deps, graceMs });
  if (survivors.length > 0) await attempt.intend([{ action: step.action, processes: survivors }]);
  if (step.action.kind === 'stop-supervisor') {
    await noteWorkersCaughtAtBirth(run, step, isRunning ? fleet.workers : []);
  }
  await attempt.settle(step.action, failure);
}

// A worker that the supervisor started while we were stopping it ended with it, and its ticket counts too.
async function noteWorkersCaughtAtBirth(run: Run, { action }: Step, before: SeenWorker[]): Promise<void> {
  const { attempt } = run;
  const sinceMs = (attempt.steps.get(keyOf(action))?.intendedAtMs ?? Infinity) - MTIME_LAG_MS;
  const wasCaught = ({ live, pid, pidWrittenAtMs }: SeenWorker): boolean =>
    !live && (pidWrittenAtMs ?? 0) >= sinceMs && !before.some((earlier) => earlier.pid === pid);
  const workers = (await lookAtFleet(run)).workers
    .filter(wasCaught)
    .map((worker) => ({ ...worker, live: true }));
  for (const intent of intentsFor({ supervisor: null, workers })) {
    if (attempt.steps.has(keyOf(intent.action))) continue;
    await attempt.intend([intent]);
    await attempt.settle(intent.action, null);
  }
}

function intentsFor(fleet: Fleet): Intent[] {
  const seen = [fleet.supervisor, ...fleet.workers].map((each) => each?.process);
  return planCastleCutover({ ...fleet, worktrees: [] }).actions.map((action) => {
    const root = seen.find((each) => 'pid' in action && each?.pid === action.pid);
    return { action, processes: root ? [root] : [] };
  });
}
