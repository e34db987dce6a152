import path from 'node:path';
import { ensureFolderSync, publishSync, readPublished, unpublishSync } from '../../durable/publish-sync.js';
import { failure, type HandoffFailure } from './results.js';
import { isText, type Journal, toJournal } from './values.js';

export interface JournalLocation {
  appRoot?: string | undefined;
  /** Wins over `appRoot`. */
  journalFile?: string | undefined;
}

export type JournalRead =
  | { ok: true; state: 'absent'; journal: null }
  | { ok: true; state: 'present'; journal: Journal }
  | HandoffFailure;

export function journalPath(appRoot: string): string {
  if (!isText(appRoot)) throw new TypeError('appRoot must be a path.');
  return path.join(appRoot, 'supervisor', 'handoff.json');
}

export function locateJournal({ appRoot, journalFile }: JournalLocation): string | null {
  if (isText(journalFile)) return journalFile;
  return isText(appRoot) ? journalPath(appRoot) : null;
}

export function readJournal(location: JournalLocation = {}): JournalRead {
  const file = locateJournal(location);
  if (file === null) return { ...failure('JOURNAL_PATH_INVALID'), journal: null };
  try {
    const text = readPublished(file);
    if (text === null) return { ok: true, state: 'absent', journal: null };
    // PowerShell writes a byte order mark.
    const journal: unknown = JSON.parse(text.replace(/^\ufeff/, ''));
    if (toJournal(journal)) return { ok: true, state: 'present', journal: journal as Journal };
    return { ...failure('JOURNAL_MALFORMED'), journal: null };
  } catch (error) {
    return { ...failure('JOURNAL_MALFORMED', error), journal: null };
  }
}

export function writeJournal(
  options: JournalLocation & { journal?: Journal } = {},
): { ok: true; file: string; journal: Journal } | HandoffFailure {
  const [file, journal] = [locateJournal(options), toJournal(options.journal)];
  if (!journal) return failure('JOURNAL_MALFORMED');
  if (file === null) return failure('JOURNAL_WRITE_FAILED', failure('JOURNAL_PATH_INVALID').error);
  try {
    ensureFolderSync(path.dirname(file));
    publishSync(file, `${JSON.stringify(journal, null, 2)}\n`);
  } catch (error) {
    return failure('JOURNAL_WRITE_FAILED', error);
  }
  const stored = readJournal({ journalFile: file }).journal;
  const isStored = stored?.handoff_id === journal.handoff_id && stored.phase === journal.phase;
  return isStored ? { ok: true, file, journal } : failure('JOURNAL_VERIFY_FAILED');
}

export function clearJournal(
  options: JournalLocation & { handoffId?: string } = {},
): { ok: true; state: 'cleared' } | { ok: true; state: 'absent'; idempotent: true } | HandoffFailure {
  const read = readJournal(options);
  if (!read.ok) return read;
  if (read.state === 'absent') return { ok: true, state: 'absent', idempotent: true };
  const { handoff_id } = read.journal;
  if ((options.handoffId ?? handoff_id) !== handoff_id) return failure('JOURNAL_IDENTITY_MISMATCH');
  try {
    unpublishSync(locateJournal(options) as string);
    return { ok: true, state: 'cleared' };
  } catch (error) {
    return failure('JOURNAL_CLEAR_FAILED', error);
  }
}
