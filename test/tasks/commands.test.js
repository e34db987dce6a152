import path from 'node:path';
import test from 'ava';
import { background, coppice } from '../support/programs.js';
import { freshHome, scratchFolder, writeFiles } from '../support/scratch.js';

const tasks = async (...flags) => (await coppice(['task', 'list', '--json', ...flags])).json.tasks;

test.beforeEach(freshHome);

test('a task is started in the current folder, ended and listed', async (t) => {
  const cwd = scratchFolder();
  await coppice(['task', 'start', 'one', '--agent', 'codex', '--brief', 'Fix\nit'], { cwd });
  t.like(await tasks('--running'), [
    { id: 'one', status: 'running', path: cwd, agent: 'codex', brief: 'Fix\nit' },
  ]);
  await coppice([
    'task',
    'end',
    'one',
    '--status',
    'Failed',
    '--at',
    '2024-02-29 10:00+02:00',
    '--note',
    'no',
  ]);
  t.like(await tasks(), [{ status: 'failed', endedAt: '2024-02-29T08:00:00.000Z', note: 'no' }]);
  t.deepEqual(await tasks('--running'), []);
});

test('a task whose process has gone is abandoned, and only then can another take it over', async (t) => {
  const child = await background(t, 'sleep', ['600']);
  const start = async ({ pid }) => (await coppice(['task', 'start', 'one', '--pid', String(pid)])).exitCode;
  t.deepEqual([await start(child), await start(child), await start(process)], [0, 0, 1]);
  t.like(await tasks(), [{ status: 'running', pid: child.pid }]);
  await child.stop();
  t.like(await tasks(), [{ status: 'abandoned' }]);
  t.is(await start(process), 0);
  t.like(await tasks(), [{ status: 'running', pid: process.pid }]);
});

test('tasks that start at once are all recorded', async (t) => {
  const ids = ['a', 'b', 'c', 'd'];
  await Promise.all(ids.map((id) => coppice(['task', 'start', id])));
  t.is(
    (await tasks())
      .map(({ id }) => id)
      .toSorted((a, b) => a.localeCompare(b))
      .join(),
    ids.join(),
  );
});

for (const [args, exitCode, message] of [
  [['task', 'end', 'none'], 1, /There is no task none/],
  [['task', 'end', 'one', '--at', '2023-02-30'], 2, /--at wants a time/],
  [['task', 'end', 'one', '--at', '01/02/2024'], 2, /--at wants a time/],
  [['task', 'end', 'one', '--at', '2999-01-01'], 2, /in the future/],
  [['task', 'end', 'one', '--status', 'done'], 2, /--status wants one of completed/],
  [['task', 'start', ''], 2, /cannot be empty/],
  [['task', 'start', 'one', '--pid', 'me'], 2, /--pid wants/],
  [['pin', 'no-such-folder'], 1, /does not exist/],
  [['pin', '.', '--for', 'soon'], 2, /--for wants a duration/],
  [['pin'], 2, /PATH or --list/],
  [['unpin', '.'], 1, /has no pin/],
]) {
  test(`refused: ${args.join(' ')}`, async (t) => {
    const result = await coppice(args);
    t.is(result.exitCode, exitCode);
    t.regex(result.stderr, message);
  });
}

test('pins are listed and lifted, and an odd name stays text', async (t) => {
  const name = 'a\u001b[31m\n"$x%';
  const folder = path.join(writeFiles(scratchFolder(), { [`${name}/file`]: '' }), name);
  const results = [
    await coppice(['pin', folder, '--for', '2w']),
    await coppice(['pin', '--list']),
    await coppice(['task', 'start', name, '--path', folder]),
    await coppice(['task', 'list']),
  ];
  const [pin] = (await coppice(['pin', '--list', '--json'])).json.pins;
  t.is(pin.path, folder);
  t.is(Math.round((Date.parse(pin.expiresAt) - Date.parse(pin.pinnedAt)) / 86_400_000), 14);
  results.push(await coppice(['unpin', folder]));
  for (const { stdout } of results) t.true(stdout.includes(String.raw`a\x1b[31m\n"$x%`), stdout);
  t.is((await coppice(['pin', '--list'])).stdout, 'Nothing is pinned.\n');
});
