// Builds a worktree's files and its registration, under their hidden names.
import { mkdir, readdir, unlink } from 'node:fs/promises';
import path from 'node:path';
import { MAY_DOWNLOAD } from '../../store/check-out.js';
import { checkOutAll } from '../../store/checkouts.js';
import { fitRegistration } from '../../store/fit-registration.js';
import { storedObjectFolders } from '../../store/history.js';
import { writeNamelessFiles } from '../../store/mend-git-folder.js';
import { REGISTRATION_BACKUP, restoreRegistration } from '../../store/registration.js';
import { copyFiles } from '../../store/restore.js';
import { type Backup, openBackup } from '../../store/store.js';
import { inWorkingTree, type WorkingTree } from '../../../git/listing.js';
import { git } from '../../../git/run.js';
import { readGitLink } from '../../../git/worktrees.js';
import { unlessMissing } from '../../../system/errors.js';
import { toBytes } from '../../../system/path-bytes.js';
import { renameWithoutReplacing } from '../../../system/paths.js';
import type { WorktreeUndo } from './undo-branch.js';

/** Returns the files that are damaged, or that a filter no longer makes as they were. */
export async function buildStaged(
  undo: WorktreeUndo,
  backup: Backup,
  staged: WorkingTree,
  hasLostObjects: boolean,
): Promise<string[]> {
  const {
    id,
    repository: { commonFolder },
    worktree,
  } = undo;
  const { manifest, filesFolder, intact } = backup;
  const registration = await openBackup(id, REGISTRATION_BACKUP, { verify: true });
  if (manifest.version === 1 || !registration) {
    await buildWithNewRegistration(undo, backup, staged);
    await copyFiles(filesFolder, staged.path, intact);
    // What was staged went with the registration.
    return manifest.version > 1 ? [path.join(worktree.gitFolder, 'index')] : [];
  }
  const different = await restoreRegistration(registration, staged.gitFolder);
  // Those who held these locks are gone.
  for (const name of await readdir(staged.gitFolder)) {
    if (name === 'locked' || name.endsWith('.lock')) await unlink(path.join(staged.gitFolder, name));
  }
  different.push(
    ...(await fitRegistration(registration, staged.gitFolder, { commonFolder, worktree, hasLostObjects })),
    ...(await checkOutAll(staged, backup)),
  );
  const lost = registration.lost.map((file) => file.path);
  if (!hasLostObjects) await writeNamelessFiles(staged, lost, await storedObjectFolders(id));
  await copyFiles(filesFolder, staged.path, intact);
  return different;
}

/** Git makes the registration, and checks the files out. */
async function buildWithNewRegistration(
  { repository, worktree: { head, branch } }: WorktreeUndo,
  { folder, manifest, intact }: Backup,
  staged: WorkingTree,
): Promise<void> {
  await git(repository.path, ['worktree', 'add', '--no-checkout', '--detach', staged.path, head ?? 'HEAD']);
  await mkdir(path.dirname(staged.gitFolder), { recursive: true });
  await renameWithoutReplacing((await readGitLink(staged.path)) ?? '', staged.gitFolder);
  // Git has copied the primary's sparse settings, and the worktree had its own or none.
  for (const name of ['config.worktree', 'info/sparse-checkout']) {
    await unlessMissing(unlink(path.join(staged.gitFolder, name)));
  }
  const gitFiles = manifest.gitFiles.filter(({ role }) => role !== 'reference');
  await copyFiles(path.join(folder, 'git'), staged.gitFolder, gitFiles);
  const inStaged = (...args: string[]): Promise<unknown> =>
    git(staged.path, inWorkingTree(staged, ...args), MAY_DOWNLOAD);
  for (const { name, object } of manifest.privateRefs) await inStaged('update-ref', name, object);
  await inStaged('read-tree', '--reset', '-u', '--no-recurse-submodules', 'HEAD');
  if (branch !== null) await inStaged('symbolic-ref', 'HEAD', `refs/heads/${branch}`);
  for (const file of intact) await unlessMissing(unlink(toBytes(path.join(staged.path, file.path))));
}
