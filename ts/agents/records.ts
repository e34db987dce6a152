// Reads the JSON files that agents keep for themselves. It never throws, and changes nothing.
import { readFile, stat } from 'node:fs/promises';
import path from 'node:path';
import * as v from 'valibot';
import { withoutBom } from '../settings/text-file.js';
import { errorMessage, unlessMissing } from '../system/errors.js';
import { realPathSoFar } from '../system/paths.js';
import { namesIn } from '../system/small-file.js';
import type { Agent, RecordSource } from './agent.js';

const MOST_BYTES = 16 * 1024 ** 2;

export interface Unreadable {
  path: string;
  detail: string;
}

/** Each entry's folders become real paths. What cannot be read is added to `unreadable`. */
export async function readRecords<T extends { folders: string[] }>(
  agent: Agent,
  sources: readonly RecordSource<T>[] = [],
  unreadable: Unreadable[],
): Promise<(T & { file: string })[]> {
  const entries: (T & { file: string })[] = [];
  for (const source of sources) {
    const folder = source.folder();
    const names = await Promise.resolve(folder)
      .then(namesIn)
      .catch(noteIn(unreadable, agent, folder));
    for (const name of names.filter((each) => source.names.test(each))) {
      const file = path.join(folder, name, source.fileInside ?? '');
      for (const entry of await readRecord(source, file).catch(noteIn(unreadable, agent, file))) {
        entries.push({ ...entry, folders: await realFolders(entry.folders), file });
      }
    }
  }
  return entries;
}

export function noteIn(unreadable: Unreadable[], { title }: Agent, place: string): (error: unknown) => [] {
  return (error) => {
    const detail = `${title}'s record of its sessions cannot be read: ${causeOf(error)}`;
    unreadable.push({ path: place, detail });
    return [];
  };
}

export function realFolders(folders: readonly string[]): Promise<string[]> {
  return Promise.all(folders.filter((each) => path.isAbsolute(each)).map(realPathSoFar));
}

async function readRecord<T>(source: RecordSource<T>, file: string): Promise<T[]> {
  // A session that ends takes its file with it, at any moment.
  const stats = await unlessMissing(stat(file));
  if (stats && (!stats.isFile() || stats.size > MOST_BYTES)) {
    throw new Error('it is not a file of at most 16 MiB');
  }
  const text = await unlessMissing(readFile(file, 'utf8'));
  return text === null ? [] : source.read(JSON.parse(withoutBom(text)), file);
}

// A record can hold a prompt or a token, so no message quotes it.
function causeOf(error: unknown): string {
  if (v.isValiError(error)) return `${v.getDotPath(error.issues[0]) ?? 'it'} is not as expected`;
  return error instanceof SyntaxError ? 'it is not JSON' : errorMessage(error);
}
