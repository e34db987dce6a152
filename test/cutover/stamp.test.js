import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { testNeeding } from '../support/needs.js';
import { coppice, exec } from '../support/programs.js';
import { makeRepository } from '../support/repositories.js';
import { scratchFolder, writeFiles } from '../support/scratch.js';
import { alive, cutover, danglingWorktree, stampFile, stampOf, startWorker, workerFolder } from './fleet.js';

const test = testNeeding('sandbox');
const listing = (folder) => exec('find', [folder, '-printf', '%p %s %T@ %C@\n']);

test('without the gate, and once stamped, nothing is signalled or written', async (t) => {
  const root = makeRepository();
  danglingWorktree(root, 'gone');
  const first = await startWorker(t, workerFolder(root, 'w1', 1));
  let before = listing(root);
  t.is((await coppice(['cutover', 'run', root, '--json'])).json.status, 'inactive');
  for (const command of ['plan', 'status', 'rollback']) {
    t.is((await coppice(['cutover', command, root])).exitCode, 0);
  }
  t.is(listing(root), before);
  t.is(alive(first).length, 1);

  const env = { RED_CASTLE_CUTOVER: ' Yes ' };
  t.is((await coppice(['cutover', 'run', '--json'], { cwd: root, env })).json.status, 'migrated');
  const later = await startWorker(t, workerFolder(root, 'w2', 2));
  before = listing(root);
  for (const flags of [[], ['--retry-failed']]) {
    t.is((await cutover(root, '--json', ...flags)).json.status, 'already-migrated');
  }
  t.is(listing(root), before);
  t.is(alive(later).length, 1);
});

test('a damaged stamp still closes the gate', async (t) => {
  const root = writeFiles(scratchFolder(), { '.red/state/castle/cutover.toon': 'moved[3' });
  t.like((await cutover(root, '--json')).json, { status: 'already-migrated', report: null });
  t.regex((await coppice(['cutover', 'status', root])).stdout, /cannot be read/);
});

test('a stamp reads the same with any line ends', async (t) => {
  const root = makeRepository();
  danglingWorktree(root, 'gone');
  await cutover(root);
  const [text, { report }] = [readFileSync(stampFile(root), 'utf8'), (await cutover(root, '--json')).json];
  t.truthy(report);
  for (const end of ['\r\n', '\r']) {
    writeFileSync(stampFile(root), text.replaceAll('\n', end));
    t.deepEqual((await cutover(root, '--json')).json.report, report);
  }
});

test('runs at once make one migration', async (t) => {
  const root = scratchFolder();
  await startWorker(t, workerFolder(root, 'w1', 1), `trap '' TERM; echo $$ >"$1/worker.pid"; exec sleep 600`);
  const results = await Promise.all([1, 2, 3].map(() => cutover(root, '--json', '--grace', '1s')));
  t.is(results.filter(({ json }) => json.status === 'migrated').length, 1);
  for (const { json } of results) t.deepEqual(json.report.moved.quiesced, ['w1 (#1)']);
});

test('a stamp that cannot be written is left to the next run, which names the same tickets and spares the same workers', async (t) => {
  const root = scratchFolder();
  const born = await startWorker(t, workerFolder(root, 'w2', 2));
  await startWorker(t, workerFolder(root, 'w1', 1));
  mkdirSync(path.dirname(stampFile(root)), { recursive: true });
  chmodSync(path.dirname(stampFile(root)), 0o500);
  const result = await cutover(root, '--unit', 'w2=w2.service');
  t.is(result.exitCode, 3);
  t.regex(result.stderr, /cannot write .*cutover\.toon, so the migration is left to the next run/);
  chmodSync(path.dirname(stampFile(root)), 0o700);
  t.deepEqual((await coppice(['cutover', 'plan', root, '--json'])).json.actions, []);
  t.is((await cutover(root)).exitCode, 0);
  t.is(alive(born).length, 1);
  t.deepEqual(stampOf(root).moved.quiesced, ['w1 (#1)']);
});

test('where no intent can be recorded, nothing is stopped', async (t) => {
  const root = scratchFolder();
  const worker = await startWorker(t, workerFolder(root, 'w1', 1));
  chmodSync(path.join(root, '.red'), 0o500);
  const result = await cutover(root);
  t.is(result.exitCode, 1);
  t.regex(result.stderr, /left to the next run/);
  t.is(alive(worker).length, 1);
});

test('rollback waits for the fleet to stop, lists the tickets, and lets a new run start afresh', async (t) => {
  const root = scratchFolder();
  await startWorker(t, workerFolder(root, 'w1', 11));
  await cutover(root);
  const stamp = readFileSync(stampFile(root), 'utf8');
  const [running] = await startWorker(t, workerFolder(root, 'w2', 22));
  const refused = await coppice(['cutover', 'rollback', root]);
  t.is(refused.exitCode, 1);
  t.true(refused.stderr.includes(`pid ${running.pid} (worker w2 (#22))`));

  rmSync(path.join(root, '.red/tmp/workers/w2'), { recursive: true });
  const { json } = await coppice(['cutover', 'rollback', root, '--json']);
  t.deepEqual(json.tickets, [11]);
  t.is(readFileSync(json.savedStamp, 'utf8'), stamp);
  t.false(existsSync(stampFile(root)));

  await startWorker(t, workerFolder(root, 'w3', 33));
  await cutover(root);
  t.deepEqual(stampOf(root).moved.quiesced, ['w3 (#33)']);

  // So does deleting the stamp by hand.
  rmSync(stampFile(root));
  await startWorker(t, workerFolder(root, 'w4', 44));
  await cutover(root);
  t.deepEqual(stampOf(root).moved.quiesced, ['w4 (#44)']);
  t.regex((await coppice(['cutover', 'rollback', root])).stdout, /Queue these tickets again: #44\./);
});

test('wrong usage changes nothing', async (t) => {
  const root = scratchFolder();
  for (const flags of [
    ['--unit', 'w1'],
    ['--unit', 'w1='],
    ['--unit', 'misspelt=w1.service'],
    ['--grace', '10'],
  ]) {
    t.is((await cutover(root, ...flags)).exitCode, 2);
  }
  t.is((await cutover(path.join(root, 'missing'))).exitCode, 1);
  t.is(exec('ls', ['-A', root]), '');
});
