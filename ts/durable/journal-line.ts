// One line of a journal: `{"version":1,"seq":N,"record":…,"crc":"xxxxxxxx"}`.
// The checksum is the CRC-32 of the bytes before `,"crc"`.
import { crc32 } from 'node:zlib';

export const JOURNAL_VERSION = 1;

const TRAILER_LENGTH = trailer('').length;

export interface JournalLine {
  version: unknown;
  seq: unknown;
  record: unknown;
}

export function encodeLine(seq: number, record: unknown): Buffer {
  const body = JSON.stringify({ version: JOURNAL_VERSION, seq, record }).slice(0, -1);
  return Buffer.from(`${body}${trailer(body)}\n`);
}

/** Takes a line without its newline. Null if it is not one that we wrote whole. */
export function decodeLine(line: Buffer): JournalLine | null {
  const bodyLength = line.length - TRAILER_LENGTH;
  if (bodyLength <= 0 || line.toString('latin1', bodyLength) !== trailer(line.subarray(0, bodyLength))) {
    return null;
  }
  try {
    return JSON.parse(line.toString()) as JournalLine;
  } catch {
    return null;
  }
}

function trailer(body: Buffer | string): string {
  return `,"crc":"${crc32(body).toString(16).padStart(8, '0')}"}`;
}
