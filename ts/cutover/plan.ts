import { CUTOVER_REASONS } from './contract.js';

export interface CutoverWorker {
  workerId: string;
  issue?: number | null | undefined;
  pid?: number | null | undefined;
  live: boolean;
  workspace: string;
  unit?: string | null | undefined;
}

export interface CutoverWorktree {
  path: string;
  present: boolean;
  /** Why it stays although it is not present. */
  keptBecause?: 'worktreeLocked' | 'worktreeOffline' | 'worktreesUnknown' | undefined;
}

export interface CutoverObservation {
  supervisor: { pid: number; live: boolean } | null;
  workers: readonly CutoverWorker[];
  worktrees: readonly CutoverWorktree[];
}

export type CutoverAction = { subject: string; reason: string } & (
  | { kind: 'stop-supervisor'; pid: number }
  | { kind: 'quiesce-worker'; pid: number; issue?: number | null | undefined; path: string }
  | { kind: 'prune-worktree'; path: string }
);

export interface CutoverPlan {
  actions: CutoverAction[];
  kept: { subject: string; reason: string }[];
}

export function planCastleCutover({ supervisor, workers, worktrees }: CutoverObservation): CutoverPlan {
  const { actions, kept }: CutoverPlan = { actions: [], kept: [] };
  if (supervisor?.live) {
    const { pid } = supervisor;
    actions.push({
      kind: 'stop-supervisor',
      subject: `supervisor pid ${pid}`,
      reason: CUTOVER_REASONS.supervisorStopped,
      pid,
    });
  }
  for (const worker of workers) {
    const { pid, issue, workspace } = worker;
    const subject = workerSubject(worker);
    if (!isPreCutoverWorker(worker)) kept.push({ subject, reason: CUTOVER_REASONS.workerDaemonBorn });
    else if (!worker.live || !pid) kept.push({ subject, reason: CUTOVER_REASONS.workerDead });
    else {
      actions.push({
        kind: 'quiesce-worker',
        subject,
        reason: CUTOVER_REASONS.workerQuiesced,
        pid,
        issue,
        path: workspace,
      });
      kept.push({ subject: `${subject} workspace`, reason: CUTOVER_REASONS.workerDead });
    }
  }
  for (const { path, present, keptBecause } of worktrees) {
    if (present || keptBecause) {
      kept.push({ subject: path, reason: CUTOVER_REASONS[keptBecause ?? 'worktreeKept'] });
    } else {
      actions.push({ kind: 'prune-worktree', subject: path, reason: CUTOVER_REASONS.worktreePruned, path });
    }
  }
  return { actions, kept };
}

export function isPreCutoverWorker({ unit }: Pick<CutoverWorker, 'unit'>): boolean {
  return !unit?.trim();
}

export function workerSubject({ workerId, issue }: CutoverWorker): string {
  return typeof issue === 'number' ? `${workerId} (#${issue})` : workerId;
}

export function summarizeCastleCutover({ actions, kept }: CutoverPlan): string {
  const count = (kind: CutoverAction['kind']): number =>
    actions.filter((action) => action.kind === kind).length;
  return summaryLine(count('stop-supervisor'), count('quiesce-worker'), count('prune-worktree'), kept.length);
}

export function summaryLine(stopped: number, quiesced: number, pruned: number, kept: number): string {
  return (
    `castle cutover: ${stopped} supervisor stopped, ${quiesced} worker(s) quiesced, ` +
    `${pruned} worktree registration(s) pruned, ${kept} artifact(s) left in place`
  );
}
