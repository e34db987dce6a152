import { checkReady, Halt, halt, type Run } from './checks.js';
import { clearJournal, readJournal, writeJournal } from './journal.js';
import { observe } from './observe.js';
import { STEPS } from './phases.js';
import { failure, type HandoffResult } from './results.js';
import { type Clock, isSameTarget, type Journal, SCHEMA_VERSION, timeOf, toJournal } from './values.js';

const MOST_REBINDS = 6;

export interface DriveOptions {
  journalFile: string;
  now: Clock | undefined;
  createHandoffId: () => string;
  forceRestart: boolean;
}

/** Takes the journal, or the lack of one, to `verified`. The caller holds the lock. */
export async function drive(run: Run, options: DriveOptions): Promise<HandoffResult> {
  const { journalFile, now, createHandoffId, forceRestart } = options;
  const read = readJournal({ journalFile });
  if (!read.ok) return read;
  let journal = toJournal(read.journal);
  if (journal && !isSameTarget(journal.target, run.target)) {
    return { ...failure('JOURNAL_IDENTITY_MISMATCH'), phase: journal.phase, detail: null };
  }

  try {
    // An earlier run verified it, but the service may have died since.
    if (journal?.phase === 'verified') {
      await checkReady(run, journal.handoff_id, journal.runtime_id);
      if (!run.ready) {
        const cleared = clearJournal({ journalFile, handoffId: journal.handoff_id });
        if (!cleared.ok) return cleared;
        journal = null;
      }
    }

    if (!journal) {
      const plan = await observe(run, forceRestart);
      if (!plan) return { ok: true, state: 'VERIFIED', idempotent: true, ...run.ready };
      const names = {
        schema_version: SCHEMA_VERSION,
        handoff_id: createHandoffId(),
        lease: run.createLease(),
      };
      const first = toJournal({ ...names, ...plan, target: run.target, updated_at: timeOf(now) });
      if (!first) throw halt('PLAN_INVALID');
      const written = writeJournal({ journalFile, journal: first });
      if (!written.ok) return written;
      journal = written.journal;
    }

    for (let rebinds = 0; journal.phase !== 'verified';) {
      const change = await STEPS[journal.phase](run, journal);
      if (change.phase === 'planned' && ++rebinds > MOST_REBINDS) throw halt('TRANSITION_LIMIT');
      const next: Journal = { ...journal, ...change, updated_at: timeOf(now) };
      const written = writeJournal({ journalFile, journal: next });
      if (!written.ok) return written;
      journal = written.journal;
    }
  } catch (error) {
    if (!(error instanceof Halt)) throw error;
    return { phase: journal?.phase ?? 'observe', ...error.failure };
  }

  const { handoff_id, old } = journal;
  const cleared = clearJournal({ journalFile, handoffId: handoff_id });
  if (!cleared.ok) return cleared;
  const resumed = read.state === 'present';
  return { ok: true, state: 'VERIFIED', handoff_id, resumed, ...(!old && { fresh: true }), ...run.ready };
}
