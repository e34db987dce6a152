import { rmSync } from 'node:fs';
import path from 'node:path';
import { Tree } from '../../dist/system/tree.js';
import { exec } from '../support/programs.js';
import { scratchFolder } from '../support/scratch.js';
import { enterSandbox } from '../support/sandbox.js';
import { writeNodeModules } from './node-modules.js';
import { beside, printHeader, printRow, race, seconds, timeCommand } from './stopwatch.js';

await enterSandbox();

const inMemory = scratchFolder();
exec('mount', ['-t', 'tmpfs', 'bench', inMemory]);

printHeader('100,000 files', 'Walk and delete', 'The deletion alone', '`rm -rf`', '`fs.rmSync`');
for (const [name, parent] of Object.entries({ 'On disk': scratchFolder(), 'On tmpfs': inMemory })) {
  const onFreshTree = (remove) => async () => {
    const folder = writeNodeModules(path.join(parent, 'node_modules'), 100_000);
    exec('sync', ['-f', parent]);
    let startedMs = performance.now();
    await remove(folder, () => (startedMs = performance.now()));
    return performance.now() - startedMs;
  };
  const [whole, alone, rm, node] = await race(3, [
    onFreshTree((folder) => Tree.with(folder, (tree) => tree.delete())),
    onFreshTree((folder, restart) => Tree.with(folder, (tree) => (restart(), tree.delete()))),
    onFreshTree((folder) => timeCommand('rm', '-rf', folder)),
    onFreshTree((folder) => rmSync(folder, { recursive: true })),
  ]);
  printRow(name, seconds(whole), seconds(alone), beside(rm, alone), beside(node, alone));
}
