import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { history } from '../../dist/index.js';
import { cleanNow, codesFor, describeTree, NODE_MODULES, rowFor, standIn } from '../support/cleanup.js';
import { watchFileLayer } from '../support/faults.js';
import { coppiceBin } from '../support/locations.js';
import { testNeeding } from '../support/needs.js';
import { background, coppice, eventually, launch } from '../support/programs.js';
import { addWorktree, git } from '../support/repositories.js';
import { writeFiles } from '../support/scratch.js';
import { assertWholeOrGone, loadedWorktree } from './whole-or-gone.js';

const test = testNeeding('sandbox');

/** Cleans, and runs `interfere` just before the record of that type is written. */
function cleanWith(scene, type, interfere, options) {
  const stop = watchFileLayer(async (call, file, bytes) => {
    if (call === 'write' && file.endsWith('cleanup.jsonl') && JSON.parse(bytes).record.type === type) {
      await interfere();
    }
  });
  return cleanNow(scene.repository, options).finally(stop);
}

test('two cleans at once remove each thing once', async (t) => {
  const { repository } = loadedWorktree();
  for (let index = 0; index < 4; index++) writeFiles(addWorktree(repository, `more-${index}`), NODE_MODULES);
  const run = () => coppice(['clean', repository, '--yes', '--older-than', '0s', '--json']);
  const results = await Promise.all([run(), run()]);
  // Each may have seen the other's git at work in a worktree, and rightly kept it.
  results.push(await run());
  t.deepEqual(
    results.map(({ exitCode }) => exitCode),
    [0, 0, 0],
  );
  t.is(
    results.reduce(
      (sum, { json }) =>
        sum + json.candidates.filter((row) => row.kind === 'worktree' && row.decision === 'removed').length,
      0,
    ),
    5,
  );
  t.deepEqual(readdirSync(path.dirname(repository)), ['app']);
  t.false((await history()).entries.some(({ state }) => state !== 'removed'));
});

test('a process that arrives after the gates gets its caches back', async (t) => {
  const scene = loadedWorktree();
  const report = await cleanWith(scene, 'intent', () =>
    background(t, 'sleep', ['600'], { cwd: `${scene.worktree}/node_modules/left` }),
  );
  t.deepEqual(codesFor(report, scene.worktree), ['in_use']);
  t.deepEqual(describeTree(scene.worktree), scene.before);
});

const LATE_CHANGES = {
  'an ignored file': ({ worktree }) => writeFiles(worktree, { 'late.local': 'late' }),
  'an edit to a file that has been saved': ({ worktree }) =>
    writeFiles(worktree, { '.env': 'a newer secret' }),
  'a commit': ({ worktree }) => git(worktree, 'commit', '--allow-empty', '-m', 'Late'),
};

for (const [title, change] of Object.entries(LATE_CHANGES)) {
  test(`${title} at the last moment keeps the worktree`, async (t) => {
    const scene = loadedWorktree();
    t.deepEqual(codesFor(await cleanWith(scene, 'removing', () => change(scene)), scene.worktree), [
      'changed_since_check',
    ]);
    t.true(existsSync(`${scene.worktree}/.env`));
  });
}

test('a file that appears in an isolated cache survives, and stops the run', async (t) => {
  const scene = loadedWorktree({ dirty: true });
  const later = writeFiles(addWorktree(scene.repository, 'zz'), NODE_MODULES);
  let file;
  const report = await cleanWith(scene, 'deleting', () => {
    file = path.join(
      scene.worktree,
      readdirSync(scene.worktree).find((name) => name.startsWith('.coppice-')),
      '1-node_modules/late',
    );
    writeFileSync(file, 'late');
  });
  t.is(rowFor(report, `${scene.worktree}/node_modules`).decision, 'anomaly');
  t.true(existsSync(file));
  t.true(existsSync(`${later}/node_modules`));
});

for (const [type, left] of [
  ['intent', 'everything'],
  ['deleting', 'the worktree'],
]) {
  test(`an abort at the ${type} record stops at the next safe point, and leaves ${left}`, async (t) => {
    const scene = loadedWorktree();
    const controller = new AbortController();
    const report = await cleanWith(scene, type, () => controller.abort(), { signal: controller.signal });
    t.true(report.interrupted);
    t.deepEqual(codesFor(report, scene.worktree), ['interrupted']);
    t.is(existsSync(`${scene.worktree}/node_modules`), left === 'everything');
    await assertWholeOrGone(t, scene);
  });
}

test('Ctrl-C lets git finish the removal in hand, and starts no other', async (t) => {
  const scene = loadedWorktree();
  const later = addWorktree(scene.repository, 'zz');
  const [started, resume] = ['started', 'resume'].map((name) => path.join(scene.home, name));
  standIn(
    t,
    'git',
    `case "$*" in *"worktree remove"*) touch ${started}; until [ -e ${resume} ]; do sleep 0.05; done;; esac\nexec "$REAL" "$@"`,
  );
  const child = launch('setsid', [
    process.execPath,
    coppiceBin,
    'clean',
    scene.repository,
    '--yes',
    '--older-than',
    '0s',
  ]);
  await eventually(() => existsSync(started));
  const noticed = new Promise((resolve) => child.stderr.once('data', resolve));
  process.kill(-child.pid, 'SIGINT');
  await noticed;
  writeFileSync(resume, '');
  t.like(await child.result, { exitCode: 1 });
  t.deepEqual([existsSync(scene.worktree), existsSync(later)], [false, true]);
  await assertWholeOrGone(t, scene);
});
