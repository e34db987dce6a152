import { readdir, unlink } from 'node:fs/promises';
import path from 'node:path';
import { readHead } from '../git/head.js';
import { git, gitLines } from '../git/run.js';
import { readGitLink, type Repository } from '../git/worktrees.js';
import { HOUR_MS } from '../settings/units.js';
import { CoppiceError, unlessMissing } from '../system/errors.js';
import { toBytes } from '../system/path-bytes.js';
import { exists } from '../system/paths.js';
import type { Context } from './context.js';
import type { LoggedAttempt } from './log/attempts.js';
import type { IntentRecord } from './log/records.js';
import { readManifest } from './saved/manifest.js';
import { findParcel, WORKTREE_PARCEL } from './saved/parcels.js';
import { type Restored, restoreFiles } from './saved/restore.js';

// A partial clone or LFS may have to download what it checks out.
const CHECKOUT = { network: true, timeoutMs: HOUR_MS };

type Removed = NonNullable<IntentRecord['worktree']>;

interface Recreated extends Restored {
  commit: string | null;
  branch: string | null;
  detachedBecause: string | null;
}

/** Running it again carries on from wherever it was cut short. */
export async function recreateWorktree(
  { log }: Context,
  { intent, steps }: LoggedAttempt,
  worktree: Removed,
): Promise<Recreated> {
  const { id, repository } = intent;
  const parcel = await findParcel(id, WORKTREE_PARCEL);
  if (!parcel || worktree.head === null) {
    throw new CoppiceError(
      'saved_files_missing',
      `What was saved from ${worktree.path} is gone from the state folder.`,
      { hint: `Its commit was ${worktree.head}; check that out with \`git worktree add\`.` },
    );
  }
  const manifest = await readManifest(parcel);

  let gitFolder =
    steps.includes('undoing') && !steps.includes('undone') ? await readGitLink(worktree.path) : null;
  let detachedBecause: string | null = null;
  if (gitFolder === null) {
    await refuseIfOccupied(worktree.path);
    detachedBecause = await branchObstacle(repository, worktree);
    const start =
      worktree.branch === null || detachedBecause
        ? ['--detach', worktree.path, worktree.head]
        : [worktree.path, worktree.branch];
    await log.append({ type: 'undoing', id, atMs: Date.now() });
    await git(repository.path, ['worktree', 'add', '--no-checkout', ...start]);
    gitFolder = await readGitLink(worktree.path);
  }
  if (gitFolder === null) throw new CoppiceError('undo_failed', `git did not make ${worktree.path}.`);

  const isFresh = !(await exists(path.join(gitFolder, 'index')));
  if (isFresh) {
    // Git has copied the primary's sparse settings, and the worktree had its own or none.
    for (const name of ['config.worktree', 'info/sparse-checkout'])
      await unlessMissing(unlink(path.join(gitFolder, name)));
    await restoreFiles(
      path.join(parcel, 'git'),
      gitFolder,
      { files: manifest.gitFiles, folders: [] },
      () => false,
    );
    for (const { name, object } of manifest.privateRefs)
      await git(worktree.path, ['update-ref', name, object]);
    await git(worktree.path, ['read-tree', '--reset', '-u', '--no-recurse-submodules', 'HEAD'], CHECKOUT);
  }
  const restored = await restoreFiles(
    path.join(parcel, 'files'),
    worktree.path,
    manifest,
    ({ role }) => isFresh && role === 'stripped',
  );
  return { ...(await readHead(gitFolder)), detachedBecause, ...restored };
}

async function refuseIfOccupied(folder: string): Promise<void> {
  if (!(await exists(folder)) || (await readdir(toBytes(folder)).catch(() => null))?.length === 0) return;
  throw new CoppiceError('in_the_way', `Something is already at ${folder}.`, {
    hint: 'Move it aside, and undo again.',
  });
}

async function branchObstacle(
  { commonFolder }: Repository,
  { branch, head }: Removed,
): Promise<string | null> {
  if (branch === null) return null;
  const ref = `refs/heads/${branch}`;
  const lines = await gitLines(commonFolder, [
    'for-each-ref',
    '--format=%(refname) %(objectname) %(worktreepath)',
    ref,
  ]);
  const [, commit, checkedOutAt] = lines.find((line) => line.startsWith(`${ref} `))?.split(' ') ?? [];
  if (commit === undefined) return `${branch} is gone`;
  if (commit !== head) return `${branch} has moved`;
  return checkedOutAt ? `${branch} is checked out elsewhere` : null;
}
