// `scan --everywhere` over a large home folder.
import assert from 'node:assert/strict';
import { enterSandbox } from '../support/sandbox.js';
import { hideTemporaryFolders } from '../support/temporary-folders.js';
import { makeLargeHome } from './projects.js';
import { compare, inMemory, printHeader, timeCommand, timeCoppice } from './stopwatch.js';

await enterSandbox();
hideTemporaryFolders();

await inMemory(async () => {
  const { home, worktree } = makeLargeHome();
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
