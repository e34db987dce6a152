import { copyFileSync, mkdirSync } from 'node:fs';
import path from 'node:path';
import test from 'ava';
import * as library from 'coppice/cutover';
import { fixtures } from '../support/locations.js';
import { scratchFolder, writeFiles } from '../support/scratch.js';
import { pointAt, stampFile, stampOf, supervisorFolder, workerFolder } from './fleet.js';

const { CUTOVER_REASONS: WHY, migrateCastleCutover, planCastleCutover, resolveCutoverActive } = library;

test('the plan follows the table, in its order', (t) => {
  const plan = planCastleCutover({
    supervisor: { pid: 10, live: true },
    workers: [
      { workerId: 'w1', issue: 7, pid: 11, live: true, workspace: '/w1' },
      { workerId: 'w2', issue: 8, pid: 12, live: true, workspace: '/w2', unit: 'w2.service' },
      { workerId: 'w3', issue: null, pid: 13, live: false, workspace: '/w3' },
      { workerId: 'w4', pid: null, live: true, workspace: '/w4' },
    ],
    worktrees: [
      { path: '/here', present: true },
      { path: '/gone', present: false },
    ],
  });
  t.deepEqual(plan, {
    actions: [
      { kind: 'stop-supervisor', subject: 'supervisor pid 10', reason: WHY.supervisorStopped, pid: 10 },
      {
        kind: 'quiesce-worker',
        subject: 'w1 (#7)',
        reason: WHY.workerQuiesced,
        pid: 11,
        issue: 7,
        path: '/w1',
      },
      { kind: 'prune-worktree', subject: '/gone', reason: WHY.worktreePruned, path: '/gone' },
    ],
    kept: [
      { subject: 'w1 (#7) workspace', reason: WHY.workerDead },
      { subject: 'w2 (#8)', reason: WHY.workerDaemonBorn },
      { subject: 'w3', reason: WHY.workerDead },
      { subject: 'w4', reason: WHY.workerDead },
      { subject: '/here', reason: WHY.worktreeKept },
    ],
  });
  t.is(
    library.summarizeCastleCutover(plan),
    'castle cutover: 1 supervisor stopped, 1 worker(s) quiesced, 1 worktree registration(s) pruned, 5 artifact(s) left in place',
  );
  t.deepEqual(
    planCastleCutover({ supervisor: { pid: 10, live: false }, workers: [], worktrees: [] }).actions,
    [],
  );
});

test('only an explicit word opens the gate', (t) => {
  for (const word of ['1', ' TRUE ', 'Yes\n']) t.true(resolveCutoverActive({ RED_CASTLE_CUTOVER: word }));
  for (const word of [undefined, '', '0', 'on', '11']) {
    t.false(resolveCutoverActive({ RED_CASTLE_CUTOVER: word }));
  }
  t.false(resolveCutoverActive({ RED_CASTLE_CUTOVER: '1' }, false));
  t.false(resolveCutoverActive({}, 'false'));
  t.true(resolveCutoverActive({}, true));
});

test("a caller's own steps replace ours, and a second run calls none of them", async (t) => {
  const root = scratchFolder();
  writeFiles(supervisorFolder(root), { 'afk-supervisor.pid': '4999990' });
  for (const index of [1, 2, 3]) pointAt(workerFolder(root, `w${index}`, index), 4_999_990 + index);
  const calls = [];
  const spy = (name, answer) => (argument) => (calls.push(`${name} ${argument}`), answer(argument));
  const deps = {
    isLivePid: spy('live', () => true),
    stopTree: spy('stop', async (pid) => pid !== 4_999_992),
    listWorktrees: spy('list', () => [root, `${root}/gone`, `${root}/gone-too`]),
    pruneWorktrees: spy('prune', () => {}),
    workerUnits: () => ({ w3: 'w3.service' }),
    now: () => new Date(0),
    notice: spy('notice', () => {}),
  };
  const result = await migrateCastleCutover(root, { env: { RED_CASTLE_CUTOVER: '1' }, deps });
  t.like(result, {
    status: 'migrated',
    reportPath: stampFile(root),
    report: { at: '1970-01-01T00:00:00.000Z' },
  });
  t.deepEqual(stampOf(root), result.report);
  t.deepEqual(result.report.moved, {
    stopped: ['supervisor pid 4999990'],
    quiesced: ['w1 (#1)'],
    pruned: [`${root}/gone`, `${root}/gone-too`],
    failed: ['w2 (#2)'],
  });
  const steps = calls.filter((call) => /^(stop|prune)/.test(call));
  // The workers are stopped in parallel.
  t.deepEqual(
    [steps[0], new Set(steps.slice(1, 3)), ...steps.slice(3)],
    ['stop 4999990', new Set(['stop 4999991', 'stop 4999992']), `prune ${root}`],
  );
  t.regex(calls.at(-1), /1 worker\(s\) quiesced, .* 1 failed$/);
  calls.length = 0;
  t.is((await migrateCastleCutover(root, { cutoverActive: true, deps })).status, 'already-migrated');
  t.deepEqual(calls, []);
});

test('a stored stamp and journal still open', async (t) => {
  const root = scratchFolder();
  for (const name of ['castle/cutover.toon', 'coppice-cutover/journal.jsonl']) {
    const file = path.join(root, '.red/state', name);
    mkdirSync(path.dirname(file), { recursive: true });
    copyFileSync(path.join(fixtures, 'cutover', path.basename(name)), file);
  }
  t.like(await library.readCutoverStatus(root), {
    status: 'migrated',
    report: { moved: { quiesced: ['w1 (#1)'] } },
    failures: [{ subject: 'w2 (#2)', cause: 'the host refused to stop it' }],
  });
});
