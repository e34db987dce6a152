import { readFile } from 'node:fs/promises';
import { unlessMissing } from '../system/errors.js';
import { fromBytes, toBytes } from '../system/path-bytes.js';

/** The text of a small file without its line ending, or null if it is missing. */
export async function readLine(file: string): Promise<string | null> {
  const bytes = await unlessMissing(readFile(toBytes(file)));
  return bytes && fromBytes(bytes).replace(/\r?\n$/, '');
}
