import { randomUUID } from 'node:crypto';
import { drive } from './drive.js';
import { type HandoffHooks, hookCaller, type Reply } from './hooks.js';
import { type JournalLocation, locateJournal } from './journal.js';
import { acquireHandoffLock, type HandoffLock, holdsLock, releaseHandoffLock } from './lock.js';
import { failure, type HandoffResult } from './results.js';
import { type Clock, type Target, toTarget } from './values.js';

export interface HandoffOptions extends JournalLocation {
  target: Target;
  hooks?: HandoffHooks;
  now?: Clock;
  createHandoffId?: () => string;
  createLease?: () => string;
  /** The handoff takes it over, and releases it however it ends. */
  preAcquiredLock?: HandoffLock | null;
  forceRestart?: boolean;
  port?: number;
  executionPlane?: string;
  /** How long any one hook may take. */
  hookTimeoutMs?: number;
}

/** Replaces the running watcher with the target, or resumes doing so. */
export async function runHandoff(options: HandoffOptions): Promise<HandoffResult> {
  try {
    return await lockAndDrive({ ...options });
  } finally {
    if (options?.preAcquiredLock) releaseHandoffLock(options.preAcquiredLock);
  }
}

async function lockAndDrive(options: HandoffOptions): Promise<HandoffResult> {
  const { appRoot, now, preAcquiredLock, createHandoffId = randomUUID, createLease = randomUUID } = options;
  const { forceRestart = false, port = 3210, executionPlane = 'hub-3210', hookTimeoutMs = 300_000 } = options;
  const [target, journalFile, hooks] = [
    toTarget(options.target),
    locateJournal(options),
    options.hooks ?? {},
  ];
  if (!target) return failure('TARGET_INVALID');
  if (journalFile === null) return failure('JOURNAL_PATH_INVALID');

  const call = hookCaller(hooks, hookTimeoutMs);
  const run = {
    call,
    target,
    port,
    executionPlane,
    createLease,
    oldIsProved: false,
    relaunches: 0,
    ready: null,
  };
  const proceed = (): Promise<HandoffResult> =>
    drive(run, { journalFile, now, createHandoffId, forceRestart });
  if (preAcquiredLock) {
    if (holdsLock(preAcquiredLock, journalFile)) return proceed();
    return failure('LOCK_FAILED', "preAcquiredLock is not this journal's lock.");
  }

  const lock: Reply = hooks.acquireLock
    ? await call('acquireLock', { appRoot, journalFile })
    : { ...acquireHandoffLock({ journalFile, now }) };
  if (lock.ok !== true) return failure(lock.code === 'LOCK_HELD' ? 'BUSY' : 'LOCK_FAILED', lock.error);
  try {
    return await proceed();
  } finally {
    if (hooks.releaseLock) await call('releaseLock', { appRoot, journalFile, lock });
    // A lock that we took ourselves must not depend on the caller's hook.
    if (!hooks.releaseLock || !hooks.acquireLock) releaseHandoffLock(lock);
  }
}
