// Makes again those pieces of a removal's backups that follow from the others, so that damage to one costs no other.
import { readFile, rm } from 'node:fs/promises';
import path from 'node:path';
import { publish } from '../../durable/publish.js';
import { git } from '../../git/run.js';
import { errorCode } from '../../system/errors.js';
import { stateFolder } from '../../system/folders.js';
import { exists } from '../../system/paths.js';
import { namesIn } from '../../system/small-file.js';
import { guessLayout, type Known } from './guess-layout.js';
import { openHistory, SLOW } from './history.js';
import { MANIFEST_NAME } from './manifest.js';
import { sealBackup } from './save.js';
import { backupFolder, backupNamesOf, filesIn, openBackup, readBackup } from './store.js';

// These stay, so that each later undo says again that the manifest is a guess.
const DAMAGED_MARK = 'manifest.damaged';
const MISSING_MARK = 'manifest.missing';

/** The store must be locked, and the removal over. */
export async function mendBackups(known: Known): Promise<void> {
  for (const name of await backupNamesOf(known.id)) {
    const folder = backupFolder(stateFolder(), known.id, name);
    const manifest = path.join(folder, MANIFEST_NAME);
    try {
      if ((await readBackup(known.id, name)) || !(await needsManifest(folder))) continue;
      await publish(path.join(folder, MISSING_MARK), '');
    } catch (error) {
      if (errorCode(error) !== 'saved_files_damaged' || !(await exists(manifest))) throw error;
      await publish(path.join(folder, DAMAGED_MARK), await readFile(manifest));
    }
    await sealBackup([known.id, name], await guessLayout(known, name));
  }
  await mendPackIndexes(known.id);
}

export async function guessedManifestsOf(id: string): Promise<string[]> {
  const folders = (await backupNamesOf(id)).map((name) => backupFolder(stateFolder(), id, name));
  return folders
    .filter((folder) => namesIn(folder).some((name) => name === DAMAGED_MARK || name === MISSING_MARK))
    .map((folder) => path.join(folder, MANIFEST_NAME));
}

/** One that was found with no manifest may have been cut short. */
export async function isKnownWhole(id: string, name: string): Promise<boolean> {
  const backup = await readBackup(id, name);
  return backup !== null && !(await exists(path.join(backup.folder, MISSING_MARK)));
}

/** A clone's own pack has none, and nor has a backup for whose first file there was no room. */
async function needsManifest(folder: string): Promise<boolean> {
  return path.basename(folder) === 'worktree' || (await filesIn(path.join(folder, 'files'))).length > 0;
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
