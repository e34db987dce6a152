import { symlinkSync } from 'node:fs';
import path from 'node:path';
import { scan } from '../../dist/index.js';
import { cleanNow, codesFor, describeTree, finishedWorktree, rowFor } from '../support/cleanup.js';
import { testNeeding } from '../support/needs.js';
import { addRemote, addWorktree, commit, git, makeRepository } from '../support/repositories.js';
import { freshHome, scratchFolder, writeFiles } from '../support/scratch.js';

const test = testNeeding('sandbox');

const lines = (changes = {}) =>
  Array.from({ length: 20 }, (_, index) => `${changes[index] ?? `line ${index}`}\n`).join('');

function squash(repository) {
  git(repository, 'merge', '--quiet', '--squash', 'topic');
  git(repository, 'commit', '--quiet', '-m', 'Squash');
}

function pushed({ repository, worktree }) {
  const remote = addRemote(repository);
  git(worktree, 'push', '--quiet', '-u', 'origin', 'topic');
  return remote;
}

// The branch has two commits, on `text` and on `added`, before each of these runs.
const HISTORIES = {
  'a merge commit': [
    'merged',
    ({ repository }) => git(repository, 'merge', '--no-ff', '-m', 'Merge', 'topic'),
  ],
  'a squash merge': ['squashed', ({ repository }) => squash(repository)],
  'a squash merge whose lines main edited later': [
    'squashed',
    ({ repository }) => (
      squash(repository),
      commit(repository, { text: lines({ 2: 'later' }), added: 'later' })
    ),
  ],
  'a squash merge over an earlier edit to the same file, and a later one': [
    'squashed',
    ({ repository }) => {
      commit(repository, { text: lines({ 15: 'earlier' }) });
      squash(repository);
      for (let count = 0; count < 40; count++) commit(repository, { text: lines({ 2: `later ${count}` }) });
    },
  ],
  'a squash merge into a file that main had renamed': [
    'squashed',
    ({ repository }) => (git(repository, 'mv', 'text', 'moved'), commit(repository, {}), squash(repository)),
  ],
  'a rebase merge whose lines main edited later': [
    'squashed',
    ({ repository }) => (
      commit(repository, { other: 'x' }),
      git(repository, 'cherry-pick', 'topic~1', 'topic'),
      commit(repository, { text: lines({ 2: 'later' }) })
    ),
  ],
  'a commit made after its merge': [
    'not_merged',
    ({ repository, worktree }) => (squash(repository), commit(worktree, { added: 'more' })),
  ],
  'only one of its commits picked': [
    'not_merged',
    ({ repository }) => git(repository, 'cherry-pick', 'topic'),
  ],
  'the same patch but for white space': [
    'not_merged',
    ({ repository }) => commit(repository, { text: lines({ 2: '  topic' }), added: 'new' }),
  ],
  'a mode change that main lacks': [
    'not_merged',
    ({ repository, worktree }) => (
      squash(repository),
      git(worktree, 'update-index', '--chmod=+x', 'text'),
      git(worktree, 'commit', '-m', 'Mode'),
      git(worktree, 'checkout', '--', '.')
    ),
  ],
  'a merge driver that always keeps ours': [
    'not_merged',
    ({ repository }) => {
      git(repository, 'config', 'merge.ours.driver', 'true');
      git(repository, 'config', 'merge.default', 'ours');
      commit(repository, { '.gitattributes': '* merge=ours\n', text: lines({ 2: 'main' }), added: 'main' });
    },
  ],
  'a merge that only the remote has': [
    'merged',
    (scene) => (addRemote(scene.repository), git(scene.worktree, 'push', '--quiet', 'origin', 'HEAD:main')),
  ],
  'its own live remote branch': ['pushed', pushed],
  'a commit after its push': [
    'not_merged',
    (scene) => (pushed(scene), commit(scene.worktree, { added: 'more' })),
  ],
  'an upstream deleted without a merge': [
    'not_merged',
    (scene) => git(pushed(scene), 'branch', '-D', 'topic'),
  ],
  'an upstream deleted and pruned': [
    'not_merged',
    (scene) => (git(pushed(scene), 'branch', '-D', 'topic'), git(scene.repository, 'fetch', '--prune')),
  ],
  'a remote that cannot be reached': [
    'not_merged',
    (scene) => (pushed(scene), git(scene.repository, 'remote', 'set-url', 'origin', '/nowhere')),
  ],
};

for (const [title, [code, build]] of Object.entries(HISTORIES)) {
  test(`${title} gives ${code}, and looking changes nothing`, async (t) => {
    const scene = finishedWorktree({ files: { text: lines() } });
    commit(scene.worktree, { text: lines({ 2: 'topic' }) });
    commit(scene.worktree, { added: 'new' });
    build(scene);
    const before = describeTree(path.dirname(scene.repository), { times: true });

    const report = await scan({ paths: [scene.repository], olderThanMs: 0 });

    t.deepEqual(codesFor(report, scene.worktree), [code]);
    t.is(rowFor(report, scene.worktree).decision, code === 'not_merged' ? 'kept' : 'removable');
    t.deepEqual(describeTree(path.dirname(scene.repository), { times: true }), before);
    t.deepEqual(Object.keys(describeTree(scene.home)), ['']);
  });
}

function cloneOf(source, ...flags) {
  const folder = path.join(scratchFolder(), 'clone');
  git(source, 'clone', '--quiet', ...flags, `file://${source}`, folder);
  return folder;
}

const LAYOUTS = {
  'a default branch called stable on a remote called home': () => {
    const source = makeRepository();
    git(source, 'branch', '-m', 'stable');
    const clone = cloneOf(source, '--origin', 'home');
    git(clone, 'switch', '--quiet', '--orphan', 'unrelated');
    return [clone, 'home/stable'];
  },
  'no remote, on master': () => {
    const repository = makeRepository();
    git(repository, 'branch', '-m', 'master');
    return [repository];
  },
  'a bare repository': () => [cloneOf(makeRepository(), '--bare')],
  'a bare repository behind a .git file': () => {
    const folder = writeFiles(path.join(scratchFolder(), 'project'), { '.git': 'gitdir: ./.bare\n' });
    git(makeRepository(), 'clone', '--quiet', '--bare', '.', path.join(folder, '.bare'));
    return [folder];
  },
  'a separate git folder': () => [
    makeRepository({ init: [`--separate-git-dir=${path.join(scratchFolder(), 'store')}`] }),
  ],
  'a shallow clone': () => {
    const source = makeRepository();
    commit(source, { a: 'a' });
    return [cloneOf(source, '--depth=1')];
  },
  'a SHA-256 repository': () => [makeRepository({ init: ['--object-format=sha256'] })],
};

for (const [title, build] of Object.entries(LAYOUTS)) {
  test(`in ${title}, the finished worktree goes and the other stays`, async (t) => {
    freshHome();
    const [repository, start = 'HEAD'] = build();
    const [finished, unfinished] = ['finished', 'unfinished'].map((name) => {
      git(repository, 'worktree', 'add', '--quiet', '-b', name, path.join(repository, '..', name), start);
      return path.join(repository, '..', name);
    });
    commit(unfinished, { work: 'work' });
    const report = await cleanNow(repository);
    t.is(rowFor(report, finished).decision, 'removed');
    t.deepEqual(codesFor(report, unfinished), ['not_merged']);
  });
}

test('a shallow clone that cannot show the merge says so', async (t) => {
  freshHome();
  const source = makeRepository();
  const clone = cloneOf(source, '--depth=1');
  const worktree = addWorktree(clone, 'topic');
  commit(source, { a: 'a' });
  commit(source, { a: 'b' });
  git(clone, 'fetch', '--quiet', '--depth=1');
  git(clone, 'reset', '--quiet', '--hard', 'origin/main');
  t.regex(rowFor(await cleanNow(clone), worktree).reasons[0].hint, /--unshallow/);
});

test("with a separate git folder, the primary's branch is not the default, and its links count", async (t) => {
  freshHome();
  const repository = makeRepository({ init: [`--separate-git-dir=${path.join(scratchFolder(), 'store')}`] });
  git(repository, 'switch', '--quiet', '-c', 'feature');
  const [onMain, linked] = [path.join(repository, '../on-main'), addWorktree(repository, 'a-linked')];
  git(repository, 'worktree', 'add', '--quiet', onMain, 'main');
  symlinkSync(linked, path.join(repository, 'link.local'));
  const report = await cleanNow(path.dirname(repository));
  t.deepEqual([codesFor(report, onMain), codesFor(report, linked)], [['default_branch'], ['pointed_at']]);
});
