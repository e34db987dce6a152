// What the walker and the deleter must do on every system.
import {
  chmodSync,
  closeSync,
  existsSync,
  linkSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmdirSync,
  statSync,
  symlinkSync,
  utimesSync,
} from 'node:fs';
import path from 'node:path';
import test from 'ava';
import { identityOf } from '../../dist/system/paths.js';
import { Tree } from '../../dist/system/tree.js';
import { root } from '../support/locations.js';
import { exec } from '../support/programs.js';
import { scratchFolder, writeFiles } from '../support/scratch.js';

const sample = (extra) =>
  writeFiles(path.join(scratchFolder(), 'tree'), {
    'a/b/c.txt': 'c',
    'a/d.txt': 'dd',
    'e.txt': 'eee',
    ...extra,
  });
const remove = (folder) => Tree.with(folder, (tree) => tree.delete());
const summarize = (folder) => Tree.with(folder, (tree) => tree.summarize());

test('a walk counts entries, dates the newest file and names the folder as Node does', async (t) => {
  const folder = sample();
  for (const [name, seconds] of Object.entries({ 'a/b/c.txt': 1.2e9, 'a/d.txt': 1.1e9, 'e.txt': 1e9 })) {
    utimesSync(path.join(folder, name), seconds, seconds);
  }
  t.like(await summarize(folder), {
    entries: 6,
    newestFileMs: 1.2e12,
    obstacles: [],
    identity: await identityOf(folder),
  });
  t.deepEqual(
    (await Tree.with(folder, (tree) => tree.listFiles())).map((file) => [file.path, file.size]),
    [
      ['a/b/c.txt', 1],
      ['a/d.txt', 2],
      ['e.txt', 3],
    ],
  );
});

test("a fingerprint follows the entries, and not the folder's own name", async (t) => {
  const folder = sample();
  const { fingerprint } = await summarize(folder);
  renameSync(folder, `${folder}2`);
  t.is((await summarize(`${folder}2`)).fingerprint, fingerprint);
  renameSync(path.join(`${folder}2`, 'e.txt'), path.join(`${folder}2`, 'a/e.txt'));
  t.not((await summarize(`${folder}2`)).fingerprint, fingerprint);
});

test('a tree with read-only entries and long paths goes', async (t) => {
  const deep = Array.from({ length: 8 }, (_, index) => `${index}-日本語-${'x'.repeat(40)}`).join('/');
  const folder = sample({ [`${deep}/file`]: 'deep' });
  chmodSync(path.join(folder, 'a/d.txt'), 0o444);
  for (const name of ['a/b', 'a', '']) chmodSync(path.join(folder, name), 0o555);
  await remove(folder);
  t.false(existsSync(folder));
});

test('a file with a hard link outside keeps its bytes and its mode', async (t) => {
  const [folder, store] = [sample(), writeFiles(scratchFolder(), { stored: 'stored' })];
  linkSync(path.join(store, 'stored'), path.join(folder, 'linked'));
  const { mode } = statSync(path.join(store, 'stored'));
  await remove(folder);
  t.is(readFileSync(path.join(store, 'stored'), 'utf8'), 'stored');
  t.is(statSync(path.join(store, 'stored')).mode, mode);
});

const LATE_CHANGES = {
  'a new file': ['a/new.txt', (folder) => writeFiles(folder, { 'a/new.txt': 'new' })],
  'a rewritten file': ['a/d.txt', (folder) => writeFiles(folder, { 'a/d.txt': 'rewritten' })],
  'a file in the place of an empty folder': [
    'a/empty',
    (folder) => (rmdirSync(path.join(folder, 'a/empty')), writeFiles(folder, { 'a/empty': 'new' })),
  ],
  'another folder in the place of the root': [
    'e.txt',
    (folder) => (renameSync(folder, `${folder}2`), writeFiles(folder, { 'e.txt': 'eee' })),
  ],
  'another folder in the place of a child': [
    'a/d.txt',
    (folder) => (renameSync(path.join(folder, 'a'), `${folder}2`), writeFiles(folder, { 'a/d.txt': 'dd' })),
  ],
};

for (const [title, [survivor, change]] of Object.entries(LATE_CHANGES)) {
  test(`${title} since the walk stays, and fails the deletion`, async (t) => {
    const folder = sample();
    mkdirSync(path.join(folder, 'a/empty'));
    const tree = await Tree.walk(folder);
    change(folder);
    await t.throwsAsync(tree.delete());
    t.true(existsSync(path.join(folder, survivor)));
  });
}

test('a walk refuses past its limit, and stops when it is aborted', async (t) => {
  await t.throwsAsync(Tree.walk(sample(), { maxEntries: 3 }), { message: /more than 3 entries/ });
  await t.throwsAsync(Tree.walk(sample(), { signal: AbortSignal.abort() }), {
    name: 'AbortError',
    any: true,
  });
});

if (process.platform === 'win32') {
  test('a file that is held open and not shared is reported', async (t) => {
    const folder = sample();
    const UV_FS_O_EXLOCK = 0x10_00_00_00;
    const held = openSync(path.join(folder, 'a/d.txt'), UV_FS_O_EXLOCK);
    await t.throwsAsync(remove(folder), { message: /d\.txt/ });
    closeSync(held);
    await remove(folder);
    t.false(existsSync(folder));
  });

  test("a folder keeps its identity where Node's lstat gives no volume", async (t) => {
    const folder = sample();
    const script = `const { lstat } = fs;
      fs.lstat = (name, options, done) => lstat(name, options, (error, stats) => done(error, Object.assign(stats, { dev: 0n })));
      import('./dist/system/paths.js').then((paths) => paths.identityOf(process.argv[1])).then(console.log);`;
    t.is(exec(process.execPath, ['-e', script, folder], { cwd: root }), (await summarize(folder)).identity);
  });
}

// Wine has no junctions, which is why the self-test makes cleanup refuse there.
if (!process.env.WINEPREFIX) {
  test('a link or junction is removed, and never entered', async (t) => {
    const [folder, outside] = [sample(), writeFiles(scratchFolder(), { canary: 'alive' })];
    symlinkSync(outside, path.join(folder, 'a/link'), 'junction');
    await remove(folder);
    t.false(existsSync(folder));
    t.is(readFileSync(path.join(outside, 'canary'), 'utf8'), 'alive');
  });
}
