import { takeInventory } from '../../dist/managed/index.js';
import { testNeeding } from '../support/needs.js';
import { UNTIL_HUNG_SECONDS } from './support/fault.js';
import { haltedBatch } from './support/halts.js';
import { readJson } from './support/workspace.js';

const test = testNeeding('sandbox');

const GATE_INPUT = { name: 'task.json' };
const ELIGIBLE = { name: 'eligible.json' };
const ISOLATED = { name: 'action-started.json' };
const DELETED = { name: 'tasks.jsonl', nth: 2 };

const CASES = [
  ...[GATE_INPUT, ELIGIBLE, ISOLATED, DELETED].flatMap((where) => [
    ['kill', where, 'runner_signal'],
    ['hang', where, 'timeout_group_terminated'],
  ]),
  ['fail', GATE_INPUT, 'unclassifiable_outcome'],
  ['fail', ELIGIBLE, 'unclassifiable_outcome'],
  ['fail', DELETED, 'exit_3_unclassified'],
  ['meddle', ISOLATED, 'removed_with_anomaly'],
  ['crowd', ISOLATED, 'isolation_anomaly'],
  ['leaveChild', ISOLATED, 'runner_group_residue:terminated'],
  ['chatter', ISOLATED, 'unclassifiable_outcome'],
  ['flood', GATE_INPUT, 'native_capture_output_cap'],
  ['bloat', GATE_INPUT, 'native_capture_failed'],
  ['hang', GATE_INPUT, 'timeout_group_survival_unverified', { survivor: 'sleep' }],
  ['leaveChild', ISOLATED, 'runner_group_residue:survival_unverified', { survivor: 'sleep' }],
  ['exit0', GATE_INPUT, 'unclassifiable_outcome'],
];

for (const [effect, where, stopReason, more] of CASES) {
  test(`${effect} at ${where.name} in the runner is journaled, and halts with ${stopReason}`, async (t) => {
    const flags = effect === 'hang' ? ['--candidate-timeout-seconds', String(UNTIL_HUNG_SECONDS)] : [];
    const { w, caches, result, rows } = await haltedBatch(t, ['candidate', effect, where, more], flags);
    t.is(result.exitCode, 3);
    t.deepEqual(result.json, { invoked: 1, remaining: 1, stop_reason: stopReason });
    t.is(rows.length, 1);

    await w.nextRun();
    const { excluded_paths } = readJson((await takeInventory(w.binding)).historyExclusions);
    t.deepEqual(
      excluded_paths,
      [ISOLATED, DELETED].includes(where) ? [caches[0]] : [],
      'a later cleanup avoids what may be half done',
    );
  });
}
