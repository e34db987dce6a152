import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { exec } from '../../support/programs.js';
import { commit, git, makeRepository } from '../../support/repositories.js';
import { writeFiles } from '../../support/scratch.js';
import { edit, MARKER, SOURCE } from './marker.js';

const mayFail = (folder, ...args) =>
  spawnSync('git', ['-C', folder, '-c', 'user.name=T', '-c', 'user.email=t@example.com', ...args]);

/** Commits the marker, and moves the branch back. Gives the commit. */
function strayCommit(worktree) {
  const stray = commit(worktree, { 'stray.txt': MARKER });
  git(worktree, 'reset', '--quiet', '--hard', 'HEAD~1');
  return stray;
}

function forgetReflog(worktree, { keepOriginalHead = false } = {}) {
  git(worktree, 'reflog', 'expire', '--expire=now', 'HEAD');
  if (!keepOriginalHead) git(worktree, 'update-ref', '-d', 'ORIG_HEAD');
}

/** Leaves the operation paused with a tree that looks clean. */
function conflict(operation) {
  return ({ repository, worktree }) => {
    commit(repository, { [SOURCE]: 'theirs\n' });
    commit(worktree, { [SOURCE]: `${MARKER}\n` });
    mayFail(worktree, ...operation);
    git(worktree, 'checkout', 'HEAD', '--', '.');
  };
}

export const GIT_STATE = {
  'a commit that only the reflog holds': {
    build: ({ worktree }) => (git(worktree, 'checkout', '--quiet', '--detach'), strayCommit(worktree)),
  },
  'a commit that only ORIG_HEAD holds': {
    build: ({ worktree }) => (strayCommit(worktree), forgetReflog(worktree, { keepOriginalHead: true })),
  },
  'a commit that only a private ref holds': {
    build: (scene) => (
      git(scene.worktree, 'update-ref', 'refs/worktree/keep', strayCommit(scene.worktree)),
      forgetReflog(scene.worktree)
    ),
  },
  'a blob that only a private ref holds': {
    build({ worktree }) {
      git(
        worktree,
        'update-ref',
        'refs/worktree/blob',
        exec('git', ['-C', worktree, 'hash-object', '-w', '--stdin'], { input: MARKER }),
      );
    },
  },
  'a tag message that only a private ref holds': {
    build({ worktree }) {
      git(worktree, 'tag', '-m', MARKER, 'note');
      git(worktree, 'update-ref', 'refs/worktree/note', 'note');
      git(worktree, 'tag', '--delete', 'note');
    },
  },
  'a stash': { build: ({ worktree }) => git(edit(worktree), 'stash', '--quiet') },
  'a draft commit message': { build: ({ admin }) => writeFiles(admin, { COMMIT_EDITMSG: MARKER }) },
  'a setting of its own': {
    build: ({ worktree }) => (
      git(worktree, 'config', 'extensions.worktreeConfig', 'true'),
      git(worktree, 'config', '--worktree', 'my.token', MARKER)
    ),
  },
  'sparse patterns': { build: ({ worktree }) => git(worktree, 'sparse-checkout', 'set', MARKER) },
  'an unmerged commit': { kept: 'not_merged', build: ({ worktree }) => commit(worktree, { a: MARKER }) },
  'an unmerged commit on a detached HEAD': {
    kept: 'not_merged',
    build: ({ worktree }) => (
      git(worktree, 'checkout', '--quiet', '--detach'),
      commit(worktree, { a: MARKER })
    ),
  },
  'a graft that fakes a merge': {
    kept: 'not_merged',
    build({ repository, worktree }) {
      writeFiles(repository, {
        '.git/info/grafts': `${commit(repository, { b: 'b' })} ${commit(worktree, { a: MARKER })}\n`,
      });
    },
  },
  'a branch with no commit': {
    kept: 'no_commit',
    marker: false,
    build: ({ worktree }) => git(worktree, 'switch', '--quiet', '--orphan', 'new'),
  },
  'a paused merge': { kept: 'operation_paused', build: conflict(['merge', 'main']) },
  'a paused rebase': { kept: 'operation_paused', build: conflict(['rebase', 'main']) },
  'a paused rebase of the old kind': {
    kept: 'operation_paused',
    build: conflict(['rebase', '--apply', 'main']),
  },
  'a paused revert': {
    kept: 'operation_paused',
    marker: false,
    build: ({ worktree }) => (commit(worktree, { a: 'a' }), git(worktree, 'revert', '--no-commit', 'HEAD')),
  },
  'a paused cherry-pick': {
    kept: 'operation_paused',
    marker: false,
    build: ({ worktree }) => (commit(worktree, { a: 'a' }), mayFail(worktree, 'cherry-pick', 'HEAD')),
  },
  'a rebase that holds edits in its autostash': {
    // Git's own collection does not spare an autostash.
    marker: false,
    kept: 'operation_paused',
    build({ worktree }) {
      commit(worktree, { a: 'a' });
      mayFail(edit(worktree), 'rebase', '--autostash', '--exec', 'false', 'HEAD~1');
    },
  },
  'a bisect': {
    kept: 'operation_paused',
    marker: false,
    build: ({ worktree }) => git(worktree, 'bisect', 'start'),
  },
  'a leftover REBASE_HEAD': {
    build: (scene) => (
      git(scene.worktree, 'update-ref', 'REBASE_HEAD', strayCommit(scene.worktree)),
      forgetReflog(scene.worktree)
    ),
  },
  'an index lock': {
    kept: 'git_busy',
    marker: false,
    build: ({ admin }) => writeFiles(admin, { 'index.lock': '' }),
  },
  'a commit in a submodule that has been put away': {
    kept: 'has_submodules',
    marker: false,
    build({ worktree }) {
      git(worktree, 'submodule', '--quiet', 'add', makeRepository(), 'vendor');
      commit(path.join(worktree, 'vendor'), { a: MARKER });
      git(worktree, 'submodule', '--quiet', 'deinit', '--force', 'vendor');
      git(worktree, 'reset', '--quiet', '--hard');
    },
  },
  'a lock': {
    kept: 'locked',
    marker: false,
    build: ({ worktree }) => git(worktree, 'worktree', 'lock', '--reason', 'agent (pid 1)', worktree),
  },
  'a lock for a process that has ended': {
    kept: 'stale_lock',
    marker: false,
    build: ({ worktree }) =>
      git(worktree, 'worktree', 'lock', '--reason', `agent (pid ${spawnSync('true').pid})`, worktree),
  },
  'the default branch': {
    kept: 'default_branch',
    marker: false,
    build: ({ repository, worktree }) => (
      git(repository, 'switch', '--quiet', '--detach'),
      git(worktree, 'switch', '--quiet', 'main')
    ),
  },
  'a release branch': {
    kept: 'long_lived_branch',
    marker: false,
    build: ({ worktree }) => git(worktree, 'branch', '-m', 'release/2.0'),
  },
  'a branch that only ends like a long-lived one': {
    marker: false,
    build: ({ worktree }) => git(worktree, 'branch', '-m', 'fix/develop'),
  },
};
