import { existsSync, renameSync } from 'node:fs';
import path from 'node:path';
import test from 'ava';
import { deleteTrees } from '../../dist/engine/actions/delete-trees.js';
import { withClearance } from '../../dist/engine/clearance.js';
import { ours } from '../../dist/engine/gates/ours.js';
import { allow } from '../../dist/engine/verdict.js';
import { scratchFolder, writeFiles } from '../support/scratch.js';

/** The least that a policy can be: it needs no repository. */
function scratchPolicy({ gates = [ours], action } = {}) {
  const folder = writeFiles(path.join(scratchFolder(), 'scratch'), { 'a/b': 'b' });
  const records = [];
  const recorder = Object.fromEntries(
    ['intent', 'deleting', 'outcome'].map((type) => [type, async () => void records.push(type)]),
  );
  const rules = {
    isolationPrefix: '.aside-',
    deletesInPlace: false,
    protectedPaths: () => [],
    confirmUnused: async () => allow(),
  };
  const policy = { passOptions: {}, gates: () => [gates], recorder, action: { ...rules, ...action } };
  const clear = (act) =>
    withClearance(policy, [{ kind: 'tree', path: folder, root: folder, checkout: null }], act);
  return { folder, records, clear };
}

test('a cleared tree goes, with each step recorded', async (t) => {
  const { folder, records, clear } = scratchPolicy();
  t.like((await clear(deleteTrees)).acted.outcome, { result: 'removed', removed: [folder] });
  t.deepEqual(records, ['intent', 'deleting', 'outcome']);
  t.false(existsSync(folder));
});

test('a gate that throws does not know, and permits nothing', async (t) => {
  const { folder, clear } = scratchPolicy({
    gates: [{ id: 'broken', check: () => Promise.reject(new Error('no')) }],
  });
  t.like(await clear(deleteTrees), {
    acted: null,
    judgements: [{ verdicts: [{ gate: 'broken', answer: 'unknown' }] }],
  });
  t.true(existsSync(folder));
});

test('a clearance does not outlive its pass', async (t) => {
  const { folder, clear } = scratchPolicy();
  const { acted: kept } = await clear(async (clearance) => clearance);
  await t.throwsAsync(deleteTrees(kept), { message: /one action/ });
  t.true(existsSync(folder));
});

test('a folder that takes the place of the cleared one is put back', async (t) => {
  const { folder, clear } = scratchPolicy();
  const { acted } = await clear((clearance) => {
    renameSync(folder, `${folder}-moved`);
    writeFiles(folder, { mine: 'mine' });
    return deleteTrees(clearance);
  });
  t.like(acted.outcome, { result: 'refused', reasons: [{ code: 'changed_since_check' }] });
  t.true(existsSync(path.join(folder, 'mine')));
});

test('a protected path that changes is an anomaly', async (t) => {
  const guarded = scratchFolder();
  const confirmUnused = async () => (renameSync(guarded, `${guarded}-moved`), allow());
  const { clear } = scratchPolicy({ action: { protectedPaths: () => [guarded], confirmUnused } });
  t.like((await clear(deleteTrees)).acted.outcome, {
    result: 'anomaly',
    reasons: [{ code: 'protected_path_changed' }],
  });
});
