// Makes a repository again around its checkout. Its own commits were stored, and those beneath them are fetched.
import { appendFile, mkdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { MAY_DOWNLOAD } from '../../store/check-out.js';
import { checkOutAll, relinkSubmodules } from '../../store/checkouts.js';
import { hasBase, restoreHistory, storedObjectFolders } from '../../store/history.js';
import { damagedFilesOf } from '../../store/mend.js';
import { mendAllRefs, mendIndex, writeNamelessFiles } from '../../store/mend-git-folder.js';
import { REGISTRATION_BACKUP, registrationFolderOf, restoreRegistration } from '../../store/registration.js';
import { openBackup } from '../../store/store.js';
import type { LoggedAttempt } from '../../../engine/journal/attempts.js';
import type { Undoing } from '../../../engine/kind.js';
import type { UndoResult } from '../../../engine/types.js';
import { dropDanglingEntries, dropDanglingRefs } from '../../../git/dangling.js';
import { readHead } from '../../../git/head.js';
import type { WorkingTree } from '../../../git/listing.js';
import { git, gitFields, gitLines } from '../../../git/run.js';
import type { Repository } from '../../../git/worktrees.js';
import { CoppiceError, errorCode, errorMessage } from '../../../system/errors.js';
import { exists } from '../../../system/paths.js';
import { suggestedCommand } from '../../../system/text.js';
import { deleteOwnFolder } from '../../../system/tree.js';
import type { WorktreeIntent } from '../../removal/checkout/intent.js';
import { undoStandalone } from '../../removal/checkout/standalone.js';
import { undoAsPlainFiles } from '../../removal/checkout/undo-plain.js';
import { restoreWhatHasBase, writeUnreachedFiles } from './part-history.js';

export async function undoPrimary(
  attempt: LoggedAttempt<WorktreeIntent>,
  undoing: Undoing,
): Promise<Partial<UndoResult>> {
  const { id, container, repository, worktree } = attempt.intent;
  const folder = undoing.locate(container);
  const isSha256 = worktree.head?.length === 64;
  try {
    const undone = await undoStandalone(attempt, undoing, async (staged, backup) => {
      const lost = await makeRepository(attempt.intent, staged, undoing.repository ?? repository);
      lost.push(...(await checkOutAll(staged, backup)));
      await relinkSubmodules(staged, { path: folder, gitFolder: path.join(folder, '.git') }, backup);
      return lost;
    });
    return { ...undone, ...(await readHead(path.join(folder, '.git'))) };
  } catch (error) {
    if (!['repository_missing', 'git_failed'].includes(errorCode(error) ?? '')) throw error;
    const gitFolder = await registrationFolderOf(id, repository);
    const again = suggestedCommand('coppice', 'undo', id, '--repository', 'OTHER_CLONE');
    const advice =
      (await damagedFilesOf(id)).length > 0
        ? 'What is stored is damaged. If a clone has its commits'
        : 'Undo again once its remote answers, or name a clone';
    return {
      ...(await undoAsPlainFiles(attempt, undoing, {
        gitFolder,
        head: worktree.head,
        isSha256,
        objectFolders: [],
      })),
      missing: `${errorMessage(error)} ${advice}: ${again}`,
    };
  }
}

/** Returns the stored files that are damaged, and the refs whose commits no remote has any more. */
async function makeRepository(
  { id, worktree: { head: commit, branch } }: WorktreeIntent,
  staged: WorkingTree,
  near: Repository,
): Promise<string[]> {
  const { gitFolder } = staged;
  const registration = await openBackup(id, REGISTRATION_BACKUP, { verify: true });
  if (!registration) throw new CoppiceError('repository_missing', 'What was saved of its .git is gone.');
  const damaged = await restoreRegistration(registration, gitFolder);
  const lost = registration.lost.map((file) => file.path);
  await mendAllRefs(gitFolder, lost, { commit, branch });
  await mkdir(path.join(gitFolder, 'objects', 'pack'), { recursive: true });
  // It may have kept its git folder elsewhere.
  await git(gitFolder, ['config', '--file', 'config', '--unset', 'core.worktree'], { accept: [5] });
  const made = { path: staged.path, commonFolder: gitFolder, hasCheckout: true };
  const urls = await gitFields(
    gitFolder,
    ['config', '--file', 'config', '-z', '--get-regexp', String.raw`^remote\..*\.url$`],
    { accept: [1] },
  );
  const sources = [
    ...((await exists(near.commonFolder)) ? [near.commonFolder] : []),
    ...urls.map((entry) => entry.slice(entry.indexOf('\n') + 1)),
  ];
  for (const source of sources) {
    if (!(await hasBase(id, made))) await fetchObjects(staged, source, commit?.length === 64);
  }
  const isWhole = await hasBase(id, made);
  if (!isWhole && !(await restoreWhatHasBase(id, gitFolder))) {
    throw new CoppiceError('repository_missing', 'No remote gave the commits that it was built on.');
  }
  const damagedHistory = isWhole ? await restoreHistory(id, made) : [];
  const dropped = (await dropDanglingRefs(gitFolder)).filter((ref) => !ref.startsWith('refs/remotes/'));
  const refs = await gitLines(gitFolder, ['--git-dir=.', 'for-each-ref', '--format=%(refname)']);
  await dropDanglingEntries(gitFolder, ['HEAD', ...refs]);
  await mendIndex(gitFolder, lost, { commit, hasLostObjects: damagedHistory.length > 0 });
  if (damagedHistory.length === 0) await writeNamelessFiles(staged, lost, await storedObjectFolders(id));
  if (!isWhole) await writeUnreachedFiles(id, staged, commit?.length === 64);
  // A failure must come before the folder has its name, or plain files could not take its place.
  await readHead(gitFolder);
  return [
    ...damaged,
    ...damagedHistory,
    ...[...dropped, ...(isWhole ? [] : ['objects'])].map((name) => `.git/${name}`),
  ];
}

/** Git would refuse to fetch into a repository whose refs lead nowhere, so an empty one takes the refs. */
async function fetchObjects(
  { path: folder, gitFolder }: WorkingTree,
  source: string,
  isSha256: boolean,
): Promise<void> {
  const scratch = path.join(gitFolder, 'coppice-scratch');
  await git(folder, [
    'init',
    '--bare',
    '--template=',
    `--object-format=${isSha256 ? 'sha256' : 'sha1'}`,
    scratch,
  ]);
  const wanted = ['heads', 'tags', 'remotes'].map((name) => `+refs/${name}/*:refs/${name}/*`);
  await git(
    folder,
    [`--git-dir=${scratch}`, 'fetch', '--quiet', '--update-shallow', '--', source, ...wanted],
    {
      ...MAY_DOWNLOAD,
      env: { GIT_OBJECT_DIRECTORY: path.join(gitFolder, 'objects') },
      accept: [1, 128],
    },
  );
  // Commits that are cut off from their parents need the list that says so.
  const list = path.join(scratch, 'shallow');
  if (await exists(list)) await appendFile(path.join(gitFolder, 'shallow'), await readFile(list));
  await deleteOwnFolder(scratch);
}
