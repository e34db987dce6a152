// What process identity promises on every system.
import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import test from 'ava';
import psList from 'ps-list';
import { addon } from '../../dist/system/addon.js';
import {
  identifyProcess,
  identityOf,
  isRunning,
  listProcesses,
  ownProcess,
  signalProcess,
} from '../../dist/system/process-identity.js';
import { stopTree } from '../../dist/system/process-stop.js';
import { background, eventually } from '../support/programs.js';
import { scratchFolder, writeFiles } from '../support/scratch.js';

const unix = process.platform === 'win32' ? () => {} : test;
const linux = process.platform === 'linux' ? test : () => {};

// Each process marks itself ready with a file that is named for its pid, and ends by itself in the end.
const PRELUDE = `
  const fs = require('fs'), folder = process.env.FOLDER;
  const start = (body, options) => require('child_process').spawn(
    process.execPath, ['-e', process.env.PRELUDE + body], { stdio: 'ignore', ...options });
  const ready = () => fs.writeFileSync(folder + '/' + process.pid, '');
  setTimeout(() => process.exit(), 120000);
`;

async function startTree(t, body, count = 1, options = {}) {
  const folder = scratchFolder();
  const env = { ...process.env, FOLDER: folder, PRELUDE };
  const child = await background(t, process.execPath, ['-e', PRELUDE + body], { env, ...options });
  const pids = () => readdirSync(folder).map(Number).filter(Boolean);
  await eventually(() => pids().length >= count);
  return { child, folder, root: identifyProcess(child.pid), living: () => pids().filter(identifyProcess) };
}

test('a process is identified while it runs, and is gone afterwards', async (t) => {
  const beforeMs = Date.now();
  const { child, root } = await startTree(t, 'ready()');
  t.like(root, { pid: child.pid, parentPid: process.pid, uid: process.geteuid?.() ?? null });
  t.regex(root.startTicks, /^[1-9]\d*$/);
  t.true(root.startedAtMs >= beforeMs - 1000 && root.startedAtMs <= Date.now() + 1000);
  t.deepEqual(identityOf(identifyProcess(child.pid)), identityOf(root));
  t.true(isRunning(root));
  await child.stop();
  await eventually(() => !isRunning(root));
  t.false(signalProcess(root, 'kill'));
});

test('a number that is no pid names nobody', (t) => {
  for (const pid of [0, -1, 1.5, Number.NaN, 2 ** 31 - 1, 2 ** 32 + process.pid]) {
    t.is(identifyProcess(pid), null);
  }
});

test('a process with the recorded pid and another start time or boot is never signalled', async (t) => {
  const { root } = await startTree(t, 'ready()');
  const others = [
    { ...root, startTicks: String(BigInt(root.startTicks) - 1n) },
    { ...root, startTicks: 'junk' },
    { ...root, bootId: 'an earlier boot' },
  ];
  for (const other of others) {
    t.false(isRunning(other));
    t.false(signalProcess(other, 'kill'));
    t.deepEqual(await stopTree(other, { graceMs: 10 }), []);
  }
  t.true(isRunning(root));
  t.true(signalProcess(root, 'kill'));
  await eventually(() => !isRunning(root));
});

test('the list agrees with ps-list', async (t) => {
  const { root } = await startTree(t, 'ready()');
  const [ours, theirs] = [await listProcesses(), await psList()];
  for (const pid of [root.pid, ownProcess().pid]) {
    const { parentPid, startTicks } = ours.find((each) => each.pid === pid);
    t.is(parentPid, theirs.find((each) => each.pid === pid).ppid);
    t.is(startTicks, identifyProcess(pid).startTicks);
  }
  if (process.env.TEST_SANDBOX) {
    const missed = theirs.filter(({ pid }) => identifyProcess(pid) && !ours.some((each) => each.pid === pid));
    t.deepEqual(missed, []);
  }
});

test('a stop takes stubborn and detached descendants, and nobody else', async (t) => {
  const bystander = await startTree(t, 'ready()');
  const stubborn = `process.on('SIGTERM', () => {}); ready();`;
  const middle = `start(${JSON.stringify(stubborn)}, { detached: true }); ready();`;
  const { root, living } = await startTree(t, `start(${JSON.stringify(middle)}); ready();`, 3);
  t.deepEqual(await stopTree(root, { graceMs: 200 }), []);
  t.deepEqual(living(), []);
  t.true(isRunning(bystander.root));
});

test('a stop leaves what it is told to spare', async (t) => {
  const { root, living } = await startTree(t, `start('ready()', { detached: true }); ready();`, 2);
  await stopTree(root, { graceMs: 0, spare: ({ pid }) => pid !== root.pid });
  t.is(living().length, 1);
  await stopTree([], { graceMs: 0, include: ({ pid }) => living().includes(pid) });
  t.deepEqual(living(), []);
});

test('a held child runs only if it is released, and keeps its identity', async (t) => {
  for (const isReleased of [false, true]) {
    const folder = writeFiles(scratchFolder(), { log: '' });
    const [log, args] = [
      path.join(folder, 'log'),
      ['-e', 'console.log(`${process.pid}`); setTimeout(() => {}, 120000)'],
    ];
    const child = new (addon().HeldChild)({ program: process.execPath, args, cwd: folder, env: {}, log });
    const identity = identifyProcess(child.pid);
    if (isReleased) child.release();
    child.close();
    if (isReleased) {
      await eventually(() => readFileSync(log, 'utf8'));
      t.true(signalProcess(identity, 'kill'));
    }
    await eventually(() => !isRunning(identity));
    t.is(readFileSync(log, 'utf8').trim(), isReleased ? String(identity.pid) : '');
  }
});

unix('a stop is polite first, even to a suspended process', async (t) => {
  const body = `process.on('SIGTERM', () => { fs.writeFileSync(folder + '/polite', ''); process.exit(); }); ready();`;
  const { root, folder } = await startTree(t, body);
  signalProcess(root, 'freeze');
  t.deepEqual(await stopTree(root, { graceMs: 60_000 }), []);
  t.true(existsSync(path.join(folder, 'polite')));
});

unix('a stop takes orphans of the session, and children that are forked meanwhile', async (t) => {
  const script = `(sleep 120 &); trap '' TERM; for i in $(seq 500); do (sleep 120 &); sleep 0.01; done`;
  const { pid } = await background(t, 'sh', ['-c', script], { detached: true });
  const inSession = async () => (await listProcesses()).filter(({ session }) => session === pid);
  await eventually(async () => (await inSession()).length > 5);
  t.deepEqual(await stopTree(identifyProcess(pid), { graceMs: 200 }), []);
  t.deepEqual(await inSession(), []);
});

linux('a zombie is gone, a thread is no process, and a name may hold anything', async (t) => {
  // The child ends only once its parent is a program that will not reap it.
  const script = '(until grep -qx sleep /proc/$$/comm; do sleep 0.01; done) & exec sleep 120';
  const parent = await background(t, 'sh', ['-c', script]);
  const zombie = await eventually(() =>
    readdirSync('/proc').find((pid) => {
      try {
        return readFileSync(`/proc/${pid}/stat`, 'utf8').includes(`) Z ${parent.pid} `);
      } catch {
        return false;
      }
    }),
  );
  t.is(identifyProcess(Number(zombie)), null);

  const thread = readdirSync('/proc/self/task').find((id) => Number(id) !== process.pid);
  t.is(identifyProcess(Number(thread)), null);

  const odd = path.join(scratchFolder(), 'a) Z 1\n(b');
  symlinkSync(process.execPath, odd);
  const { pid } = await background(t, odd, ['-e', 'setTimeout(() => {}, 120000)']);
  t.like(identifyProcess(pid), { name: 'a) Z 1\n(b', parentPid: process.pid });
});
