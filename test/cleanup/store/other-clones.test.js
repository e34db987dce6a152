// A new clone may lack some of the old one's history, and may have other branches under the same names.
import { rmSync } from 'node:fs';
import { history, save, undo } from '../../../dist/index.js';
import { cleanAll, sh } from '../kinds/round-trip.js';
import { finishedWorktree } from '../../support/cleanup.js';
import { testNeeding } from '../../support/needs.js';
import { addRemote, addWorktree, collectGarbage, git, makeRepository } from '../../support/repositories.js';
import { freshHome } from '../../support/scratch.js';
import { removed } from './removals.js';

const test = testNeeding('sandbox');

const CHECK = 'git gc -q; git fsck --no-dangling; git fetch -q';
const COMMIT = 'commit() { echo "${2:-$1}" > $1; git add $1; git commit -qm $1; }';

function cloneAgain({ repository, remote }, ...flags) {
  rmSync(repository, { recursive: true });
  git('/', 'clone', '--quiet', ...flags, `file://${remote}`, repository);
}

/** The default branch has three commits, and the worktree `script`'s work on top of them. */
async function removedAfter(script) {
  freshHome();
  const repository = makeRepository();
  sh(repository, `${COMMIT}; commit b; commit c`);
  const [remote, folder] = [addRemote(repository), addWorktree(repository, 'topic')];
  sh(folder, `${COMMIT}; ${script}`);
  await cleanAll(repository);
  return { repository, remote, folder };
}

for (const [title, script] of Object.entries({
  'a bisection': 'commit x; commit y; commit z; commit w; git bisect start HEAD HEAD~5',
  'a private ref': 'git update-ref refs/worktree/old HEAD~; commit x',
  'a paused revert': 'commit b changed; git revert HEAD~2 2>&1 || true',
})) {
  test(`${title} that needs a commit which a shallow clone lacks waits for a fetch`, async (t) => {
    const scene = await removedAfter(script);
    cloneAgain(scene, '--depth=1');
    t.regex((await undo(scene.folder)).missing, /Fetch them and undo again/);
    git(scene.repository, 'fetch', '--quiet', '--unshallow');
    t.like(await undo(scene.folder), { missing: null, lost: [] });
    t.notThrows(() => sh(scene.folder, CHECK));
  });
}

test('a paused merge of a commit that the clone has not fetched waits for a fetch', async (t) => {
  const scene = await removedAfter(
    'commit b mine; (cd ../app; commit b theirs; git push -q); git merge main || true',
  );
  git(scene.remote, 'branch', 'behind', 'main~');
  cloneAgain(scene, '--single-branch', '--branch=behind');
  t.not((await undo(scene.folder)).missing, null);
  git(scene.repository, 'fetch', '--quiet', 'origin', 'main');
  await undo(scene.folder);
  t.is(sh(scene.folder, 'git commit -qam Merge; git show HEAD^2:b'), 'theirs');
});

for (const [name, script] of Object.entries({
  worktree: 'git reset -q --hard HEAD~2; git merge -q main; commit x',
  branch: 'commit x; cd ../app; git merge -q topic; git push -q; git worktree remove ../topic',
})) {
  test(`a ${name}'s reflog names no commit that a shallow clone lacks`, async (t) => {
    const scene = await removedAfter(script);
    cloneAgain(scene, '--depth=1');
    t.like(await undo('topic'), { kind: name, missing: null, lost: [] });
    t.is(sh(scene.repository, `${CHECK}; git show topic:x`), 'x');
  });
}

test("a partial clone's commits do not go into a full clone that lacks their files", async (t) => {
  freshHome();
  const repository = makeRepository();
  const scene = { repository, remote: addRemote(repository) };
  sh(repository, `${COMMIT}; git switch -qc theirs; commit y 1; commit y 2; git push -q origin theirs`);
  git(scene.remote, 'config', 'uploadpack.allowFilter', 'true');
  cloneAgain(scene, '--filter=blob:none');
  const folder = `${repository}-theirs`;
  sh(
    repository,
    `${COMMIT}; git worktree add -q -b topic --no-track ${folder} origin/theirs; cd ${folder}; commit x`,
  );
  await cleanAll(repository);

  cloneAgain(scene, '--single-branch');
  t.not((await undo(folder)).missing, null);
  t.is(sh(repository, `${CHECK}; cat ${folder}/x`), 'x');
  git(repository, 'fetch', '--quiet', 'origin', 'theirs:theirs');
  t.like(await undo(folder), { missing: null, lost: [] });
  t.is(sh(folder, `${CHECK}; git show HEAD~2:y`), '1');
});

/** Takes the last commit off the remote's default branch, for good. */
function forcePush({ remote }) {
  git(remote, 'update-ref', 'refs/heads/main', 'main~');
  collectGarbage(remote);
}

test('a partial clone keeps a commit that only a reflog holds, beside an entry that leads nowhere', async (t) => {
  const scene = await removedAfter('git switch -qd HEAD~2; commit precious; git switch -qC topic main~');
  forcePush(scene);
  git(scene.remote, 'config', 'uploadpack.allowFilter', 'true');
  cloneAgain(scene, '--filter=blob:none', '--no-checkout');
  t.like(await undo(scene.folder), { missing: null, lost: [] });
  t.regex(sh(scene.folder, 'git gc -q --prune=now; git fsck --no-dangling; git reflog'), /commit: precious/);
});

test('what a finished rebase left names no commit that a clone must have', async (t) => {
  const scene = await removedAfter('git update-ref REBASE_HEAD main; git reset -q --hard main~; commit x');
  forcePush(scene);
  cloneAgain(scene);
  t.like(await undo(scene.folder), { missing: null, lost: [] });
});

test('a damaged manifest does not let a pack into a partial clone that lacks its base', async (t) => {
  const scene = await removedAfter('commit x');
  sh((await history()).entries[0].saved.folder, 'echo junk > history/manifest.json');
  forcePush(scene);
  git(scene.remote, 'config', 'uploadpack.allowFilter', 'true');
  cloneAgain(scene, '--filter=blob:none');
  t.not((await undo(scene.folder)).missing, null);
  t.is(sh(scene.repository, `git log --all > /dev/null; ${CHECK}; cat ../topic/x`), 'x');
});

test('a saved primary checkout comes back without the refs whose commits have gone, and names them', async (t) => {
  freshHome();
  const repository = makeRepository();
  sh(repository, `${COMMIT}; commit b`);
  const remote = addRemote(repository);
  sh(
    repository,
    `${COMMIT}; git tag mine; git update-ref refs/bisect/bad main; git switch -qc topic main~; commit x`,
  );
  await save({ paths: [repository] });
  forcePush({ remote });
  rmSync(repository, { recursive: true });
  const refs = ['bisect/bad', 'heads/main', 'tags/mine'].map((ref) => `${repository}/.git/refs/${ref}`);
  t.like(await undo(repository), { missing: null, lost: refs });
  t.is(sh(repository, 'git gc -q; git fsck --no-dangling; git show topic:x'), 'x');
});

test('a bare clone at the old path serves', async (t) => {
  const scene = await removedAfter('commit x');
  cloneAgain(scene, '--bare');
  t.like(await undo(scene.folder), { missing: null, lost: [], branch: 'topic' });
});

test('a rebase that moves other branches too finishes in a new clone', async (t) => {
  const pause = "GIT_SEQUENCE_EDITOR='sed -i 1s/pick/edit/' git rebase -qi --update-refs main 2>&1";
  const scene = await removedAfter(`commit x; git branch lower; commit y; ${pause}`);
  cloneAgain(scene);
  await undo(scene.folder);
  t.is(
    sh(scene.folder, 'git commit -q --amend -m New; git rebase --continue >&2; git log -1 --format=%s lower'),
    'New',
  );
});

test('plain files have nothing in its place that a later commit took back', async (t) => {
  const scene = await removedAfter('commit b trial; git revert HEAD; commit gone; git rm -q gone; commit x');
  rmSync(scene.repository, { recursive: true });
  await undo(scene.folder);
  t.is(
    sh(scene.folder, 'ls; cat coppice-earlier-versions/*/* | sort'),
    'coppice-earlier-versions\nx\ngone\ntrial',
  );
});

test('a registration whose branch stands elsewhere comes back detached, at its own commit', async (t) => {
  const scene = await removedAfter('commit x; rm -r "$PWD"');
  cloneAgain(scene);
  git(scene.repository, 'branch', 'topic');
  const { commit, detachedBecause } = await undo(scene.folder);
  t.deepEqual(
    [detachedBecause, git(scene.repository, 'rev-parse', 'worktrees/topic/HEAD')],
    ['topic has moved', commit],
  );
});

test('a worktree with no commit does not come back on a branch that has been made since', async (t) => {
  const { repository, worktree } = finishedWorktree();
  sh(worktree, 'git switch -q --orphan new; echo s > s; git add s');
  await cleanAll(repository);
  git(repository, 'switch', '--quiet', '--create', 'new');
  t.regex((await undo(worktree)).branch, /^new-[\da-f]+$/);
  t.is(git(worktree, 'status', '--short'), 'A  s');
});

test('a branch is not said to be back while another has its name, or stands in its way', async (t) => {
  const { repository, folder } = await removed(t, 'branch');
  for (const script of ['git branch topic/next', 'git branch -m topic/next topic']) {
    sh(repository, script);
    const { message, hint } = await t.throwsAsync(undo(folder), { code: 'in_the_way' });
    t.regex(message, /topic beside topic\/next\.$|topic is there already/);
    t.is(
      sh(repository, `${/git -C .*/.exec(hint)[0]} -f; git branch --format='%(subject)' --list 'topic-*'`),
      'Done',
    );
  }
});
