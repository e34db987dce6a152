// Each situation puts MARKER where it is the only copy. `kept` is the reason's code; without it the worktree must go.
import { spawnSync } from 'node:child_process';
import { appendFileSync, chmodSync, mkdirSync, rmSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import path from 'node:path';
import { NODE_MODULES, VENV, writeSettings } from '../support/cleanup.js';
import { exec } from '../support/programs.js';
import { addWorktree, commit, git, makeRepository } from '../support/repositories.js';
import { writeFiles } from '../support/scratch.js';

export const MARKER = 'only-copy-7f3a91';

const SOURCE = 'src/index.js';
const edit = (folder) => writeFiles(folder, { [SOURCE]: `${MARKER}\n` });
const mayFail = (folder, ...args) =>
  spawnSync('git', ['-C', folder, '-c', 'user.name=T', '-c', 'user.email=t@example.com', ...args]);
const ignore = (repository, pattern) =>
  appendFileSync(path.join(repository, '.git/info/exclude'), `${pattern}\n`);

/** Commits the marker, and moves the branch back. Gives the commit. */
function strayCommit(worktree) {
  const stray = commit(worktree, { 'stray.txt': MARKER });
  git(worktree, 'reset', '--quiet', '--hard', 'HEAD~1');
  return stray;
}

function forgetReflog({ admin }) {
  rmSync(path.join(admin, 'logs'), { recursive: true });
  rmSync(path.join(admin, 'ORIG_HEAD'));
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

function inPrimaryThenWorktree({ repository, worktree }, contents) {
  commit(repository, contents);
  git(worktree, 'merge', '--quiet', '--ff-only', 'main');
}

export const HIDDEN_EDITS = {
  'an edit': { kept: 'uncommitted_changes', build: ({ worktree }) => edit(worktree) },
  'a staged edit that the file no longer has': {
    kept: 'uncommitted_changes',
    build({ worktree }) {
      git(edit(worktree), 'add', SOURCE);
      git(worktree, 'restore', '--source=HEAD', SOURCE);
    },
  },
  'a file with an intent to add': {
    kept: 'uncommitted_changes',
    build: ({ worktree }) => git(writeFiles(worktree, { 'new.txt': MARKER }), 'add', '-N', 'new.txt'),
  },
  ...Object.fromEntries(
    ['--assume-unchanged', '--skip-worktree'].flatMap((flag) => [
      [
        `an edit under ${flag}`,
        {
          kept: 'uncommitted_changes',
          build: ({ worktree }) => (git(worktree, 'update-index', flag, SOURCE), edit(worktree)),
        },
      ],
      [
        `${flag} on an unchanged file`,
        { marker: false, build: ({ worktree }) => git(worktree, 'update-index', flag, SOURCE) },
      ],
      [
        `${flag} on an absent file`,
        {
          marker: false,
          build: ({ worktree }) => (
            git(worktree, 'update-index', flag, SOURCE),
            rmSync(path.join(worktree, SOURCE))
          ),
        },
      ],
    ]),
  ),
  'an edit with the old size and mtime, where git does not trust ctime': {
    kept: 'uncommitted_changes',
    build({ worktree }) {
      const file = path.join(worktree, SOURCE);
      git(worktree, 'config', 'core.trustctime', 'false');
      git(worktree, 'config', 'core.checkStat', 'minimal');
      utimesSync(file, 1e9, 1e9);
      git(worktree, 'status');
      writeFiles(worktree, { [SOURCE]: MARKER.padEnd(statSync(file).size) });
      utimesSync(file, 1e9, 1e9);
    },
  },
  'an edit that a file monitor denies': {
    kept: 'uncommitted_changes',
    build({ worktree, home }) {
      writeFiles(home, { monitor: '#!/bin/sh\nprintf "token\\0"\n' });
      chmodSync(path.join(home, 'monitor'), 0o755);
      git(worktree, 'config', 'core.fsmonitor', path.join(home, 'monitor'));
      git(worktree, 'status');
      git(worktree, 'status');
      edit(worktree);
    },
  },
  'an edit where core.worktree names another folder': {
    kept: 'uncommitted_changes',
    build({ repository, worktree }) {
      git(worktree, 'config', 'extensions.worktreeConfig', 'true');
      git(worktree, 'config', '--worktree', 'core.worktree', repository);
      edit(worktree);
    },
  },
  'a staged edit that a replace ref hides': {
    kept: 'uncommitted_changes',
    build({ worktree }) {
      git(edit(worktree), 'add', SOURCE);
      git(
        worktree,
        'replace',
        'HEAD',
        git(worktree, 'commit-tree', '-m', 'fake', git(worktree, 'write-tree')),
      );
    },
  },
  'a mode change that core.fileMode hides': {
    kept: 'uncommitted_changes',
    marker: false,
    build: ({ worktree }) => (
      git(worktree, 'config', 'core.fileMode', 'false'),
      chmodSync(path.join(worktree, SOURCE), 0o755)
    ),
  },
  'a deleted file': {
    kept: 'uncommitted_changes',
    marker: false,
    build: ({ worktree }) => rmSync(path.join(worktree, SOURCE)),
  },
  'an untracked file that status.showUntrackedFiles hides': {
    kept: 'untracked_files',
    build: ({ worktree }) =>
      git(writeFiles(worktree, { 'notes.txt': MARKER }), 'config', 'status.showUntrackedFiles', 'no'),
  },
  'a file that core.ignoreCase takes for a tracked one': {
    build: ({ worktree }) =>
      git(writeFiles(worktree, { 'src/INDEX.js': MARKER }), 'config', 'core.ignoreCase', 'true'),
  },
  'an edit outside the sparse patterns': {
    kept: 'uncommitted_changes',
    build: ({ worktree }) => (git(worktree, 'sparse-checkout', 'set', 'docs'), edit(worktree)),
  },
  'lines that a clean filter strips': {
    build(scene) {
      git(scene.repository, 'config', 'filter.strip.clean', `grep -v ${MARKER.slice(0, 9)}`);
      inPrimaryThenWorktree(scene, { '.gitattributes': '*.js filter=strip\n' });
      appendFileSync(path.join(scene.worktree, SOURCE), `${MARKER}\n`);
      git(scene.worktree, 'add', SOURCE);
    },
  },
  'text that the ident attribute strips': {
    build(scene) {
      inPrimaryThenWorktree(scene, { '.gitattributes': '*.c ident\n', 'a.c': '$Id$\n' });
      git(writeFiles(scene.worktree, { 'a.c': `$Id: ${MARKER} $\n` }), 'add', 'a.c');
    },
  },
  'converted line endings': {
    marker: false,
    build: (scene) =>
      inPrimaryThenWorktree(scene, { '.gitattributes': '*.txt eol=crlf\n', 'a "b"\n.txt': 'one\ntwo\n' }),
  },
};

export const IGNORED_THINGS = {
  'a new, empty worktree': { marker: false, build() {} },
  'a copied .env': { build: ({ worktree }) => writeFiles(worktree, { '.env': MARKER, ...NODE_MODULES }) },
  'a file that only info/exclude ignores': {
    build: ({ repository, worktree }) => (
      ignore(repository, 'notes'),
      writeFiles(worktree, { 'notes/deep/plan.md': MARKER })
    ),
  },
  'a file that only the global excludes file ignores': {
    build: ({ home, worktree }) => (
      writeFiles(home, { '.config/git/ignore': 'TODO\n' }),
      writeFiles(worktree, { TODO: MARKER })
    ),
  },
  'a folder that ignores itself': {
    build: ({ worktree }) => writeFiles(worktree, { 'scratch/.gitignore': '*\n', 'scratch/a': MARKER }),
  },
  'a node_modules with no manifest': {
    build: ({ worktree }) => writeFiles(worktree, { 'docs/node_modules/notes': MARKER }),
  },
  'notes in __pycache__': {
    build: ({ repository, worktree }) => (
      ignore(repository, '__pycache__'),
      writeFiles(worktree, { '__pycache__/a.pyc': '', '__pycache__/notes': MARKER })
    ),
  },
  'notes in a virtual environment': {
    build: ({ worktree }) => writeFiles(worktree, { ...VENV, '.venv/notes/a.md': MARKER }),
  },
  'a secret in an activate script': {
    build: ({ worktree }) => writeFiles(worktree, { ...VENV, '.venv/bin/activate': MARKER }),
  },
  'an ignored FIFO and a dangling link': {
    marker: false,
    build: ({ worktree }) => (
      exec('mkfifo', [path.join(worktree, 'pipe.local')]),
      symlinkSync('/nowhere', path.join(worktree, 'link.local'))
    ),
  },
  'a read-only ignored folder': {
    build: ({ worktree }) =>
      chmodSync(path.join(writeFiles(worktree, { 'a.local/b': MARKER }), 'a.local'), 0o555),
  },
  'an unreadable ignored folder': {
    kept: 'unreadable',
    marker: false,
    build: ({ worktree }) => mkdirSync(path.join(worktree, 'a.local'), { mode: 0 }),
  },
  'more ignored bytes than may be saved': {
    kept: 'too_much_to_save',
    build: ({ worktree }) => (
      writeSettings('save_limit = "1KiB"'),
      writeFiles(worktree, { 'db.local': MARKER.repeat(100) })
    ),
  },
  'many ignored bytes that are disposable': {
    marker: false,
    build: ({ worktree }) => (
      writeSettings('save_limit = "1KiB"\ndisposable = ["out.local/"]'),
      writeFiles(worktree, { 'out.local/a': 'x'.repeat(2000) })
    ),
  },
  'a repository in an ignored folder': {
    kept: 'nested_repository',
    build: ({ worktree }) =>
      makeRepository({ folder: path.join(worktree, 'fork.local'), files: { a: MARKER } }),
  },
  'a bare repository in an ignored folder': {
    kept: 'nested_repository',
    marker: false,
    build: ({ worktree }) => git(worktree, 'init', '--quiet', '--bare', 'backup.local'),
  },
  'a repository with work of its own in node_modules': {
    kept: 'nested_repository',
    build: ({ worktree }) =>
      makeRepository({ folder: path.join(worktree, 'node_modules/fork'), files: { a: MARKER } }),
  },
  'an edited clone in node_modules': {
    kept: 'nested_repository',
    build: ({ repository, worktree }) => (
      git(worktree, 'clone', '--quiet', repository, 'node_modules/clone'),
      edit(path.join(worktree, 'node_modules/clone'))
    ),
  },
  'an untouched clone in node_modules': {
    marker: false,
    build: ({ repository, worktree }) => git(worktree, 'clone', '--quiet', repository, 'node_modules/clone'),
  },
  'a worktree in an ignored folder': {
    kept: 'nested_repository',
    build: ({ repository, worktree }) =>
      edit(addWorktree(repository, 'inner', path.join(worktree, 'inner.local'))),
  },
  'a file in the folder of a submodule that was never set up': {
    build({ repository, worktree }) {
      git(
        repository,
        'update-index',
        '--add',
        '--cacheinfo',
        `160000,${git(repository, 'rev-parse', 'HEAD')},vendor`,
      );
      git(repository, 'commit', '--quiet', '-m', 'Add a submodule');
      git(worktree, 'merge', '--quiet', '--ff-only', 'main');
      writeFiles(worktree, { 'vendor/notes': MARKER });
    },
  },
};

export const GIT_STATE = {
  'a commit that only the reflog holds': {
    build: ({ worktree }) => (git(worktree, 'checkout', '--quiet', '--detach'), strayCommit(worktree)),
  },
  'a commit that only ORIG_HEAD holds': {
    build: ({ worktree, admin }) => (
      strayCommit(worktree),
      rmSync(path.join(admin, 'logs'), { recursive: true })
    ),
  },
  'a commit that only a private ref holds': {
    build: (scene) => (
      git(scene.worktree, 'update-ref', 'refs/worktree/keep', strayCommit(scene.worktree)),
      forgetReflog(scene)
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
    kept: 'git_failed',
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
      writeFiles(scene.admin, { REBASE_HEAD: `${strayCommit(scene.worktree)}\n` }),
      forgetReflog(scene)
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

function pointedAt(point) {
  return {
    kept: 'pointed_at',
    marker: false,
    build({ repository, worktree }) {
      const other = edit(addWorktree(repository, 'other'));
      point({ repository, worktree: writeFiles(worktree, NODE_MODULES), other });
    },
  };
}

const SITE_PACKAGES = '.venv/lib/python3.11/site-packages';

export const POINTERS = {
  "another worktree's node_modules that links into it": pointedAt(({ other }) =>
    symlinkSync('../topic/node_modules', path.join(other, 'node_modules')),
  ),
  'a linked package in the primary': pointedAt(({ repository, worktree }) =>
    symlinkSync(worktree, path.join(writeFiles(repository, NODE_MODULES), 'node_modules/app')),
  ),
  'a chain of links through a third place': pointedAt(({ worktree, other }) => {
    symlinkSync(worktree, path.join(process.env.HOME, 'global'));
    symlinkSync(path.join(process.env.HOME, 'global'), path.join(other, 'app.local'));
  }),
  'an editable install by .pth': pointedAt(({ worktree, other }) =>
    writeFiles(other, { ...VENV, [`${SITE_PACKAGES}/app.pth`]: `${worktree}/src\n` }),
  ),
  'an editable install by finder': pointedAt(({ worktree, other }) =>
    writeFiles(other, {
      ...VENV,
      [`${SITE_PACKAGES}/__editable___app_finder.py`]: `MAPPING = {'app': '${worktree}/src'}\n`,
    }),
  ),
  'core.hooksPath': pointedAt(({ repository, worktree }) =>
    git(repository, 'config', 'core.hooksPath', path.join(worktree, 'hooks')),
  ),
  'a relative core.hooksPath and links of its own': {
    marker: false,
    build({ repository, worktree }) {
      git(repository, 'config', 'core.hooksPath', '.husky');
      symlinkSync(
        path.join(worktree, 'src'),
        path.join(writeFiles(worktree, NODE_MODULES), 'node_modules/app'),
      );
    },
  },
};
