import path from 'node:path';
import { exec } from '../support/programs.js';
import { addWorktree, commit, makeRepository } from '../support/repositories.js';
import { freshHome } from '../support/scratch.js';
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
