// Git keeps refs in files or in a reftable, and a new clone need not do as the old one did.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { save, show, undo } from '../../../dist/index.js';
import { setVariable } from '../../support/cleanup.js';
import { testIf } from '../../support/needs.js';
import { git } from '../../support/repositories.js';
import { freshHome, scratchFolder } from '../../support/scratch.js';
import { sh } from '../kinds/round-trip.js';
import { arrange } from '../store/removals.js';

const test = testIf(
  Boolean(process.env.TEST_SANDBOX) && existsSync(`${process.env.TEST_NEW_GIT}/git`),
  'git 2.56, which .ci/install-tools installs',
);
process.env.PATH = `${process.env.TEST_NEW_GIT}:${process.env.PATH}`;

const REFLOG = 'git reflog --date=raw --format="%H %gD %gn %ge %gs"';
const OWN_REFS = `git for-each-ref --include-root-refs '*HEAD' refs/bisect refs/worktree; ${REFLOG}`;
const PAUSES = {
  'a paused rebase': `git reset -q --hard; GIT_SEQUENCE_EDITOR='sed -i 1s/pick/edit/' git rebase -qi main`,
  'a conflict in a cherry-pick': 'git reset -q --hard; git cherry-pick HEAD~ || true',
  'a bisection': 'git reset -q --hard; git update-ref refs/worktree/mark HEAD~; git bisect start HEAD main',
};

function arrangeIn(t, format, kind) {
  freshHome();
  setVariable(t, 'GIT_DEFAULT_REF_FORMAT', format);
  return arrange(t, kind, scratchFolder());
}

function cloneAgain({ repository, remote }, format) {
  rmSync(repository, { recursive: true });
  git('/', 'clone', '--quiet', '--no-local', `--ref-format=${format}`, remote, repository);
}

/** Git 2.45 to 2.47 has reftables, and no command that converts one or writes to a reflog. */
function useEarlyGit(t) {
  const folder = scratchFolder();
  const script = `#!/bin/sh
    case "$*" in *' refs migrate '*) exit 1 ;; *' reflog -h') echo 'usage: git reflog'; exit 129 ;; esac
    exec "$TEST_NEW_GIT/git" "$@"`;
  writeFileSync(path.join(folder, 'git'), script, { mode: 0o755 });
  return setVariable(t, 'PATH', `${folder}:${process.env.PATH}`);
}

for (const [from, to] of [
  ['files', 'reftable'],
  ['reftable', 'files'],
  ['reftable', 'reftable'],
]) {
  for (const kind of ['worktree', 'clone', 'branch', 'registration']) {
    test(`a ${kind} from ${from} is shown beside a clone with ${to}, and comes back into it`, async (t) => {
      const scene = arrangeIn(t, from, kind);
      const look = () => [scene.look(), kind === 'branch' && sh(scene.repository, `${REFLOG} topic`)];
      const before = look();
      await scene.remove();
      const { diff, stagedDiff } = await show(scene.folder);
      cloneAgain(scene, to);
      t.like(await show(scene.folder), { diff, stagedDiff });
      t.like(await undo(scene.folder), { lost: [], missing: null });
      git(scene.repository, 'gc', '--quiet', '--prune=now');
      t.deepEqual(look(), before);
      t.is(existsSync(path.join(scene.repository, '.git/logs')), to === 'files');
    });
  }

  test(`a reflog from ${from} names no commit that a shallow clone with ${to} lacks`, async (t) => {
    const scene = arrangeIn(t, from, 'worktree');
    sh(scene.repository, 'git commit -q --allow-empty -m Later; git push -q');
    sh(
      scene.folder,
      'git reset -q --hard main; git update-ref -d ORIG_HEAD; git reflog expire --expire=now --all',
    );
    sh(scene.folder, 'git commit -q --allow-empty -m Kept');
    sh(scene.folder, 'git switch -qd main~; git switch -q topic');
    await scene.remove();
    rmSync(scene.repository, { recursive: true });
    git(
      '/',
      'clone',
      '--quiet',
      '--depth=1',
      `--ref-format=${to}`,
      `file://${scene.remote}`,
      scene.repository,
    );
    t.like(await undo(scene.folder), { lost: [], missing: null });
    t.regex(sh(scene.folder, 'git fsck --no-dangling; git reflog --format=%gs'), /to topic\n.*: Kept$/);
  });

  for (const [title, pause] of Object.entries(from === to ? {} : PAUSES)) {
    test(`${title} survives a migration from ${from} to ${to}`, async (t) => {
      const scene = arrangeIn(t, from, 'worktree');
      sh(scene.folder, `exec 2>&1; ${pause}`);
      const look = () => [scene.look(), sh(scene.folder, OWN_REFS)];
      const before = look();
      await scene.remove();
      git(scene.repository, 'refs', 'migrate', `--ref-format=${to}`);
      t.like(await undo(scene.folder), { lost: [], missing: null });
      git(scene.repository, 'gc', '--quiet', '--prune=now');
      t.deepEqual(look(), before);
    });
  }
}

test('a worktree with no commit goes from a reftable, and comes back', async (t) => {
  const scene = arrangeIn(t, 'reftable', 'worktree');
  sh(scene.folder, 'git checkout -q --orphan new');
  const before = scene.look();
  await scene.remove();
  t.false(scene.isThere());
  await undo(scene.folder);
  t.deepEqual(scene.look(), before);
});

test('a git that cannot convert a registration says so, and a later undo still brings it back', async (t) => {
  const scene = arrangeIn(t, 'files', 'worktree');
  const before = scene.look();
  await scene.remove();
  cloneAgain(scene, 'reftable');
  const upgrade = useEarlyGit(t);
  t.regex((await t.throwsAsync(undo(scene.folder), { code: 'git_failed' })).hint, /git 2\.48/);
  t.false(existsSync(scene.folder));
  upgrade();
  await undo(scene.folder);
  t.deepEqual(scene.look(), before);
});

test('a git that cannot write a reflog gives the branch back, and names the stored entries', async (t) => {
  const scene = arrangeIn(t, 'reftable', 'branch');
  await scene.remove();
  useEarlyGit(t);
  const { lost } = await undo(scene.folder);
  t.true(scene.isThere());
  t.regex(sh('/', `cat ${lost[0]}`), /\tcommit: Draft\n.*\tcommit \(amend\): Done$/);
});

const STASH = 'echo $$ >> package.json; git stash -q';
const HELD_BY_REFS = {
  stashes: `${STASH}; echo more > more; git stash -qu`,
  'a tag of a tag of a pushed commit':
    'git branch other; git tag -am First v2; git tag -fam Second v2 v2 2>&1',
  notes: 'git notes add -m First; git notes add -fm Second 2>&1',
  "a tool's refs": `echo edit >> package.json; git update-ref refs/backup/commit $(git stash create); git add .
    git update-ref refs/backup/tree $(git write-tree); git reset -q --hard`,
  "another branch's reflog": `git branch side $(git commit-tree -m Gone -p HEAD HEAD^{tree}); git branch -f side`,
};

for (const format of ['files', 'reftable']) {
  for (const [what, script] of Object.entries(HELD_BY_REFS)) {
    test(`a primary checkout with refs in ${format} and nothing but ${what} comes back from a save`, async (t) => {
      const { repository } = arrangeIn(t, format, 'branch');
      sh(
        repository,
        `git branch -D topic; git reflog expire --expire=all --all; rm -f .git/*_HEAD; ${script}`,
      );
      const look = () =>
        sh(repository, 'git for-each-ref; git reflog --all; git rev-list --objects --all --reflog | sort');
      const before = look();
      t.like((await save({ paths: [repository] })).checkouts, [{ result: 'saved', gaps: [] }]);
      rmSync(repository, { recursive: true });
      t.like(await undo(repository), { lost: [], missing: null });
      t.is(look(), before);
      t.is(sh(repository, 'git fsck --no-dangling && git gc -q'), '');
    });
  }
}

for (const format of ['files', 'reftable']) {
  test(`a saved clone with refs in ${format} comes back sound from a clone whose main was wound back`, async (t) => {
    const { repository, remote } = arrangeIn(t, format, 'branch');
    const clone = path.join(scratchFolder(), 'clone');
    git('/', 'clone', '--quiet', '--no-local', remote, clone);
    sh(clone, `${STASH}; git switch -qc own main~; git commit -q --allow-empty -m Own`);
    await save({ paths: [clone] });
    rmSync(clone, { recursive: true });
    sh(remote, 'git --git-dir=. update-ref refs/heads/main main~');
    cloneAgain({ repository, remote }, format);
    rmSync(remote, { recursive: true });
    t.like(await undo(clone, { repository }), { branch: 'own', missing: null });
    t.is(sh(clone, 'git fsck --no-dangling 2>&1; git gc -q 2>&1'), '');
  });
}
