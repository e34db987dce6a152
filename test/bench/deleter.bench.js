import { rmSync } from 'node:fs';
import path from 'node:path';
import { Tree } from '../../dist/system/tree.js';
import { exec } from '../support/programs.js';
import { scratchFolder } from '../support/scratch.js';
import { enterSandbox } from '../support/sandbox.js';
import { writeNodeModules } from './node-modules.js';
import { beside, PLACES, printHeader, printRow, race, seconds, timeCommand } from './stopwatch.js';

await enterSandbox();

function onFreshTree(remove) {
  return async () => {
    const folder = writeNodeModules(path.join(scratchFolder(), 'node_modules'), 100_000);
    exec('sync', ['-f', folder]);
    const startedMs = performance.now();
    await remove(folder);
    return performance.now() - startedMs;
  };
}

printHeader('100,000 files', 'Snapshot and delete', '`rm -rf`', '`fs.rmSync`');
for (const { place, rounds, within } of PLACES) {
  const [ours, rm, node] = await within(() =>
    race(rounds, [
      onFreshTree((folder) => Tree.with(folder, (tree) => tree.delete())),
      onFreshTree((folder) => timeCommand('rm', '-rf', folder)),
      onFreshTree((folder) => rmSync(folder, { recursive: true })),
    ]),
  );
  printRow(place, seconds(ours), beside(rm, ours), beside(node, ours));
}
