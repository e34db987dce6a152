import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { ownFile } from '../../system/own-files.js';

/** The digest of our own JavaScript, so that evidence shows an upgrade in the middle of a batch. */
export function packageSha256(): string {
  const folder = ownFile('dist');
  const hash = createHash('sha256');
  for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' }).toSorted()) {
    if (name.endsWith('.js')) hash.update(`${name}\0`).update(readFileSync(path.join(folder, name)));
  }
  return hash.digest('hex');
}
