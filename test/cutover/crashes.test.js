import { fileURLToPath } from 'node:url';
import { migrateCastleCutover } from '../../dist/cutover/index.js';
import { isRunning } from '../../dist/system/process-identity.js';
import { coppiceBin } from '../support/locations.js';
import { testNeeding } from '../support/needs.js';
import { coppice, eventually, launch } from '../support/programs.js';
import { git, makeRepository } from '../support/repositories.js';
import { scratchFolder } from '../support/scratch.js';
import {
  alive,
  danglingWorktree,
  sleepers,
  stampOf,
  startRespawner,
  startWorker,
  STUBBORN,
  workerFolder,
  workerProcesses,
} from './fleet.js';

const test = testNeeding('sandbox');
const CRASH_AT = fileURLToPath(new URL('crash-at.js', import.meta.url));
const finish = (root) => migrateCastleCutover(root, { cutoverActive: true, graceMs: 0 });

test('after SIGKILL before any durable change, the next run stamps every ticket', async (t) => {
  for (let step = 1; ; step++) {
    const root = makeRepository();
    const gone = danglingWorktree(root, 'gone');
    const folders = [workerFolder(root, 'w1', 1), workerFolder(root, 'w2', 2)];
    const supervisor = await startRespawner(t, root, folders);
    for (const folder of folders) await workerProcesses(t, folder);
    const args = ['--import', CRASH_AT, coppiceBin, 'cutover', 'run', root, '--active', '--grace', '0s'];
    const { signal } = await launch(process.execPath, args, { env: { CRASH_AT: String(step) } }).result;
    await finish(root);
    const moved = {
      stopped: [`supervisor pid ${supervisor.pid}`],
      quiesced: ['w1 (#1)', 'w2 (#2)'],
      pruned: [gone],
      failed: [],
    };
    t.deepEqual(stampOf(root).moved, moved, `step ${step}`);
    t.deepEqual(await sleepers(), []);
    t.false(git(root, 'worktree', 'list').includes(gone));
    if (signal === null) return t.true(step > 10);
  }
});

test('after SIGKILL during the grace period, the next run still finds the orphans', async (t) => {
  const root = scratchFolder();
  const [worker, ...children] = await startWorker(t, workerFolder(root, 'w1', 1), STUBBORN);
  const run = launch(process.execPath, [coppiceBin, 'cutover', 'run', root, '--active', '--grace', '10m']);
  await eventually(() => !isRunning(worker));
  run.kill('SIGKILL');
  await run.result;
  t.is(alive(children).length, 2);
  t.is((await coppice(['cutover', 'status', root, '--json'])).json.status, 'unfinished');
  await finish(root);
  t.deepEqual(alive(children), []);
  t.deepEqual(stampOf(root).moved.quiesced, ['w1 (#1)']);
});
