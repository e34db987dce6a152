import { existsSync } from 'node:fs';
import { rm, rmdir } from 'node:fs/promises';
import path from 'node:path';
import { ensureFolder } from '../../durable/folders.js';
import { type HeldLock, tryLock } from '../../durable/lock.js';
import { CoppiceError } from '../../system/errors.js';
import { poll } from '../../system/poll.js';
import type { Layout } from '../layout.js';
import type { CommandOptions } from './converge.js';
import { notInstalled } from './state.js';

const DEFAULT_WAIT_MS = 120_000;
// The watcher takes the lock for a moment, to learn whether anyone has it.
const SILENT_WAIT_MS = 300;

/** One command at a time for each service. A folder that ends up with nothing but the lock is removed. */
export async function withCommandLock<T>(
  layout: Layout,
  {
    mayCreate = false,
    lockWaitMs = DEFAULT_WAIT_MS,
    signal,
    onNotice,
  }: CommandOptions & { mayCreate?: boolean },
  work: () => Promise<T>,
): Promise<T> {
  const take = async (): Promise<HeldLock | null> => {
    if (mayCreate) await ensureFolder(layout.folder);
    else if (!existsSync(layout.folder)) throw notInstalled(layout);
    return tryLock(layout.commandLock);
  };
  let lock = await poll(SILENT_WAIT_MS, take, signal);
  if (!lock) onNotice?.(`Waiting for another command that is working on ${layout.name}.`);
  lock ??= await poll(lockWaitMs, take, signal);
  if (!lock) {
    throw new CoppiceError('supervisor_busy', `Another command is still working on ${layout.name}.`, {
      hint: `Try again when \`coppice supervisor status ${layout.name}\` shows that it has finished.`,
    });
  }
  try {
    return await work();
  } finally {
    const isInstalled = existsSync(layout.state);
    // Whoever takes the lock next must not get a file that is about to go. Windows sees to that by itself.
    if (!isInstalled && process.platform !== 'win32') await rm(layout.commandLock, { force: true });
    lock.release();
    if (!isInstalled) await removeIfEmpty(layout).catch(() => {});
  }
}

async function removeIfEmpty({ folder, commandLock }: Layout): Promise<void> {
  if (process.platform === 'win32') await rm(commandLock);
  await rmdir(folder);
  await rmdir(path.dirname(folder));
  await rmdir(path.dirname(path.dirname(folder)));
}
