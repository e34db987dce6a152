import { appendFileSync, chmodSync, rmSync, statSync, utimesSync } from 'node:fs';
import path from 'node:path';
import { commit, git } from '../../support/repositories.js';
import { writeFiles } from '../../support/scratch.js';
import { edit, MARKER, SOURCE } from './marker.js';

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
