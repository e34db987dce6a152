// Makes again those pieces of a removal's backups that follow from the others, so that damage to one costs no other.
import { readFile, rm } from 'node:fs/promises';
import path from 'node:path';
import { publish } from '../../durable/publish.js';
import { git } from '../../git/run.js';
import { errorCode } from '../../system/errors.js';
import { stateFolder } from '../../system/folders.js';
import { exists } from '../../system/paths.js';
import { guessLayout, type Known } from './guess-layout.js';
import { openHistory, SLOW } from './history.js';
import { MANIFEST_NAME } from './manifest.js';
import { sealBackup } from './save.js';
import { backupFolder, backupNamesOf, openBackup, readBackup } from './store.js';

// It stays, so that each later undo says again that the manifest is a guess.
const DAMAGED_MANIFEST = 'manifest.damaged';

/** The store must be locked. Returns the manifests that were damaged. */
export async function mendBackups(known: Known): Promise<string[]> {
  const damaged: string[] = [];
  for (const name of await backupNamesOf(known.id)) {
    const folder = backupFolder(stateFolder(), known.id, name);
    const [manifest, mark] = [path.join(folder, MANIFEST_NAME), path.join(folder, DAMAGED_MANIFEST)];
    await readBackup(known.id, name).catch(async (error: unknown) => {
      if (errorCode(error) !== 'saved_files_damaged' || !(await exists(manifest))) throw error;
      await publish(mark, await readFile(manifest));
      await sealBackup([known.id, name], await guessLayout(known, name));
    });
    if (await exists(mark)) damaged.push(manifest);
  }
  await mendPackIndexes(known.id);
  return damaged;
}

/** The stored files of these backups that are missing, or differ from their hashes. */
export async function damagedFilesOf(id: string, names?: readonly string[]): Promise<string[]> {
  const damaged: string[] = [];
  for (const name of names ?? (await backupNamesOf(id))) {
    const backup = await openBackup(id, name, { verify: true });
    damaged.push(...(backup?.lost.map((file) => path.join(backup.filesFolder, file.path)) ?? []));
  }
  return damaged;
}

async function mendPackIndexes(id: string): Promise<void> {
  const history = await openHistory(id);
  if (!history) return;
  for (const { path: pack } of history.intact.filter((file) => file.path.endsWith('.pack'))) {
    const lost = history.lost.filter((file) => file.path.startsWith(pack.replace(/pack$/, '')));
    if (lost.length === 0) continue;
    for (const file of lost) await rm(path.join(history.filesFolder, file.path), { force: true });
    const format = /[\da-f]{64}/.test(pack) ? 'sha256' : 'sha1';
    // What git does not make again stays lost, and is reported.
    await git(history.filesFolder, ['index-pack', `--object-format=${format}`, pack], {
      ...SLOW,
      accept: [128],
    });
  }
}
