// Today's commands beside the last release's, on the loads of the other benchmarks. `BENCH_ONLY=TEXT` picks rows.
import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { stateFile, writeSettings } from '../support/cleanup.js';
import { coppiceBin } from '../support/locations.js';
import { enterSandbox } from '../support/sandbox.js';
import { hideTemporaryFolders } from '../support/temporary-folders.js';
import { makeBusyHistory } from './busy-history.js';
import { installRelease, RELEASES } from './peers.js';
import {
  makeEditedWorktree,
  makeLargeHome,
  makeLongHistory,
  makeManyWorktrees,
  makeProject,
} from './projects.js';
import { inMemory, printHeader, printRow, spread, takeTurns, timeCoppiceAt } from './stopwatch.js';

const version = Object.keys(RELEASES).at(-1);
process.env.BENCH_RELEASE ??= installRelease(version);
await enterSandbox();
hideTemporaryFolders();

/** Each run is a first look, with nothing remembered. */
function scanning(count, make) {
  let place;
  return (program) => {
    place ??= make();
    rmSync(stateFile(''), { recursive: true, force: true });
    return timed(program, 'removable', count, 'scan', place);
  };
}

function cleaning(count, make, ...flags) {
  return (program) => inMemory(() => timed(program, 'removed', count, 'clean', make(), '--yes', ...flags));
}

function abandoning(fileCount, isEdited) {
  const make = () => {
    const repository = makeEditedWorktree(fileCount, isEdited);
    writeSettings('save_limit = "1GiB"');
    return repository;
  };
  return cleaning(1, make, '--include', 'abandoned');
}

function timed(program, decision, count, ...args) {
  const { ms, json } = timeCoppiceAt(program, ...args, '--older-than', '0s');
  assert.equal(json.totals[decision].count, count);
  return ms / 1000;
}

const JOBS = {
  '`scan`, 1,000,000 files': scanning(50, () => makeProject(50, 20_000).folder),
  '`scan`, the busy history': scanning(45, () => makeBusyHistory(60, 1500)),
  '`scan`, 100,000 commits': scanning(2, () => makeLongHistory(100_000).repository),
  '`scan`, 100 worktrees': scanning(100, () => makeManyWorktrees(100)),
  '`scan`, 1,000 worktrees': scanning(1000, () => makeManyWorktrees(1000)),
  '`scan --everywhere`': scanning(1, () => (makeLargeHome(), '--everywhere')),
  '`clean`, 200,000 files': cleaning(2, () => makeProject(2, 100_000).repository),
  '`clean`, 100 worktrees': cleaning(100, () => makeManyWorktrees(100)),
  '`clean`, 5,000 unedited files': abandoning(5000, false),
  '`clean`, 5,000 edited files': abandoning(5000, true),
  '`clean`, 50,000 edited files': abandoning(50_000, true),
};

printHeader('Job', version, 'Today', 'Ratio');
for (const [name, job] of Object.entries(JOBS)) {
  if (!name.includes(process.env.BENCH_ONLY ?? '')) continue;
  const contenders = [process.env.BENCH_RELEASE, coppiceBin].map((program) => () => job(program));
  const [released, today] = await inMemory(() => takeTurns(7, contenders));
  const ratios = today.map((taken, round) => taken / released[round]);
  printRow(name, spread(released, ' s'), spread(today, ' s'), spread(ratios, '×'));
}
