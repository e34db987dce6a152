// A worktree's registration goes into the store in three steps. Its objects are stored while it still holds them. One
// rename then sets it aside, where git no longer sees it. From there it is copied, and deleted.
import { mkdir, readdir, rmdir } from 'node:fs/promises';
import path from 'node:path';
import { ensureFolder, syncFolder } from '../../durable/folders.js';
import type { Branches } from '../../git/branches.js';
import { asideFolder, setRegistrationAside } from '../../git/registration.js';
import { dropRescueRefs, findHeldObjects, readRescueRefs } from '../../git/rescue.js';
import type { Repository } from '../../git/worktrees.js';
import { isDiskFull, unlessMissing } from '../../system/errors.js';
import { stateFolder } from '../../system/folders.js';
import { toBytes } from '../../system/path-bytes.js';
import { exists } from '../../system/paths.js';
import { deleteOwnFolder, Tree } from '../../system/tree.js';
import { makeFolders } from './copy.js';
import { HISTORY_BACKUP, storeHistory } from './history.js';
import { applyLayout } from './layout.js';
import { MANIFEST_NAME } from './manifest.js';
import { isKnownWhole } from './mend.js';
import { copyFiles } from './restore.js';
import { saveBackup } from './save.js';
import { type Backup, backupFolder, deleteBackups } from './store.js';

export const REGISTRATION_BACKUP = 'registration';

/** `key` is a removal's id. An undo that finds a stale registration in its way stores that as `ID-NUMBER`. */
export async function storeHeldObjects(
  key: string,
  repository: Repository,
  adminFolder: string,
  branches?: Branches,
): Promise<void> {
  const [id, suffix] = partsOf(key);
  await storeHistory(id, repository, await findHeldObjects(adminFolder), HISTORY_BACKUP + suffix, branches);
}

/** Its objects must have been stored. */
export async function takeRegistration(
  key: string,
  repository: Repository,
  adminFolder: string,
): Promise<void> {
  await setRegistrationAside(repository.commonFolder, adminFolder, key);
  await storeSetAside(key, repository);
}

/** On a full disk it stays aside, and a later run takes it. */
export async function storeSetAside(key: string, { commonFolder }: Repository): Promise<void> {
  const [[id, suffix], aside] = [partsOf(key), asideFolder(commonFolder, key)];
  if (!(await exists(aside))) return;
  const name = REGISTRATION_BACKUP + suffix;
  if (!(await isKnownWhole(id, name))) {
    const [files, folders] = await Tree.with(aside, (tree) =>
      Promise.all([tree.listFiles(), tree.listFolders()]),
    );
    const own = files.flatMap((file) => (file.kind === 'special' ? [] : { ...file, role: 'own' as const }));
    try {
      await deleteBackups(id, [name]);
      // `show` reads it where it is stored, and git knows a submodule's repository by folders that may be empty.
      const filesFolder = path.join(backupFolder(stateFolder(), id, name), 'files');
      await ensureFolder(filesFolder);
      await makeFolders(
        filesFolder,
        folders.map((folder) => folder.path),
      );
      await saveBackup([id, name], aside, own, { folders }, { mayOverflow: false });
    } catch (error) {
      if (isDiskFull(error)) return;
      throw error;
    }
  }
  await dropAside(commonFolder, key);
}

/**
 * Moves into the store whatever of a removal is still in its repository. Before 0.3.0 that was all but its files: the
 * registration or reflog stayed aside, and a ref held the objects.
 */
export async function moveIntoStore(key: string, repository: Repository): Promise<void> {
  const [id, suffix] = partsOf(key);
  const { refs, held } = await readRescueRefs(repository.commonFolder, key);
  if (refs.length > 0 && !(await isKnownWhole(id, HISTORY_BACKUP + suffix))) {
    await storeHistory(id, repository, held, HISTORY_BACKUP + suffix);
  }
  await storeSetAside(key, repository);
  await dropRescueRefs(repository.commonFolder, refs);
}

/** The keys of the removals that have something in the repository. */
export async function keysInRepository({ commonFolder }: Repository): Promise<string[]> {
  const aside = (await unlessMissing(readdir(asideFolder(commonFolder, '')))) ?? [];
  const refs = (await readRescueRefs(commonFolder)).refs.map(
    (ref) => ref.split('/')[2]?.replace(/-tags$/, '') ?? '',
  );
  return [...new Set([...aside, ...refs])].filter((key) => /^[\da-f]+(?:-\d+)?$/.test(key));
}

/** Deletes for good all that git held for a removal, in the store and in the repository. */
export async function forgetGitState(id: string, repository: Repository | null): Promise<void> {
  await deleteBackups(id, (name) => name.startsWith(HISTORY_BACKUP) || name.startsWith(REGISTRATION_BACKUP));
  if (!repository || !(await exists(repository.commonFolder))) return;
  await dropAside(repository.commonFolder, id);
  const { refs } = await readRescueRefs(repository.commonFolder, id);
  await dropRescueRefs(repository.commonFolder, refs);
}

/** Where a removal's registration can be read. */
export async function registrationFolderOf(id: string, { commonFolder }: Repository): Promise<string> {
  const stored = backupFolder(stateFolder(), id, REGISTRATION_BACKUP);
  return (await exists(path.join(stored, MANIFEST_NAME)))
    ? path.join(stored, 'files')
    : asideFolder(commonFolder, id);
}

/** Into a new folder. Returns the stored files that are damaged. */
export async function restoreRegistration(backup: Backup, to: string): Promise<string[]> {
  await mkdir(toBytes(to), { recursive: true });
  await copyFiles(backup.filesFolder, to, backup.intact);
  await applyLayout(to, backup.manifest);
  return backup.lost.map((file) => path.join(backup.filesFolder, file.path));
}

/** Also takes the folder that held it, once that is empty. */
export async function dropAside(commonFolder: string, key: string): Promise<void> {
  const above = asideFolder(commonFolder, '');
  if (!(await exists(above))) return;
  await deleteOwnFolder(asideFolder(commonFolder, key));
  await syncFolder(
    await rmdir(above).then(
      () => commonFolder,
      () => above,
    ),
  );
}

function partsOf(key: string): [id: string, suffix: string] {
  const [id = '', number] = key.split('-');
  return [id, number === undefined ? '' : `-${number}`];
}
