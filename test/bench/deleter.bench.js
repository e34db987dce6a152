import { rmSync } from 'node:fs';
import path from 'node:path';
import { Tree } from '../../dist/system/tree.js';
import { exec } from '../support/programs.js';
import { scratchFolder } from '../support/scratch.js';
import { enterSandbox } from '../support/sandbox.js';
import { writeNodeModules } from './node-modules.js';
import { compare, PLACES, printHeader, timeCommand } from './stopwatch.js';

await enterSandbox();

function onFreshTree(remove) {
  return async () => {
    const folder = writeNodeModules(path.join(scratchFolder(), 'node_modules'), 100_000);
    exec('sync', ['-f', folder]);
    const startedMs = performance.now();
    await remove(folder);
    return { ms: performance.now() - startedMs };
  };
}

printHeader('100,000 files', 'Time', 'Against coppice');
for (const { place, rounds, within } of PLACES) {
  await within(() =>
    compare(rounds, {
      [`Snapshot and delete, ${place}`]: onFreshTree((folder) => Tree.with(folder, (tree) => tree.delete())),
      '`rm -rf`': onFreshTree((folder) => timeCommand('rm', '-rf', folder)),
      '`fs.rmSync`': onFreshTree((folder) => rmSync(folder, { recursive: true })),
    }),
  );
}
