import assert from 'node:assert/strict';
import { enterSandbox } from '../support/sandbox.js';
import { makeProject } from './projects.js';
import {
  beside,
  PLACES,
  printHeader,
  printRow,
  race,
  seconds,
  timeCommand,
  timeCoppice,
} from './stopwatch.js';

await enterSandbox();

printHeader('Job', 'coppice', 'Peak memory', 'Peer');

let peakMb = 0;
function ours(decision, count, ...args) {
  const run = timeCoppice(...args, '--older-than', '0s');
  assert.equal(run.json.totals[decision].count, count);
  peakMb = Math.max(peakMb, run.peakMb);
  return run.ms;
}

for (const { place, within } of PLACES) {
  const [clean, rm] = await within(() =>
    race(1, [
      () => ours('removed', 4, 'clean', makeProject(4, 100_000).repository, '--yes'),
      () => timeCommand('rm', '-rf', ...makeProject(4, 100_000).worktrees).ms,
    ]),
  );
  printRow(
    `\`clean\`, 4 worktrees of 100,000 files, ${place}`,
    seconds(clean),
    `${peakMb} MB`,
    `\`rm -rf\` ${beside(rm, clean)}`,
  );
  peakMb = 0;
}

for (const { place, within } of PLACES) {
  const [scan, du] = await within(() => {
    const { folder } = makeProject(50, 20_000);
    return race(5, [() => ours('removable', 50, 'scan', folder), () => timeCommand('du', '-s', folder).ms]);
  });
  printRow(
    `\`scan\`, 50 worktrees, 1,000,000 files, ${place}`,
    seconds(scan),
    `${peakMb} MB`,
    `\`du -s\` ${beside(du, scan)}`,
  );
  peakMb = 0;
}
