import { createHash } from 'node:crypto';
import { closeSync, openSync, readSync } from 'node:fs';
import path from 'node:path';
import { addon } from './addon.js';
import { joinWithNul, toBytes } from './path-bytes.js';

const CHUNK = Buffer.allocUnsafe(256 * 1024);

/** In hex, or undefined if it cannot be read. For many small files, waiting on Node's threads would cost the most. */
export function hashOfFile(file: string, algorithm = 'sha256'): string | undefined {
  let descriptor: number | undefined;
  try {
    const hash = createHash(algorithm);
    descriptor = openSync(toBytes(file), 'r');
    for (let length; (length = readSync(descriptor, CHUNK)) > 0;) hash.update(CHUNK.subarray(0, length));
    return hash.digest('hex');
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** The same as SHA-256, for each name in the folder, on all cores. */
export async function hashesIn(
  folder: string,
  names: readonly string[],
): Promise<Map<string, string | undefined>> {
  if (names.length === 0) return new Map();
  const hashes = await addon().hashFiles(
    joinWithNul(names.map((name) => path.toNamespacedPath(`${folder}/${name}`))),
  );
  return new Map(names.map((name, index) => [name, hashes[index] ?? undefined]));
}
