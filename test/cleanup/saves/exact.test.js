// Checkouts in unusual states, each saved, deleted and brought back.
import { rmSync } from 'node:fs';
import path from 'node:path';
import { save, undo } from '../../../dist/index.js';
import { testNeeding } from '../../support/needs.js';
import { addRemote, addWorktree, collectGarbage, makeRepository } from '../../support/repositories.js';
import { freshHome, scratchFolder } from '../../support/scratch.js';
import { observe, sh } from '../kinds/round-trip.js';

const test = testNeeding('sandbox');

async function assertComesBack(t, folder, between) {
  const before = observe(folder);
  t.like((await save({ paths: [folder] })).checkouts, [{ result: 'saved', gaps: [] }]);
  t.like((await save({ paths: [folder] })).checkouts, [{ result: 'unchanged' }]);
  rmSync(folder, { recursive: true });
  between?.();
  t.like(await undo(folder), { lost: [], missing: null });
  t.deepEqual(observe(folder), before);
}

test('a paused rebase with a split index, converted files, LFS and a nested repository, under SHA-256', async (t) => {
  freshHome();
  const repository = makeRepository({
    init: ['--object-format=sha256'],
    files: { '.gitattributes': '*.bat text eol=crlf\n', 'run.bat': 'one\r\n' },
  });
  const worktree = addWorktree(repository, 'topic');
  sh(repository, 'echo theirs > package.json; git commit -qam Theirs');
  sh(
    worktree,
    `git lfs install --local --skip-repo; git lfs track '*.bin'; echo large > a.bin; git add .; git commit -qm Large
    echo ours > package.json; git commit -qam Ours; git update-index --split-index; git rebase main || true
    git init -q nested; echo inner > nested/file`,
  );
  await assertComesBack(t, worktree, () => {
    sh(repository, 'git worktree prune; git branch -D topic; rm -r .git/lfs/objects');
    collectGarbage(repository);
  });
});

test('a repository with no commit yet', async (t) => {
  freshHome();
  const folder = scratchFolder();
  sh(folder, 'git init -q; echo one > staged; git add staged; echo two > loose');
  await assertComesBack(t, folder);
});

test('a shallow clone with a submodule', async (t) => {
  freshHome();
  const [repository, library, clone] = [
    makeRepository(),
    makeRepository(),
    path.join(scratchFolder(), 'clone'),
  ];
  sh(repository, `git submodule add -q ${library} lib; git commit -qm Library`);
  sh(repository, `git clone -q --depth 1 --recurse-submodules file://${addRemote(repository)} ${clone}`);
  sh(clone, 'git commit -q --allow-empty -m Own; echo edit >> lib/package.json');
  await assertComesBack(t, clone);
});

test("others' tags are no work, and one whose commit no remote has any more is reported", async (t) => {
  freshHome();
  const repository = makeRepository();
  const remote = addRemote(repository);
  sh(
    repository,
    `gone=$(git commit-tree -m Gone -p HEAD HEAD^{tree}); git push -q origin $gone:refs/heads/gone
    for tag in "v1 HEAD" "v2 $gone"; do GIT_COMMITTER_EMAIL=other@localhost git tag -am Tag $tag; done`,
  );
  t.like((await save({ paths: [repository] })).checkouts, [{ result: 'nothing' }]);
  sh(repository, 'echo notes > notes');
  await save({ paths: [repository] });
  rmSync(repository, { recursive: true });
  sh(remote, 'git --git-dir=. branch -D gone');
  t.deepEqual((await undo(repository)).lost, [path.join(repository, '.git/refs/tags/v2')]);
  t.is(sh(repository, 'git gc -q && git fsck --no-dangling && git tag'), 'v1');
});

test('a treeless clone with a tag on an older commit', async (t) => {
  freshHome();
  const [repository, clone] = [makeRepository(), path.join(scratchFolder(), 'clone')];
  sh(repository, 'git tag -am Old v1; echo new > new; git add new; git commit -qm New');
  const remote = addRemote(repository);
  sh(remote, 'git --git-dir=. config uploadpack.allowFilter true');
  sh(repository, `git push -q origin v1; git clone -q --filter=tree:0 file://${remote} ${clone}`);
  sh(clone, 'echo notes > notes');
  await assertComesBack(t, clone);
});

const NO_OBJECT = '1234567890'.repeat(4);
const BREAKAGES = {
  'an empty ref': ': > .git/refs/heads/empty',
  "a file sync's copy of a ref": 'cp .git/refs/heads/main ".git/refs/heads/main 2"',
  'refs to a missing object': `for ref in heads/bad tags/bad remotes/origin/bad stash; do echo ${NO_OBJECT} > .git/refs/$ref; done`,
};

for (const [what, script] of Object.entries(BREAKAGES)) {
  test(`${what} costs neither files nor commits`, async (t) => {
    freshHome();
    const repository = makeRepository();
    addRemote(repository);
    sh(repository, `git commit -q --allow-empty -m Own; echo notes > notes; ${script}`);
    t.like((await save({ paths: [repository] })).checkouts, [{ result: 'saved', gaps: [] }]);
    rmSync(repository, { recursive: true });
    t.like(await undo(repository), { missing: null });
    t.is(sh(repository, 'cat notes; git log -1 --format=%s'), 'notes\nOwn');
  });
}

test('history that git cannot read does not cost the files', async (t) => {
  freshHome();
  const repository = makeRepository();
  sh(
    repository,
    `first=$(git rev-parse HEAD); git commit -q --allow-empty -m Own; echo notes > notes
    rm .git/objects/$(echo $first | sed 's,..,&/,')`,
  );
  const gaps = [{ path: '.git/objects', why: 'unreadable' }];
  t.like((await save({ paths: [repository] })).checkouts, [{ result: 'saved', gaps }]);
  rmSync(repository, { recursive: true });
  await undo(repository);
  t.is(sh(repository, 'cat notes'), 'notes');
});

test('a stash whose base was rewritten away comes back as files, in a repository with all the rest', async (t) => {
  freshHome();
  const repository = makeRepository();
  sh(repository, 'git branch topic; git commit -q --allow-empty -m Tip');
  const remote = addRemote(repository);
  sh(
    repository,
    `git switch -q topic; echo older > package.json; git stash -q; git switch -q main; echo newer > package.json
    git stash -q; git switch -q topic; git commit -q --allow-empty -m Own`,
  );
  await save({ paths: [repository] });
  rmSync(repository, { recursive: true });
  sh(remote, 'git --git-dir=. update-ref refs/heads/main main~');
  const { lost, missing } = await undo(repository);
  t.deepEqual(
    [lost.map((each) => path.relative(repository, each)), missing],
    [['.git/refs/heads/main', '.git/refs/stash', '.git/objects'], null],
  );
  t.is(sh(repository, 'git fsck --no-dangling && git gc -q && git log -1 --format=%s'), 'Own');
  t.is(sh(repository, 'cat coppice-earlier-versions/*/package.json | sort'), 'newer\nolder');
});
