import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { readAttempts } from '../../dist/managed/report/attempts.js';
import { stateFile } from '../support/cleanup.js';
import { testNeeding } from '../support/needs.js';
import { coppice, mount } from '../support/programs.js';
import { freshHome, scratchFolder } from '../support/scratch.js';

const test = testNeeding('sandbox');

function stateOnOwnDisk(t, options) {
  const home = freshHome();
  mkdirSync(stateFile(''), { recursive: true });
  mount(t, '-t', 'tmpfs', '-o', options, 'tmpfs', stateFile(''));
  return home;
}

async function assertExplains(t, words, { code, place, hint }) {
  const { exitCode, stderr, json } = await coppice([...words, '--json']);
  t.like({ exitCode, ...json }, { exitCode: 1, version: 1, error: { code } });
  t.true(json.error.message.startsWith('Cannot ') && json.error.message.includes(place), json.error.message);
  t.regex(json.error.hint, hint);
  t.is(stderr, `coppice: ${json.error.message}\n  ${json.error.hint}\n`);
}

test('a full disk is named, with the file and the next step', async (t) => {
  const home = stateOnOwnDisk(t, 'size=64k');
  t.throws(() => writeFileSync(stateFile('filler'), Buffer.alloc(2 ** 20)), { code: 'ENOSPC' });
  await assertExplains(t, ['pin', home], { code: 'ENOSPC', place: stateFile('tasks.jsonl'), hint: /Free/ });
  const { stderr } = await coppice([
    'supervisor',
    'install',
    'web',
    '--port',
    '39517',
    '--no-autostart',
    '--',
    'true',
  ]);
  t.regex(stderr, /Cannot .*coppice\/supervisor.*: no space left on device \(ENOSPC\)\.\n {2}Free some/);
});

test('a read-only state folder is named', async (t) => {
  const home = stateOnOwnDisk(t, 'ro');
  await assertExplains(t, ['pin', home], { code: 'EROFS', place: stateFile(''), hint: /XDG_STATE_HOME/ });
});

test('a path that is too long, or a circle of links, is named', async (t) => {
  const home = freshHome();
  const long = path.join(home, 'x'.repeat(5000));
  await assertExplains(t, ['pin', long], { code: 'ENAMETOOLONG', place: home, hint: /shorter/ });
  symlinkSync('loop', path.join(home, 'loop'));
  await assertExplains(t, ['cutover', 'status', `${home}/loop`], {
    code: 'ELOOP',
    place: home,
    hint: /circle/,
  });
});

test('every kind of failure is JSON with --json, and a success has no error', async (t) => {
  const home = freshHome();
  for (const [code, words] of [
    ['usage', ['scan', '--no-such-flag']],
    ['usage', ['scan', '--older-than', 'soon']],
    ['nothing_to_undo', ['undo', home]],
  ]) {
    t.is((await coppice([...words, '--json'])).json.error.code, code);
  }
  t.like((await coppice(['pin', home, '--json'])).json, { pins: [{ path: home }], error: undefined });
  t.is((await coppice(['supervisor', 'install', '', '--', 'node', '--json'])).stdout, '');
});

test('managed attempts that cannot be listed are unknown, and missing ones are none', async (t) => {
  const root = scratchFolder();
  t.deepEqual(await readAttempts(root, {}), []);
  symlinkSync('attempts', path.join(root, 'attempts'));
  t.like(await readAttempts(root, {}), [{ receipt: null }]);
});

test('a command that stalls never exits with success', async (t) => {
  freshHome();
  const env = { NODE_OPTIONS: `--import=${new URL('stall.js', import.meta.url).href}` };
  const { exitCode, stderr, json } = await coppice(['history', '--json'], { env });
  t.like({ exitCode, ...json }, { exitCode: 1, error: { code: 'internal_error' } });
  t.regex(stderr, /stopped before it had finished/);
});
