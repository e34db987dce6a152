// `scan --everywhere` over a home folder of a million plain files, none of them in a folder that the search skips.
import assert from 'node:assert/strict';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import path from 'node:path';
import { addWorktree, makeRepository } from '../support/repositories.js';
import { enterSandbox } from '../support/sandbox.js';
import { freshHome } from '../support/scratch.js';
import { hideTemporaryFolders } from '../support/temporary-folders.js';
import { compare, inMemory, printHeader, timeCommand, timeCoppice } from './stopwatch.js';

await enterSandbox();
hideTemporaryFolders();

const [FILES, FILES_A_FOLDER] = [1_000_000, 20];

await inMemory(async () => {
  const home = freshHome();
  for (let index = 0; index < FILES / FILES_A_FOLDER; index++) {
    const folder = path.join(home, 'documents', ...String(index).padStart(5, '0').match(/..?/g));
    mkdirSync(folder, { recursive: true });
    for (let file = 0; file < FILES_A_FOLDER; file++) closeSync(openSync(`${folder}/note-${file}.txt`, 'w'));
  }
  const worktree = addWorktree(makeRepository({ folder: path.join(home, 'code/app') }), 'topic');
  printHeader('1,000,000 files in 50,000 folders', 'Time', 'Against coppice');
  await compare(9, {
    '`scan --everywhere`': () => {
      const run = timeCoppice('scan', '--everywhere');
      assert.ok(run.json.candidates.some((row) => row.path === worktree));
      return run;
    },
    '`du -s`': () => timeCommand('du', '-s', home),
  });
});
