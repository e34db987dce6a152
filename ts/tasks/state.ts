import type { EndStatus, LedgerRecord, RecordOf } from './records.js';

/** `team` is its agent's team when it started. */
export interface Task extends Omit<RecordOf<'task_started'>, 'type' | 'atMs'> {
  status: 'running' | EndStatus;
  startedAtMs: number;
  endedAtMs: number | null;
  note: string | null;
}

export interface Hold extends Omit<RecordOf<'hold_added'>, 'type' | 'atMs'> {
  addedAtMs: number;
}

/** A managed removal that is under way, was cut off, or ended in an anomaly. */
export interface Removal extends Omit<RecordOf<'removal_started'>, 'type' | 'atMs'> {
  isAnomaly: boolean;
}

export interface Move extends Omit<RecordOf<'move_requested'>, 'type' | 'atMs'> {
  phase: RecordOf<'move_advanced'>['phase'];
  /** How many records it has. */
  revision: number;
}

/** What the records add up to. Each map is in the order of recording. */
export interface LedgerState {
  tasks: Map<string, Task>;
  /** Those in force: neither released nor expired. */
  holds: Map<string, Hold>;
  teamOfAgent: Map<string, string>;
  teams: Set<string>;
  /** The ids of the scheduled cleanup tasks. */
  triggered: Set<string>;
  passedRoots: Set<string>;
  removals: Map<string, Removal>;
  moves: Map<string, Move>;
}

export function replay(records: readonly LedgerRecord[], nowMs = Date.now()): LedgerState {
  const state: LedgerState = {
    tasks: new Map(),
    holds: new Map(),
    teamOfAgent: new Map(),
    teams: new Set(),
    triggered: new Set(),
    passedRoots: new Set(),
    removals: new Map(),
    moves: new Map(),
  };
  for (const record of records) apply(state, record);
  for (const { id, expiresAtMs } of state.holds.values()) {
    if (expiresAtMs !== null && expiresAtMs <= nowMs) state.holds.delete(id);
  }
  return state;
}

export function toTask({ type: _type, atMs, ...facts }: RecordOf<'task_started'>): Task {
  return { ...facts, status: 'running', startedAtMs: atMs, endedAtMs: null, note: null };
}

export function toHold({ type: _type, atMs, ...facts }: RecordOf<'hold_added'>): Hold {
  return { ...facts, addedAtMs: atMs };
}

function apply(state: LedgerState, record: LedgerRecord): void {
  const { tasks, holds, removals, moves } = state;
  switch (record.type) {
    case 'task_started':
      tasks.set(record.id, toTask(record));
      break;
    case 'task_ended': {
      const task = tasks.get(record.id);
      if (task) Object.assign(task, { status: record.status, endedAtMs: record.atMs, note: record.note });
      break;
    }
    case 'hold_added':
      holds.set(record.id, toHold(record));
      break;
    case 'hold_released':
      holds.delete(record.id);
      break;
    case 'agent_assigned':
      state.teamOfAgent.set(record.agent, record.team);
      break;
    case 'team_added':
      state.teams.add(record.team);
      break;
    case 'cleanup_triggered':
      state.triggered.add(record.id);
      break;
    case 'root_pass_started':
      state.passedRoots.add(record.id);
      break;
    case 'removal_started':
      removals.set(record.id, { ...factsOf(record), isAnomaly: false });
      break;
    case 'removal_ended': {
      const removal = removals.get(record.id);
      if (removal && record.result === 'anomaly') removal.isAnomaly = true;
      else removals.delete(record.id);
      break;
    }
    case 'move_requested':
      moves.set(record.id, { ...factsOf(record), phase: 'requested', revision: 1 });
      break;
    case 'move_advanced': {
      const move = moves.get(record.id);
      if (move) Object.assign(move, factsOf(record), { revision: move.revision + 1 });
      break;
    }
  }
}

function factsOf<R extends LedgerRecord>({
  type: _type,
  atMs: _atMs,
  ...facts
}: R): Omit<R, 'type' | 'atMs'> {
  return facts;
}
