// What was stored comes back, whatever has since become of the repository.
import { existsSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import path from 'node:path';
import { history, show, undo } from '../../../dist/index.js';
import { cleanAll, observe, sh } from '../kinds/round-trip.js';
import { finishedWorktree, stateFile } from '../../support/cleanup.js';
import { testIf, testNeeding } from '../../support/needs.js';
import { coppice } from '../../support/programs.js';
import { addRemote, addWorktree, collectGarbage, git } from '../../support/repositories.js';
import { freshHome, scratchFolder, writeFiles } from '../../support/scratch.js';
import { arrange, removed, WORK } from './removals.js';

const test = testNeeding('sandbox');
const testWithLfs = testIf(
  process.env.TEST_SANDBOX && sh('/', 'command -v git-lfs || true') !== '',
  'the sandbox, and Git LFS',
);

for (const kind of ['worktree', 'clone', 'branch', 'registration']) {
  test(`a ${kind} leaves nothing in the repository, and comes back into a new clone`, async (t) => {
    const { repository, remote, folder, look, before } = await removed(t, kind);
    t.is(sh(repository, "git for-each-ref refs/coppice; find .git -name 'coppice*'"), '');
    rmSync(repository, { recursive: true });
    git('/', 'clone', '--quiet', '--no-local', remote, repository);
    t.like(await undo(folder), { lost: [], missing: null });
    git(repository, 'gc', '--quiet', '--prune=now');
    t.deepEqual(look(), before);
  });
}

const LOSSES = {
  'the repository has gone': (repository) => rmSync(repository, { recursive: true }),
  'its history was rewritten': (repository) => {
    sh(
      repository,
      'git remote remove origin; git tag -d v1; git branch -D staging; git branch -D topic || true; git commit -q --amend -m Again',
    );
    collectGarbage(repository);
  },
};

for (const kind of ['worktree', 'clone']) {
  for (const [title, lose] of Object.entries(LOSSES)) {
    test(`where ${title}, all that only a ${kind} had comes back as plain files`, async (t) => {
      const { repository, remote, folder, look, before } = await removed(t, kind);
      lose(repository);
      const { exitCode, stdout } = await coppice(['undo', folder]);
      t.is(exitCode, 3);
      t.regex(stdout, /as plain files\.\nNo repository at .* has the commits .*--repository NEW_PATH/);
      t.is(
        sh(folder, 'cat a .env notes; cat coppice-earlier-versions/*/a | sort'),
        'edited\nkey\nnotes\nfirst\nsecond\nstaged',
      );

      // Untouched, they give way to the whole. A person's change to them is never overwritten.
      const again = path.join(scratchFolder(), 'again');
      git('/', 'clone', '--quiet', remote, again);
      writeFiles(folder, { newer: '' });
      await t.throwsAsync(undo(folder, { repository: again }), { code: 'in_the_way' });
      rmSync(path.join(folder, 'newer'));
      await undo(folder, { repository: again });
      t.deepEqual(look(), before);
    });
  }
}

for (const [kind, content] of Object.entries({ branch: 'a', registration: 'staged' })) {
  test(`with no base, undo of a ${kind} gives the command that copies out its own files`, async (t) => {
    const { repository, folder } = await removed(t, kind);
    rmSync(repository, { recursive: true });
    const { hint } = await t.throwsAsync(undo(folder), { code: 'repository_missing' });
    const cwd = scratchFolder();
    await coppice(/`coppice (.*?)`/.exec(hint)[1].split(' '), { cwd });
    t.is(sh(cwd, 'cat topic/a'), content);
  });
}

testWithLfs('an unpushed LFS file on a detached HEAD outlives a prune', async (t) => {
  const { repository, worktree } = finishedWorktree();
  addRemote(repository);
  sh(
    worktree,
    `git lfs install --skip-repo; git switch -q --detach; git lfs track '*.bin'
    echo old > model.bin; git add .; git commit -qm Old; echo weights > model.bin; git commit -qam New`,
  );
  await cleanAll(repository, { include: ['abandoned'] });
  sh(repository, 'git lfs prune');
  t.is(sh(repository, 'find .git/lfs/objects -type f'), '');
  t.deepEqual((await undo(worktree)).lost, []);
  t.is(sh(worktree, 'cat model.bin; git checkout -q HEAD~; cat model.bin'), 'weights\nold');
});

test('equal content is stored once, and goes when its last removal is forgotten', async (t) => {
  const { repository, worktree } = finishedWorktree();
  const [other, data] = [addWorktree(repository, 'other'), 'x'.repeat(100_000)];
  for (const folder of [worktree, other]) writeFiles(folder, { 'data.local': data });
  const before = observe(other);
  await cleanAll(repository, { include: [] });
  const inodes = await Promise.all(
    [worktree, other].map(async (each) => statSync((await show(each)).files[0].savedAt).ino),
  );
  t.is(inodes[0], inodes[1]);
  await coppice(['history', '--forget', worktree]);
  await undo(other);
  t.deepEqual(observe(other), before);
  await coppice(['history', '--forget', other]);
  t.deepEqual(readdirSync(stateFile('contents')), []);
});

/** Lays a removal out as 0.2.0 did: its registration aside in the repository, and its objects under a ref. */
async function removedByLastRelease(t) {
  freshHome();
  const scene = arrange(t, 'worktree', scratchFolder());
  const { repository, folder } = scene;
  const tip = sh(
    folder,
    'git switch -q --detach; git branch -qD topic; git commit-tree -p HEAD -m "Hold what only a removed worktree held" "$(git write-tree)"',
  );
  const before = scene.look();
  await scene.remove();
  const { id, saved } = (await history()).entries[0];
  sh(repository, `git update-ref refs/coppice/${id} ${tip}; git pack-refs --all; mkdir .git/coppice`);
  renameSync(path.join(saved.folder, 'registration/files'), path.join(repository, '.git/coppice', id));
  for (const name of ['registration', 'history']) rmSync(path.join(saved.folder, name), { recursive: true });
  collectGarbage(repository);
  return { ...scene, before };
}

for (const isCleanedFirst of [false, true]) {
  test(`what 0.2.0 left in a repository undoes ${isCleanedFirst ? 'after' : 'before'} a clean has moved it`, async (t) => {
    const { repository, remote, folder, look, before } = await removedByLastRelease(t);
    t.is((await show(folder)).commits.length, 2);
    if (isCleanedFirst) {
      await cleanAll(repository, { select: () => [] });
      t.is(git(repository, 'for-each-ref', 'refs/coppice'), '');
      rmSync(repository, { recursive: true });
      git('/', 'clone', '--quiet', '--no-local', remote, repository);
    }
    await undo(folder);
    t.deepEqual(look(), before);
    t.false(existsSync(path.join(repository, '.git/coppice')));
  });
}

test('show reads the commits and the diffs from the store alone', async (t) => {
  const { repository, worktree } = finishedWorktree();
  sh(worktree, `git switch -q --detach; ${WORK}`);
  await cleanAll(repository);
  collectGarbage(repository);
  const { commits, stagedDiff, diff, files } = await show(worktree);
  t.deepEqual(
    [commits.map(({ subject }) => subject), files.map((file) => file.path)],
    [
      ['Second', 'First'],
      ['.env', 'a', 'notes'],
    ],
  );
  t.regex(stagedDiff + diff, /-second\n\+staged[^]*-staged\n\+edited/);
});
