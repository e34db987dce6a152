import path from 'node:path';
import * as v from 'valibot';
import { CoppiceError, unlessMissing } from '../system/errors.js';
import { Appender } from './appender.js';
import { readToEnd, withFile } from './file-layer.js';
import { ensureFolder } from './folders.js';
import { decodeLine, encodeLine, JOURNAL_VERSION, type JournalLine } from './journal-line.js';
import { withLock } from './lock.js';

const NEWLINE = 0x0a;
const MAX_UNREAD_BYTES = 1024 ** 3;

/** Append-only records that any number of processes may share. Reading takes no lock and changes nothing. */
export class Journal<T> {
  readonly file: string;
  readonly #schema: v.GenericSchema<unknown, T>;
  readonly #appender: Appender;
  readonly #records: T[] = [];
  /** Where the last good record ends. Anything after it is a torn tail, which the next append cuts. */
  #goodBytes = 0;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(file: string, schema: v.GenericSchema<unknown, T>) {
    this.file = file;
    this.#schema = schema;
    this.#appender = new Appender(file);
  }

  /** Every record, oldest first. Only what is new since the last call is read from disk. */
  read(): Promise<readonly T[]> {
    return this.#inTurn(() => this.#catchUp());
  }

  append(...records: T[]): Promise<void> {
    return this.transact(() => records);
  }

  /** Appends what `decide` returns, with no other writer between its view of the records and the append. */
  async transact(decide: (records: readonly T[]) => readonly T[] | Promise<readonly T[]>): Promise<void> {
    await ensureFolder(path.dirname(this.file));
    await this.#inTurn(() =>
      withLock(`${this.file}.lock`, async () => {
        const added = await decide(await this.#catchUp());
        if (added.length === 0) return;
        const nextSeq = this.#records.length + 1;
        // A record that we could not read back would stop every later run.
        const lines = added.map((record, index) =>
          encodeLine(nextSeq + index, v.parse(this.#schema, record)),
        );
        await this.#appender.append(Buffer.concat(lines), this.#goodBytes);
      }),
    );
  }

  #inTurn<R>(work: () => Promise<R>): Promise<R> {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => {});
    return result;
  }

  async #catchUp(): Promise<readonly T[]> {
    const bytes = await unlessMissing(this.#readUnread());
    if (!bytes) return this.#records;
    let sawBadLine = false;
    for (let start = 0, end; (end = bytes.indexOf(NEWLINE, start)) !== -1; start = end + 1) {
      const line = decodeLine(bytes.subarray(start, end));
      if (!line) {
        sawBadLine = true;
        continue;
      }
      if (sawBadLine) throw this.#damaged('its checksum is wrong, and good records follow it');
      this.#records.push(this.#validate(line));
      this.#goodBytes += end + 1 - start;
    }
    return this.#records;
  }

  #readUnread(): Promise<Buffer> {
    return withFile(this.file, 'r', async (handle) => {
      const unreadBytes = (await handle.stat()).size - this.#goodBytes;
      if (unreadBytes < 0) throw this.#damaged('the file has become shorter');
      if (unreadBytes > MAX_UNREAD_BYTES) throw this.#damaged('the file is larger than the limit of 1 GiB');
      return readToEnd(handle, this.#goodBytes);
    });
  }

  #validate({ version, seq, record }: JournalLine): T {
    if (version !== JOURNAL_VERSION) {
      throw new CoppiceError('journal_too_new', `${this.file} was written by a newer coppice.`, {
        hint: 'Upgrade coppice.',
      });
    }
    if (seq !== this.#records.length + 1) throw this.#damaged('a record is missing or out of order');
    const parsed = v.safeParse(this.#schema, record);
    if (!parsed.success) throw this.#damaged(parsed.issues[0].message);
    return parsed.output;
  }

  #damaged(cause: string): CoppiceError {
    return new CoppiceError(
      'journal_corrupt',
      `Cannot use line ${this.#records.length + 1} of ${this.file}: ${cause}.`,
      {
        hint: 'Restore the file from a backup, or move it aside to start a new one.',
      },
    );
  }
}
