import { existsSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { cleanNow, codesFor, finishedWorktree, rowFor, setVariable, survives } from '../support/cleanup.js';
import { testNeeding } from '../support/needs.js';
import { exec } from '../support/programs.js';
import { addWorktree, commit, git, makeRepository } from '../support/repositories.js';
import { writeFiles } from '../support/scratch.js';
import { GIT_STATE } from './situations/git-state.js';
import { HIDDEN_EDITS } from './situations/hidden-edits.js';
import { IGNORED_THINGS } from './situations/ignored-things.js';
import { MARKER } from './situations/marker.js';
import { POINTERS } from './situations/pointers.js';

const test = testNeeding('sandbox');

for (const [title, { build, kept, marker = true }] of Object.entries({
  ...HIDDEN_EDITS,
  ...IGNORED_THINGS,
  ...GIT_STATE,
  ...POINTERS,
})) {
  test(`${kept ? 'keeps' : 'removes'} a worktree with ${title}`, async (t) => {
    const scene = finishedWorktree();
    const { home, repository, worktree } = scene;
    build(scene);
    const branches = git(repository, 'for-each-ref', 'refs/heads');

    const report = await cleanNow(repository);

    const row = rowFor(report, worktree);
    t.is(row.decision, kept ? 'kept' : 'removed', JSON.stringify(row.reasons));
    if (kept) t.truthy(row.reasons.find(({ code }) => code === kept)?.hint, JSON.stringify(row.reasons));
    t.is(existsSync(worktree), Boolean(kept));
    t.is(git(repository, 'for-each-ref', 'refs/heads'), branches);
    if (marker) t.true(survives(MARKER, repository, [path.dirname(repository), home]));
  });
}

test("git's variables cannot turn a check to another repository", async (t) => {
  const { repository, worktree } = finishedWorktree();
  commit(worktree, { a: MARKER });
  const other = makeRepository();
  const variables = {
    GIT_DIR: `${other}/.git`,
    GIT_WORK_TREE: other,
    GIT_INDEX_FILE: `${other}/.git/index`,
    GIT_NAMESPACE: 'x',
    GIT_LITERAL_PATHSPECS: '1',
  };
  for (const [name, value] of Object.entries(variables)) setVariable(t, name, value);
  t.deepEqual(codesFor(await cleanNow(repository), worktree), ['not_merged']);
});

test('the hint for a hidden edit makes git show it', async (t) => {
  const { repository, worktree } = finishedWorktree();
  git(worktree, 'update-index', '--skip-worktree', 'package.json');
  git(worktree, 'update-index', '--assume-unchanged', 'src/index.js');
  writeFiles(worktree, { 'package.json': MARKER, 'src/index.js': MARKER });
  exec('sh', ['-c', /git -C .*/.exec(rowFor(await cleanNow(repository), worktree).reasons[0].hint)[0]]);
  t.is(git(worktree, 'diff', '--name-only'), 'package.json\nsrc/index.js');
});

for (const [title, chosen] of Object.entries({ 'goes too': true, 'is not chosen': false })) {
  test(`a link from a worktree that ${title} ${chosen ? 'does not keep' : 'keeps'} its target`, async (t) => {
    const { repository, worktree } = finishedWorktree();
    const later = addWorktree(repository, 'zz');
    symlinkSync(worktree, path.join(later, 'link.local'));
    await cleanNow(repository, { select: () => (chosen ? [worktree, later] : [worktree]) });
    t.deepEqual([worktree, later].map(existsSync), [!chosen, !chosen]);
  });
}

const CHANGES_AFTER_THE_PLAN = {
  'a commit': [
    'changed_since_plan',
    ({ worktree }) => git(worktree, 'commit', '--allow-empty', '-m', MARKER),
  ],
  'an ignored file': ['changed_since_plan', ({ worktree }) => writeFiles(worktree, { '.env': MARKER })],
  'a lock': ['locked', ({ worktree }) => git(worktree, 'worktree', 'lock', worktree)],
  'a hooks path': [
    'pointed_at',
    ({ repository, worktree }) => git(repository, 'config', 'core.hooksPath', worktree),
  ],
};

for (const [title, [code, change]] of Object.entries(CHANGES_AFTER_THE_PLAN)) {
  test(`${title} between plan and action keeps the worktree`, async (t) => {
    const scene = finishedWorktree();
    const select = (plan) => {
      t.is(rowFor(plan, scene.worktree).decision, 'removable');
      change(scene);
      return [scene.worktree];
    };
    t.deepEqual(codesFor(await cleanNow(scene.repository, { select }), scene.worktree), [code]);
    t.true(existsSync(scene.worktree));
  });
}
