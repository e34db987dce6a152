// A branch's reflog, which is stored where a worktree's registration would be.
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { REGISTRATION_BACKUP, registrationFolderOf } from '../../store/registration.js';
import { sealBackup } from '../../store/save.js';
import { backupFolder, openBackup } from '../../store/store.js';
import { publish } from '../../../durable/publish.js';
import { dropDanglingEntries } from '../../../git/dangling.js';
import { exportReflog, importReflog } from '../../../git/reflog-files.js';
import type { ReadReflog } from '../../../git/reflogs.js';
import type { Repository } from '../../../git/worktrees.js';
import { unlessMissing } from '../../../system/errors.js';
import { stateFolder } from '../../../system/folders.js';
import { exists } from '../../../system/paths.js';

const STORED_NAME = 'reflog';

interface Removal {
  id: string;
  repository: Repository;
  name: string;
}

export async function storeReflog({ id, repository, name }: Removal, read: ReadReflog): Promise<void> {
  const reflog = await exportReflog(repository.commonFolder, `refs/heads/${name}`, read);
  if (reflog === null) return;
  await publish(
    path.join(backupFolder(stateFolder(), id, REGISTRATION_BACKUP), 'files', STORED_NAME),
    reflog,
  );
  await sealBackup([id, REGISTRATION_BACKUP], { folders: [] });
}

export async function readReflogs(removal: Removal): Promise<Record<'saved' | 'now', Buffer | null>> {
  return {
    saved: await unlessMissing(readFile(await storedFile(removal))),
    now: await exportReflog(removal.repository.commonFolder, `refs/heads/${removal.name}`),
  };
}

/** Returns the stored file if it is damaged, or if this git cannot take it. */
export async function restoreReflog(removal: Removal): Promise<string[]> {
  const { id, repository, name } = removal;
  const [backup, stored] = [
    await openBackup(id, REGISTRATION_BACKUP, { verify: true }),
    await storedFile(removal),
  ];
  if (backup?.lost.length) return [stored];
  if (!(await exists(stored))) return [];
  const ref = `refs/heads/${name}`;
  if (!(await importReflog(repository.commonFolder, ref, stored))) return [stored];
  await dropDanglingEntries(repository.commonFolder, [ref]);
  return [];
}

async function storedFile({ id, repository }: Removal): Promise<string> {
  return path.join(await registrationFolderOf(id, repository), STORED_NAME);
}
