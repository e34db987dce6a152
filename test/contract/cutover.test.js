import path from 'node:path';
import { CUTOVER_REASONS as WHY } from '../../dist/cutover/index.js';
import { identifyProcess, signalProcess } from '../../dist/system/process-identity.js';
import {
  alive,
  cutover,
  danglingWorktree,
  pidsIn,
  stampOf,
  supervisorFolder,
  workerFolder,
} from '../cutover/fleet.js';
import { testIf } from '../support/needs.js';
import { background, coppice, eventually } from '../support/programs.js';
import { git, makeRepository } from '../support/repositories.js';
import { writeFiles } from '../support/scratch.js';

const test = testIf(process.platform !== 'linux' || process.env.TEST_SANDBOX, 'a PID namespace');

const IDLE = "process.on('SIGTERM', () => {}); setTimeout(() => {}, 600000)";
const WITH_A_CHILD = `const child = child_process.spawn(process.execPath, ['-e', ${JSON.stringify(IDLE)}], { detached: true, stdio: 'ignore' });
  fs.writeFileSync(process.argv[1], process.pid + '\\n' + child.pid + '\\n'); ${IDLE}`;

/** Starts a process with a detached child, writes its pid file, and gives both identities. */
async function startTree(t, folder, pidFile) {
  const list = path.join(writeFiles(folder, { pids: '' }), 'pids');
  await background(t, process.execPath, ['-e', WITH_A_CHILD, list]);
  await eventually(() => pidsIn(list).length === 2);
  const tree = pidsIn(list).map(identifyProcess);
  t.teardown(() => tree.forEach((each) => signalProcess(each, 'kill')));
  writeFiles(folder, { [pidFile]: `${tree[0].pid}\n` });
  return tree;
}

test('a cutover stops the old fleet, spares a worker with a unit, prunes, and happens once', async (t) => {
  const root = makeRepository();
  const supervisor = await startTree(t, supervisorFolder(root), 'afk-supervisor.pid');
  const classic = await startTree(t, workerFolder(root, 'w1', 7), 'worker.pid');
  const daemons = await startTree(t, workerFolder(root, 'w2', 8), 'worker.pid');
  const dangling = danglingWorktree(root, 'gone');

  t.like(await cutover(root, '--unit', 'w2=red-w2.service'), { exitCode: 0 });

  t.deepEqual(
    alive([...supervisor, ...classic, ...daemons]),
    daemons.map(({ pid }) => pid),
  );
  const { moved, kept } = stampOf(root);
  t.deepEqual(moved, {
    stopped: [`supervisor pid ${supervisor[0].pid}`],
    quiesced: ['w1 (#7)'],
    pruned: [dangling],
    failed: [],
  });
  t.like(
    kept.find(({ subject }) => subject === 'w2 (#8)'),
    { reason: WHY.workerDaemonBorn },
  );
  t.is(git(root, 'worktree', 'list').split('\n').length, 1);
  t.is((await coppice(['cutover', 'run', root, '--active', '--json'])).json.status, 'already-migrated');
});
