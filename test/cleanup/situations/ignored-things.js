import { appendFileSync, chmodSync, mkdirSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { NODE_MODULES, VENV, writeSettings } from '../../support/cleanup.js';
import { exec } from '../../support/programs.js';
import { addWorktree, commit, git, makeRepository } from '../../support/repositories.js';
import { writeFiles } from '../../support/scratch.js';
import { edit, MARKER } from './marker.js';

const ignore = (repository, pattern) =>
  appendFileSync(path.join(repository, '.git/info/exclude'), `${pattern}\n`);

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
  "a setting in a virtual environment's etc": {
    build: ({ worktree }) => writeFiles(worktree, { ...VENV, '.venv/etc/my.conf': MARKER }),
  },
  'an ignored file in a clone kept in a virtual environment': {
    build({ repository, worktree }) {
      git(writeFiles(worktree, VENV), 'clone', '--quiet', repository, '.venv/mine');
      writeFiles(worktree, { '.venv/mine/.env': MARKER });
    },
  },
  'a tracked bare repository': {
    marker: false,
    build({ repository, worktree }) {
      commit(repository, {
        'fix.git/HEAD': 'ref: refs/heads/main\n',
        'fix.git/objects/keep': '',
        'fix.git/refs/keep': '',
      });
      git(worktree, 'merge', '--quiet', '--ff-only', 'main');
    },
  },
  'a shallow clone of a tag, and an empty .git, in node_modules': {
    marker: false,
    build({ repository, worktree }) {
      commit(repository, { a: 'a' });
      git(repository, 'tag', 'v1');
      git(
        worktree,
        'clone',
        '--quiet',
        '--depth=1',
        '--branch=v1',
        `file://${repository}`,
        'node_modules/tagged',
      );
      mkdirSync(path.join(worktree, 'node_modules/odd/.git'), { recursive: true });
    },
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
  'what a managed cleanup left half done': {
    kept: 'managed_attempt',
    build: ({ worktree }) =>
      writeFiles(worktree, {
        '.workspace-cleanup-isolate.a1/.gitignore': '*',
        '.workspace-cleanup-isolate.a1/a': MARKER,
      }),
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
