// What the undo of a linked worktree adds: its commits, its branch, and a copy of the registration that was stored.
import { mkdir, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { publish } from '../../../durable/publish.js';
import { finishCheckouts, relinkSubmodules } from '../../store/checkouts.js';
import {
  dropAside,
  REGISTRATION_BACKUP,
  storeHeldObjects,
  takeRegistration,
} from '../../store/registration.js';
import { type Backup, openBackup } from '../../store/store.js';
import { syncEntries, syncTree } from '../../../durable/sync.js';
import { branchObstacle, leaveBranch } from '../../../git/branch-return.js';
import { readHead } from '../../../git/head.js';
import { type WorkingTree } from '../../../git/listing.js';
import { readLine } from '../../../git/read-line.js';
import {
  asideFolder,
  freeAdminFolder,
  idInLock,
  lockRegistration,
  unlockRegistration,
} from '../../../git/registration.js';
import { listRegistrations } from '../../../git/worktrees.js';
import { CoppiceError } from '../../../system/errors.js';
import { renameWithoutReplacing } from '../../../system/paths.js';
import { suggestedCommand } from '../../../system/text.js';
import { deleteOwnFolder, relativeTo } from '../../../system/tree.js';
import type { Step } from '../../../engine/journal/records.js';
import type { LoggedAttempt } from '../../../engine/journal/attempts.js';
import type { Undoing } from '../../../engine/kind.js';
import type { UndoResult } from '../../../engine/types.js';
import { changeRefs, type RefChange } from '../../../git/changes.js';
import { isOnlyCacheMissing, undoCaches } from '../../removal/tool-folder/undo.js';
import type { WorktreeIntent } from '../../removal/checkout/intent.js';
import { rebuildCheckout, stagingPath } from '../../removal/checkout/undo.js';
import { buildStaged } from './undo-build.js';
import { remadeCommit, restoreCommits, returnOfBranch, type WorktreeUndo } from './undo-branch.js';
import { reuseFolder, sparePathsOf, untouchedAt } from './untouched.js';

export async function undoWorktree(
  attempt: LoggedAttempt<WorktreeIntent>,
  undoing: Undoing,
): Promise<Partial<UndoResult>> {
  if (await isOnlyCacheMissing(attempt, undoing)) return undoCaches(attempt, undoing);
  const { id } = attempt.intent;
  const repository = undoing.repository ?? attempt.intent.repository;
  const worktree = { ...attempt.intent.worktree, path: undoing.locate(attempt.intent.container) };
  const undo = { id, repository, worktree, isElsewhere: worktree.path !== attempt.intent.container };
  const add = [
    'git',
    '-C',
    repository.path,
    'worktree',
    'add',
    '--detach',
    worktree.path,
    worktree.head ?? 'HEAD',
  ];
  const staged = stagingFor(undo);
  const oldHead = { commit: worktree.head, branch: worktree.branch };
  const obstacle = (): Promise<string | null> => branchObstacle(repository, worktree.path, oldHead);
  const mayReplace = !undo.isElsewhere && !attempt.steps.includes('undone');
  const untouched = mayReplace ? await untouchedAt(undo).catch(() => null) : null;
  const remadeAt = mayReplace ? await remadeCommit(undo, undoing.attempts).catch(() => null) : null;
  let branchReturn: RefChange[] = [];
  let gitFolder = '';
  let detachedBecause: string | null = null;
  const undone = await rebuildCheckout(attempt, undoing, {
    hint: `Its commit can still be checked out: ${suggestedCommand(...add)}`,
    async isInPlace() {
      gitFolder = (await registrationInPlace(undo, attempt.steps)) ?? '';
      if (gitFolder !== '') detachedBecause = await obstacle();
      return gitFolder !== '';
    },
    isPlaceTaken: untouched !== null,
    async clear() {
      await clearRegistrations(undo);
      await deleteStaging(undo);
    },
    async build(_, backup) {
      await undoing.record('undoing');
      const { commonFolder } = repository;
      const isOtherClone =
        commonFolder !== attempt.intent.repository.commonFolder ||
        (await stat(commonFolder)).birthtimeMs > attempt.intent.atMs;
      const damaged = await restoreCommits(undo, { isOtherClone, hasVanished: 'save' in attempt.intent });
      branchReturn = await returnOfBranch(undo, remadeAt);
      detachedBecause = branchReturn.length > 0 ? null : await obstacle();
      const different = await buildStaged(undo, backup, staged, damaged.length > 0);
      if (detachedBecause !== null) await leaveBranch(staged.gitFolder, oldHead, id);
      return [...damaged, ...different];
    },
    async seal(_, backup) {
      const moveBranch = (): Promise<void> => changeRefs(repository.commonFolder, branchReturn);
      await (untouched ? reuseFolder(undo, untouched, staged.path, moveBranch) : moveBranch());
      if (untouched) await clearRegistrations(undo);
      gitFolder = await register(undo, staged, backup);
    },
  });
  await deleteStaging(undo);
  await undoing.record('undone');
  await unlockRegistration(gitFolder, id);
  if (typeof untouched?.lock === 'string' && idInLock(untouched.lock) === null) {
    await publish(path.join(gitFolder, 'locked'), untouched.lock);
  }
  const head = await readHead(gitFolder);
  return { ...undone, ...head, detachedBecause: head.branch === null ? detachedBecause : null };
}

export async function deleteStaging(undo: WorktreeUndo): Promise<void> {
  for (const folder of [stagingFor(undo).path, ...sparePathsOf(undo)]) await deleteOwnFolder(folder);
  await dropAside(undo.repository.commonFolder, `undo-${undo.id}`);
}

function stagingFor({ id, repository, worktree }: WorktreeUndo): WorkingTree {
  return {
    path: stagingPath(worktree.path, id),
    gitFolder: asideFolder(repository.commonFolder, `undo-${id}`),
  };
}

/** The git folder of the worktree, if an undo that was cut short had put it in place. */
async function registrationInPlace(
  { id, repository, worktree }: WorktreeUndo,
  steps: readonly Step[],
): Promise<string | null> {
  const own = (await listRegistrations(repository)).find((each) => each.path === worktree.path);
  if (own?.state !== 'present') return null;
  if (steps.includes('undoing') && idInLock(own.lock) === id) return own.adminFolder;
  if (!steps.includes('undone')) return null;
  throw new CoppiceError('nothing_to_undo', `${worktree.path} is back already.`, {
    hint: 'Its saved files are still where `coppice history` says.',
  });
}

async function clearRegistrations(undo: WorktreeUndo): Promise<void> {
  const { id, repository, worktree } = undo;
  const isStored = (await openBackup(id, REGISTRATION_BACKUP)) !== null;
  for (const { adminFolder, path: folder, lock, state } of await listRegistrations(repository)) {
    if (folder === stagingFor(undo).path || (isStored && idInLock(lock) === id)) {
      await deleteOwnFolder(adminFolder);
    } else if (folder === worktree.path && state !== 'present') {
      // It is the removed worktree's own, if a removal was left half done.
      const name = !isStored && adminFolder === worktree.gitFolder ? id : `${id}-${Date.now()}`;
      await storeHeldObjects(name, repository, adminFolder);
      await takeRegistration(name, repository, adminFolder);
    }
  }
}

/** Gives the registration its name, and returns that. */
async function register(undo: WorktreeUndo, staged: WorkingTree, backup: Backup): Promise<string> {
  const { id, repository, worktree } = undo;
  const gitFolder = await freeAdminFolder(
    repository.commonFolder,
    path.basename(worktree.gitFolder || worktree.path),
  );
  const isRelative = !path.isAbsolute((await readLine(path.join(staged.gitFolder, 'gitdir'))) ?? '');
  const spelt = (from: string, to: string): string =>
    isRelative ? relativeTo(from, to) : to.replaceAll(path.sep, '/');
  await writeFile(
    path.join(staged.gitFolder, 'gitdir'),
    `${spelt(gitFolder, path.join(worktree.path, '.git'))}\n`,
  );
  await writeFile(path.join(staged.path, '.git'), `gitdir: ${spelt(worktree.path, gitFolder)}\n`);
  if (gitFolder !== worktree.gitFolder || undo.isElsewhere) {
    await relinkSubmodules(staged, { path: worktree.path, gitFolder }, backup);
  }
  await finishCheckouts(staged, backup);

  await lockRegistration(staged.gitFolder, id, staged.path);
  for (const folder of [staged.path, staged.gitFolder]) await syncTree(folder);
  await mkdir(path.dirname(gitFolder), { recursive: true });
  await renameWithoutReplacing(staged.gitFolder, gitFolder);
  await syncEntries(repository.commonFolder, ['worktrees']);
  return gitFolder;
}
