import { readdirSync, renameSync, rmSync } from 'node:fs';
import path from 'node:path';
import test from 'ava';
import { CUTOVER_REASONS as WHY } from '../../dist/cutover/index.js';
import { exec } from '../support/programs.js';
import { addWorktree, commit, git, makeRepository } from '../support/repositories.js';
import { scratchFolder, writeFiles } from '../support/scratch.js';
import { cutover, danglingWorktree, stampOf } from './fleet.js';

test('a dangling registration goes, and all that only it held survives gc', async (t) => {
  const root = makeRepository();
  const worktree = addWorktree(root, 'task', path.join(root, '.red/tmp/workers/w1/7/tree'));
  git(worktree, 'switch', '--quiet', '--detach');
  const abandoned = commit(worktree, { a: 'only in the reflog' });
  git(worktree, 'switch', '--quiet', '--detach', 'main');
  const detached = commit(worktree, { b: 'only at HEAD' });
  git(writeFiles(worktree, { c: 'only in the index' }), 'add', 'c');
  const staged = git(worktree, 'rev-parse', ':c');
  rmSync(path.join(root, '.red/tmp'), { recursive: true });

  t.is((await cutover(root)).exitCode, 0);
  t.deepEqual(stampOf(root).moved.pruned, [worktree]);
  t.false(git(root, 'worktree', 'list').includes(worktree));
  git(root, 'reflog', 'expire', '--expire=now', '--all');
  git(root, 'gc', '--quiet', '--prune=now');
  t.deepEqual(
    [abandoned, detached, staged, 'task'].map((id) => git(root, 'cat-file', '-t', id)),
    ['commit', 'commit', 'blob', 'commit'],
  );
  const [saved] = readdirSync(path.join(root, '.git/coppice/cutover'));
  t.is(git(root, 'rev-parse', `refs/coppice/cutover/${saved}^`), detached);
});

// In each of these, git cannot turn the index into a tree.
const STUCK_INDEXES = {
  'a lock that a crash left': ({ admin }) => writeFiles(admin, { 'index.lock': '' }),
  'a conflict': ({ worktree }) => {
    const blob = git(worktree, 'rev-parse', ':package.json');
    const input = [2, 3].map((stage) => `100644 ${blob} ${stage}\tdisputed\n`).join('');
    exec('git', ['-C', worktree, 'update-index', '--index-info'], { input });
  },
};

function withStagedWork(change) {
  const root = makeRepository();
  const worktree = addWorktree(root, 'task');
  git(writeFiles(worktree, { c: 'only in the index' }), 'add', 'c');
  const staged = git(worktree, 'rev-parse', ':c');
  change({ worktree, admin: path.join(root, '.git/worktrees/task') });
  rmSync(worktree, { recursive: true });
  return { root, worktree, staged };
}

for (const [title, change] of Object.entries(STUCK_INDEXES)) {
  test(`staged work survives gc from an index with ${title}`, async (t) => {
    const { root, worktree, staged } = withStagedWork(change);
    t.is((await cutover(root)).exitCode, 0);
    t.deepEqual(stampOf(root).moved.pruned, [worktree]);
    git(root, 'gc', '--quiet', '--prune=now');
    t.is(git(root, 'cat-file', 'blob', staged), 'only in the index');
  });
}

test('an index that cannot be read keeps its registration', async (t) => {
  const { root, worktree } = withStagedWork(({ admin }) => writeFiles(admin, { index: 'garbled' }));
  t.is((await cutover(root)).exitCode, 1);
  t.like(stampOf(root).moved, { failed: [worktree] });
  t.true(git(root, 'worktree', 'list').includes(worktree));
  rmSync(path.join(root, '.git/worktrees/task/index'));
  t.is((await cutover(root, '--retry-failed')).exitCode, 0);
});

test('a locked one, and one whose disk is missing, stay with the reason', async (t) => {
  const root = makeRepository();
  const locked = danglingWorktree(root, 'a-locked');
  git(root, 'worktree', 'lock', locked);
  const disk = path.join(scratchFolder(), 'disk');
  const offline = addWorktree(root, 'b-offline', path.join(disk, 'trees/b-offline'));
  renameSync(disk, `${disk}-unplugged`);
  const odd = danglingWorktree(root, 'c', path.join(root, '..', 'c, "x": \u001b[1m\n#'));

  const { stdout } = await cutover(root);
  t.false(stdout.includes('\u001b'));
  t.deepEqual(stampOf(root).moved.pruned, [odd]);
  t.deepEqual(stampOf(root).kept, [
    { subject: locked, reason: WHY.worktreeLocked },
    { subject: offline, reason: WHY.worktreeOffline },
  ]);
  t.is(git(root, 'for-each-ref', 'refs/coppice'), '');
  renameSync(`${disk}-unplugged`, disk);
  t.is(git(offline, 'status', '--porcelain'), '');
});

test('one that cannot be saved stays registered and fails alone, until a retry', async (t) => {
  const root = makeRepository();
  const [blocked, other] = [danglingWorktree(root, 'blocked'), danglingWorktree(root, 'other')];
  writeFiles(root, {
    '.git/worktrees/blocked/HEAD': `${git(root, 'rev-parse', 'HEAD')}\n`,
    '.git/refs/coppice': `${git(root, 'rev-parse', 'HEAD')}\n`,
  });
  t.is((await cutover(root)).exitCode, 1);
  t.like(stampOf(root).moved, { pruned: [other], failed: [blocked] });
  t.true(git(root, 'worktree', 'list').includes(blocked));
  git(root, 'update-ref', '-d', 'refs/coppice');
  t.is((await cutover(root, '--retry-failed')).exitCode, 0);
  t.deepEqual(stampOf(root).moved.pruned, [blocked, other]);
});

test('a repository above ROOT is left alone, and one that git cannot read is reported', async (t) => {
  const above = makeRepository();
  const dangling = danglingWorktree(above, 'gone');
  await cutover(path.join(above, 'src'));
  t.true(git(above, 'worktree', 'list').includes(dangling));
  const broken = writeFiles(scratchFolder(), { '.git': 'gitdir: nowhere' });
  await cutover(broken);
  t.deepEqual(stampOf(broken).kept, [{ subject: broken, reason: WHY.worktreesUnknown }]);
});
