// One file holds the service's output and the watcher's remarks. The service writes to it directly, so that
// it can go on when its watcher dies.
import { appendFileSync, copyFileSync, existsSync, renameSync, statSync, truncateSync } from 'node:fs';
import path from 'node:path';
import { ensureFolderSync } from '../durable/publish-sync.js';
import { printable } from '../system/text.js';

export const LARGEST_LOG_BYTES = 10 * 1024 * 1024;
const KEPT_LOGS = 3;

/** A full disk must not end the watcher, so this never throws. */
export function remark(log: string, text: string): void {
  try {
    if (existsSync(path.dirname(path.dirname(log)))) ensureFolderSync(path.dirname(log));
    appendFileSync(log, `[coppice ${new Date().toISOString()}] ${printable(text)}\n`, { mode: 0o600 });
  } catch {
    // There is nowhere else to say it.
  }
}

/** Copies and truncates, since the service keeps the file open. */
export function rotateIfLarge(log: string): void {
  if ((statSync(log, { throwIfNoEntry: false })?.size ?? 0) <= LARGEST_LOG_BYTES) return;
  try {
    for (let age = KEPT_LOGS - 1; age > 0; age--) {
      if (existsSync(`${log}.${age}`)) renameSync(`${log}.${age}`, `${log}.${age + 1}`);
    }
    copyFileSync(log, `${log}.1`);
  } finally {
    // With no room for the copy, this is what makes room.
    truncateSync(log);
  }
}
