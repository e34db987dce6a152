import type { Phase, Watcher } from './values.js';

export interface HandoffFailure {
  ok: false;
  code: string;
  error: string;
  phase?: Phase | 'observe' | 'absent';
  detail?: unknown;
  journal?: null;
}

export interface HandoffSuccess {
  ok: true;
  state: 'VERIFIED';
  /** The target was running already, and nothing was done. */
  idempotent?: true;
  handoff_id?: string;
  resumed?: boolean;
  fresh?: true;
  runtime_id?: string;
  watcher?: Watcher;
}

export type HandoffResult = HandoffSuccess | HandoffFailure;

const MESSAGES = {
  BUSY: 'Another handoff is under way.',
  HEARTBEAT_CONFLICT: 'The heartbeat fits neither the old version nor the target.',
  HEARTBEAT_UNAVAILABLE: 'The heartbeat cannot be read.',
  HOOK_FAILED: 'A hook failed.',
  HOOK_MISSING: 'A hook is missing.',
  JOURNAL_CLEAR_FAILED: 'The journal cannot be removed.',
  JOURNAL_IDENTITY_MISMATCH: 'The journal belongs to another handoff.',
  JOURNAL_MALFORMED: 'The journal is not valid.',
  JOURNAL_PATH_INVALID: 'Neither appRoot nor journalFile is a path.',
  JOURNAL_VERIFY_FAILED: 'The journal read back differently from how it was written.',
  JOURNAL_WRITE_FAILED: 'The journal cannot be written.',
  LOCK_FAILED: 'The lock cannot be taken.',
  MAINTENANCE_CONFLICT: 'Someone else has the service under maintenance.',
  MAINTENANCE_STATUS_FAILED: 'The state of maintenance cannot be read.',
  OLD_WATCHER_MALFORMED: 'The heartbeat does not identify the old watcher and its service.',
  OLD_WATCHER_MISMATCH: 'The old watcher cannot be proved to be the recorded one.',
  PLAN_INVALID: 'The handoff id or the lease is not valid.',
  PORT_NOT_FREE: 'The port is in use.',
  READY_VERIFY_FAILED: 'The new service did not become ready.',
  START_RECEIPT_MISMATCH: 'The new watcher did not confirm the start.',
  STOP_RECEIPT_MISMATCH: 'The old watcher did not confirm the stop.',
  TARGET_IDENTITY_MISMATCH: 'The running watcher cannot be proved to be the target.',
  TARGET_INVALID: 'The target needs two paths and their SHA-256 hashes.',
  TARGET_LAUNCH_FAILED: 'The new watcher did not start.',
  TRANSITION_LIMIT: 'The handoff was set back too many times.',
  WATCHER_CONFLICT: 'An unexpected watcher is running.',
  WATCHER_STOP_FAILED: 'The old watcher did not stop.',
} as const;

export type ShortCode = keyof typeof MESSAGES;

export function fullCode(code: ShortCode): string {
  return `SUPERVISOR_HANDOFF_${code}`;
}

export function failure(code: ShortCode, error?: unknown): HandoffFailure {
  const given = error instanceof Error ? error.message : error;
  return {
    ok: false,
    code: fullCode(code),
    error: typeof given === 'string' && given ? given : MESSAGES[code],
  };
}
