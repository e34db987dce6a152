import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { history, recover, undo } from '../../dist/index.js';
import { describeTree, finishedWorktree, NODE_MODULES, sorted, stateFile, VENV } from '../support/cleanup.js';
import { git } from '../support/repositories.js';
import { writeFiles } from '../support/scratch.js';

const CACHES = ['node_modules', '.venv'];

/** A finished worktree with two caches and an ignored file; `dirty` makes only the caches removable. */
export function loadedWorktree({ dirty = false, files = {} } = {}) {
  const scene = finishedWorktree();
  writeFiles(scene.worktree, {
    ...NODE_MODULES,
    ...VENV,
    '.env': 'secret',
    ...files,
    ...(dirty && { dirty: 'x' }),
  });
  return { ...scene, before: describeTree(scene.worktree) };
}

/** Recovers, and checks that each thing is whole, or gone and on record, with nothing of ours left behind. */
export async function assertWholeOrGone(t, { repository, worktree, admin, before }, when) {
  const { recovered } = await recover();
  t.deepEqual(
    recovered.filter(({ result }) => result === 'anomaly'),
    [],
    when,
  );
  t.deepEqual((await recover()).recovered, [], when);

  const gone = [...CACHES, '']
    .map((name) => path.join(worktree, name))
    .filter((folder) => !existsSync(folder));
  const recorded = (await history()).entries.flatMap(({ removed }) => removed.map((part) => part.path));
  t.deepEqual(sorted(recorded), sorted(gone), when);
  if (gone.length === 0) {
    t.deepEqual(existsSync(stateFile('saved')) ? readdirSync(stateFile('saved')) : [], [], when);
  }
  t.is(existsSync(admin), existsSync(worktree), when);
  t.is(git(repository, 'for-each-ref', 'refs/coppice') === '', existsSync(worktree), when);

  if (!existsSync(worktree)) await undo(worktree);
  const remaining = Object.entries(before).filter(
    ([name]) => !gone.includes(path.join(worktree, name.split('/')[0])) || name === '',
  );
  t.deepEqual(describeTree(worktree), Object.fromEntries(remaining), when);
  t.is(readFileSync(path.join(worktree, '.env'), 'utf8'), 'secret');
}
