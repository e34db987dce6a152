import { existsSync } from 'node:fs';
import { testNeeding } from '../support/needs.js';
import { haltedBatch } from './support/halts.js';

const test = testNeeding('sandbox');

// Each write of the batch itself, with whether the action and the journal's row come before it.
const STEPS = [
  [{ name: '.attempt.json.pending' }, false, 0],
  [{ name: 'attempt.json', after: true }, false, 0],
  [{ name: 'terminal-native.json' }, true, 0],
  [{ name: 'final-ledger.jsonl' }, true, 0],
  [{ name: 'ack.json' }, true, 1],
  [{ name: 'ack.json', after: true }, true, 1],
  [{ name: 'stopped-1.json' }, true, 1],
];

for (const [where, hasActed, rowCount] of STEPS) {
  for (const effect of ['kill', 'fail']) {
    test(`${effect} ${where.after ? 'after' : 'at'} ${where.name} halts the batch for good`, async (t) => {
      const flags = where.name.startsWith('stopped') ? ['--max-candidates', '1'] : [];
      const { caches, result, rows } = await haltedBatch(t, ['batch', effect, where], flags);
      t.deepEqual([!existsSync(caches[0]), rows.length], [hasActed, rowCount]);
      if (effect === 'kill') return t.is(result.signal, 'SIGKILL');
      t.is(result.exitCode, 3);
      t.is(result.json.kind, 'cleanup_terminal_publication_failure');
      t.regex(result.json.error, /EIO/);
      if (hasActed && flags.length === 0) t.is(result.json.row.receipt.decision, 'removed_cache');
    });
  }
}

for (const [effect, error] of [
  ['loseNode', 'runner_error:not_found'],
  ['spoilNode', 'runner_error:cannot_start'],
]) {
  test(`a runner that does not start is journaled, and halts with ${error}`, async (t) => {
    const { caches, result, rows } = await haltedBatch(t, ['batch', effect, { name: 'attempt.json' }]);
    t.deepEqual([result.exitCode, result.json], [3, { invoked: 1, remaining: 1, stop_reason: error }]);
    t.like(rows, [{ error, exit_code: null, receipt: null }]);
    t.true(existsSync(caches[0]));
  });
}
