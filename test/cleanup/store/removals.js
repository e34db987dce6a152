// One thing of each kind that stores something, in a repository with a remote, packed refs and settings to lose.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { history } from '../../../dist/index.js';
import { observe, sh } from '../kinds/round-trip.js';
import { NODE_MODULES, setVariable } from '../../support/cleanup.js';
import { addRemote, addWorktree, git, makeRepository } from '../../support/repositories.js';
import { freshHome, scratchFolder, writeFiles } from '../../support/scratch.js';
import { CALLS } from './steps.js';

export const WORK = `echo first > a; git add a; git commit -qm First; echo second > a; git commit -qam Second
  echo staged > a; git add a; echo edited > a; echo key > .env; echo notes > notes`;

const KINDS = {
  worktree(repository) {
    const folder = addWorktree(repository, 'topic');
    sh(folder, WORK);
    return { folder, include: ['abandoned'], look: () => observe(folder) };
  },
  orphan(repository) {
    const folder = writeFiles(addWorktree(repository, 'topic'), { notes: 'notes' });
    rmSync(path.join(repository, '.git/worktrees'), { recursive: true });
    return { folder, include: ['orphans'], look: () => observe(folder, { isRepository: false }) };
  },
  clone(repository, remote) {
    const folder = path.join(repository, '../copy');
    sh(repository, `git clone -q --no-local ${remote} ../copy; cd ../copy; ${WORK}`);
    return { folder, include: ['clones'], look: () => observe(folder) };
  },
  branch(repository) {
    sh(
      repository,
      `git switch -qc topic; echo a > a; git add a; git commit -qm Draft; git commit -q --amend -m Done
      git switch -q main; git merge -q --squash topic; git commit -qm Squash; git push -q; git config branch.topic.rebase true`,
    );
    const look = () => sh(repository, 'git reflog --format="%H %gs" topic; git config branch.topic.rebase');
    const isThere = () => git(repository, 'branch', '--list', 'topic') !== '';
    return { folder: path.join(repository, '.git/refs/heads/topic'), include: ['branches'], look, isThere };
  },
  registration(repository) {
    const folder = addWorktree(repository, 'topic');
    sh(folder, `git switch -q --detach; ${WORK}; rm -r "$PWD"`);
    const admin = path.join(repository, '.git/worktrees/topic');
    const look = () =>
      sh(
        admin,
        'git --git-dir=. log --format=%H; git --git-dir=. diff --cached; git --git-dir=. reflog; cat gitdir',
      );
    return { folder, include: ['registrations'], look, isThere: () => existsSync(admin) };
  },
  cache(repository) {
    const worktree = writeFiles(addWorktree(repository, 'topic'), { unfinished: '' });
    const [folder, own] = ['node_modules', 'node_modules/mine/index.js'].map((name) =>
      path.join(worktree, name),
    );
    writeFiles(worktree, { ...NODE_MODULES, 'node_modules/mine/index.js': 'mine' });
    return { folder, include: [], look: () => readFileSync(own, 'utf8'), isThere: () => existsSync(own) };
  },
  husk(repository) {
    const folder = writeFiles(path.join(repository, '.claude/worktrees/topic'), {
      '.env': 'key',
      'out/log': 'log',
    });
    return { folder, include: ['orphans'], look: () => observe(folder, { isRepository: false }) };
  },
};

export const KIND_NAMES = Object.keys(KINDS);

/** `rest` shows all else that the repository holds, which no removal may change. */
export function arrange(t, kind, code) {
  const repository = makeRepository({ folder: path.join(code, 'app') });
  const remote = addRemote(repository);
  setVariable(t, 'COPPICE_SCRATCH_ROOTS', code);
  const { folder, include, look, isThere = () => existsSync(folder) } = KINDS[kind](repository, remote);
  sh(repository, 'git tag v1; git branch staging; git config my.setting kept; git pack-refs --all');
  const paths = [repository, ...(['orphan', 'clone'].includes(kind) ? [code] : [])];
  const options = { paths, olderThanMs: 0, include };
  return {
    repository,
    remote,
    folder,
    options,
    look,
    isThere,
    remove: () => CALLS.removal(folder, options),
    argumentsOf: (phase) => [
      path.join(import.meta.dirname, 'call.js'),
      JSON.stringify([phase, folder, options]),
    ],
    call: (phase) => CALLS[phase](folder, options),
    rest: () =>
      sh(repository, 'git for-each-ref | grep -v /topic; git config --local --list | grep -v topic'),
  };
}

/** Arranges a kind, runs `script` in it or else in its repository, and removes it. */
export async function removed(t, kind, script = '') {
  freshHome();
  const scene = arrange(t, kind, scratchFolder());
  sh(['worktree', 'clone'].includes(kind) ? scene.folder : scene.repository, script);
  const before = scene.look();
  await scene.remove();
  t.false(scene.isThere());
  return { ...scene, before, saved: (await history()).entries[0].saved.folder };
}
