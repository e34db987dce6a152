// Each input at its usual size and at ten times that.
import assert from 'node:assert/strict';
import { enterSandbox } from '../support/sandbox.js';
import { makeLongHistory, makeProject } from './projects.js';
import { inMemory, printHeader, printRow, seconds, timeCoppice } from './stopwatch.js';

await enterSandbox();

function run(command, { repository }, count) {
  const result = timeCoppice(
    command,
    repository,
    '--older-than',
    '0s',
    ...(command === 'clean' ? ['--yes'] : []),
  );
  assert.equal(result.json.totals[command === 'clean' ? 'removed' : 'removable'].count, count);
  return result;
}

const INPUTS = [
  ['`clean`', 'files in one cache', 100_000, (size) => run('clean', makeProject(1, size), 1)],
  ['`scan`', 'commits since a squash merge', 10_000, (size) => run('scan', makeLongHistory(size), 2)],
];

printHeader('Command', 'Usual size', 'Time, memory', 'At ten times the size');
for (const [command, unit, size, measure] of INPUTS) {
  const results = [];
  for (const each of [size, size * 10]) {
    const { ms, peakMb } = await inMemory(() => measure(each));
    results.push(`${seconds(ms)}, ${peakMb} MB`);
  }
  printRow(command, `${size.toLocaleString('en-US')} ${unit}`, ...results);
}
