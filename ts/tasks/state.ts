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

/** What the records add up to. Each map is in the order of recording. */
export interface LedgerState {
  tasks: Map<string, Task>;
  /** Those in force: neither released nor expired. */
  holds: Map<string, Hold>;
  teamOfAgent: Map<string, string>;
}

export function replay(records: readonly LedgerRecord[], nowMs = Date.now()): LedgerState {
  const state: LedgerState = { tasks: new Map(), holds: new Map(), teamOfAgent: new Map() };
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

function apply({ tasks, holds, teamOfAgent }: LedgerState, record: LedgerRecord): void {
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
      teamOfAgent.set(record.agent, record.team);
      break;
  }
}
