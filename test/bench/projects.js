import { closeSync, cpSync, mkdirSync, openSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { exec } from '../support/programs.js';
import { addWorktree, commit, git, makeRepository } from '../support/repositories.js';
import { freshHome, writeFiles } from '../support/scratch.js';
import { writeNodeModules } from './node-modules.js';

const SOURCES = Object.fromEntries(
  Array.from({ length: 200 }, (_, index) => [
    `src/part-${index % 20}/${index}.js`,
    `// ${index}\n`.repeat(300),
  ]),
);

/** A repository of 200 source files, and finished worktrees with a `node_modules` each. */
export function makeProject(worktreeCount, filesEach) {
  freshHome();
  const repository = makeRepository({ files: SOURCES });
  const worktrees = Array.from({ length: worktreeCount }, (_, index) =>
    addWorktree(repository, `topic-${index}`),
  );
  for (const worktree of worktrees) writeNodeModules(path.join(worktree, 'node_modules'), filesEach);
  // So that no worktree is at the tip, where its merge needs no proof.
  commit(repository, {}, 'Later');
  exec('sync', ['-f', repository]);
  return { repository, worktrees, folder: path.dirname(repository) };
}

/** Small finished worktrees. All but the first are copies, since `git worktree add` slows down with each one. */
export function makeManyWorktrees(count) {
  freshHome();
  const repository = makeRepository();
  const first = addWorktree(repository, 'topic-0');
  const inGit = (name) => path.join(repository, '.git', name);
  const tip = readFileSync(inGit('refs/heads/topic-0'));
  for (let index = 1; index < count; index++) {
    const name = `topic-${index}`;
    const [worktree, admin] = [path.join(repository, '..', name), inGit(`worktrees/${name}`)];
    cpSync(first, worktree, { recursive: true, verbatimSymlinks: true });
    cpSync(inGit('worktrees/topic-0'), admin, { recursive: true });
    writeFiles(worktree, { '.git': `gitdir: ${admin}\n` });
    writeFiles(admin, { gitdir: `${worktree}/.git\n`, HEAD: `ref: refs/heads/${name}\n` });
    writeFiles(inGit('refs/heads'), { [name]: tip });
  }
  // A copied install has other times than a real one, and would be stored as edited.
  for (let index = 0; index < count; index++) {
    writeNodeModules(path.join(repository, `../topic-${index}/node_modules`), 20);
  }
  commit(repository, {}, 'Later');
  return repository;
}

/** One worktree of tracked files of 1 KB, 50 to a folder. The primary has none of them checked out. */
export function makeEditedWorktree(fileCount, isEdited) {
  freshHome();
  const repository = makeRepository();
  const names = Array.from(
    { length: fileCount },
    (_, index) => `src/part-${Math.floor(index / 50)}/${index}.js`,
  );
  const text = (name) => `// ${name}\n`.repeat(45);
  const header =
    'commit refs/heads/main\ncommitter T <t@example.com> 1700000000 +0000\ndata 0\nfrom main^0\n';
  const files = names.map((name) => `M 100644 inline ${name}\ndata <<END\n${text(name)}END\n`);
  git(repository, 'switch', '--quiet', '--detach');
  exec('git', ['-C', repository, 'fast-import', '--quiet'], { input: header + files.join('') });
  const worktree = path.join(repository, '../topic');
  git(repository, 'worktree', 'add', '--quiet', '-b', 'topic', worktree, 'main');
  if (isEdited) {
    writeFiles(worktree, Object.fromEntries(names.map((name) => [name, `${text(name)}edited\n`])));
  }
  return repository;
}

/** One branch is squashed and edited over, and then all the history follows. The other is never merged. */
export function makeLongHistory(commitCount) {
  const project = makeProject(2, 100);
  const { repository, worktrees } = project;
  commit(worktrees[0], { 'hot.txt': 'topic' });
  commit(worktrees[1], { 'hot.txt': 'unmerged' });
  commit(repository, { 'hot.txt': 'topic' }, 'Squash');
  const parent = `from ${git(repository, 'rev-parse', 'main')}\n`;
  const commits = Array.from({ length: commitCount }, (_, index) => {
    const file = index % 100 === 0 ? 'hot.txt' : `log/${index % 50}.txt`;
    const header = `commit refs/heads/main\ncommitter T <t@example.com> ${2e9 + index} +0000\ndata 0\n${index === 0 ? parent : ''}`;
    return `${header}M 100644 inline ${file}\ndata <<END\n${index}\nEND\n`;
  });
  exec('git', ['-C', repository, 'fast-import', '--quiet'], { input: commits.join('\n') });
  return project;
}

/** A million plain files in 50,000 folders, none of which a search skips, and one worktree. */
export function makeLargeHome() {
  const home = freshHome();
  for (let index = 0; index < 50_000; index++) {
    const folder = path.join(home, 'documents', ...String(index).padStart(5, '0').match(/..?/g));
    mkdirSync(folder, { recursive: true });
    for (let file = 0; file < 20; file++) closeSync(openSync(`${folder}/note-${file}.txt`, 'w'));
  }
  return { home, worktree: addWorktree(makeRepository({ folder: path.join(home, 'code/app') }), 'topic') };
}
