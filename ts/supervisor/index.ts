// `coppice/supervisor`. The names are those of dsh-crew's lifecycle module, whose callers can switch to it.
export type { HandoffHooks, Payloads as HandoffPayloads } from './handoff/hooks.js';
export {
  clearJournal as clearWindowsSupervisorHandoffJournal,
  type JournalLocation as HandoffJournalLocation,
  journalPath as windowsSupervisorHandoffJournalPath,
  type JournalRead as HandoffJournalRead,
  readJournal as readWindowsSupervisorHandoffJournal,
  writeJournal as writeWindowsSupervisorHandoffJournal,
} from './handoff/journal.js';
export {
  acquireHandoffLock as acquireWindowsSupervisorHandoffLock,
  type HandoffLock,
  type LockFailure as HandoffLockFailure,
  lockPath as windowsSupervisorHandoffLockPath,
  releaseHandoffLock as releaseWindowsSupervisorHandoffLock,
} from './handoff/lock.js';
export type { HandoffFailure, HandoffResult, HandoffSuccess } from './handoff/results.js';
export { type HandoffOptions, runHandoff as runWindowsSupervisorHandoff } from './handoff/run.js';
export {
  type Journal as HandoffJournal,
  type Phase as HandoffPhase,
  PHASES as WINDOWS_SUPERVISOR_HANDOFF_PHASES,
  SCHEMA_VERSION as WINDOWS_SUPERVISOR_HANDOFF_SCHEMA,
  type Target as HandoffTarget,
  type Watcher as HandoffWatcher,
} from './handoff/values.js';
