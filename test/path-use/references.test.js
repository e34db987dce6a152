import { copyFileSync, linkSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { toBytes } from '../../dist/system/path-bytes.js';
import { testNeeding } from '../support/needs.js';
import { eventually } from '../support/programs.js';
import { writeFiles } from '../support/scratch.js';
import { assertClear, assertHits, assertUnknown, makeTree } from './support/ask.js';
import { hold, holderProgram, isZombie, threadsOf } from './support/holder.js';

const test = testNeeding('sandbox');

const HOLDS = {
  'a cwd at the top': ({ tree }) => [['chdir:', tree], 'cwd', tree],
  'a cwd at depth': ({ deep }) => [['chdir:', deep], 'cwd', deep],
  'a root': ({ deep }) => [['own-users', 'chroot:', deep], 'root', deep],
  'an open file': ({ file }) => [['open:', file], 'fd', file],
  'an open folder': ({ deep }) => [['open:', deep], 'fd', deep],
  'a path-only descriptor': ({ file }) => [['open-path:', file], 'fd', file],
  'a mapping whose descriptor is closed': ({ file }) => [['map:', file], 'maps', file],
  'a deleted open file': ({ file }) => [['open:', file, 'unlink:', file], 'fd', `${file} (deleted)`],
  'a deleted mapping': ({ file }) => [['map:', file, 'unlink:', file], 'maps', `${file} (deleted)`],
};

for (const [title, plan] of Object.entries(HOLDS)) {
  test(`${title} blocks until its process ends`, async (t) => {
    const paths = makeTree();
    const [steps, kind, evidence] = plan(paths);
    const holder = await hold(t, steps);
    await assertHits(t, paths.tree, [[holder.pid, kind, evidence]]);
    await holder.stop();
    await assertClear(t, paths.tree);
  });
}

test('a running program blocks, also once it is deleted', async (t) => {
  const { tree, deep } = makeTree();
  const program = `${deep}/tool`;
  copyFileSync(holderProgram(), program);
  const { pid } = await hold(t, [], { program, argv0: 'tool' });
  const hits = (name) => ['exe', 'maps'].map((kind) => [pid, kind, name]);
  await assertHits(t, tree, hits(program));
  rmSync(program);
  await assertHits(t, tree, hits(`${program} (deleted)`));
});

test('a deleted cwd and a file that never had a name block', async (t) => {
  const { tree, deep } = makeTree();
  const { pid } = await hold(t, ['chdir:', deep]);
  rmSync(deep, { recursive: true });
  await assertHits(t, tree, [[pid, 'cwd', `${deep} (deleted)`]]);

  const other = makeTree();
  await hold(t, ['create-unnamed:', other.deep]);
  const { checkPathUse } = await import('../../dist/index.js');
  t.regex((await checkPathUse(other.tree)).hits[0].evidence, /\/a\/b\/#\d+ \(deleted\)$/);
});

test('a holder is followed through a rename', async (t) => {
  const { tree, file, elsewhere } = makeTree();
  const { pid } = await hold(t, ['open:', file]);
  renameSync(`${tree}/a`, `${tree}/renamed`);
  await assertHits(t, tree, [[pid, 'fd', `${tree}/renamed/b/file`]]);
  renameSync(`${tree}/renamed`, `${elsewhere}/renamed`);
  await assertClear(t, tree);
});

test('a target may be a file, or be reached through a link', async (t) => {
  const { tree, file, elsewhere } = makeTree();
  const { pid } = await hold(t, ['open:', file]);
  symlinkSync(tree, `${elsewhere}/link`);
  await assertHits(t, file, [[pid, 'fd', file]]);
  await assertClear(t, `${tree}/top`);
  t.is((await assertHits(t, `${elsewhere}/link/`, [[pid, 'fd', file]])).target, tree);
  symlinkSync(`${tree}/a`, `${elsewhere}/inside`);
  await assertHits(t, `${elsewhere}/inside/..`, [[pid, 'fd', file]]);
  rmSync(file);
  writeFileSync(file, 'its successor');
  await assertHits(t, file, [[pid, 'fd', `${file} (deleted)`]]);
});

for (const [title, unshare, step, kind] of [
  ['its own cwd', 'own-cwd', 'chdir:', 'cwd'],
  ['its own descriptor table', 'own-descriptors', 'open:', 'fd'],
]) {
  test(`a thread with ${title} blocks`, async (t) => {
    const { tree, deep } = makeTree();
    const { pid } = await hold(t, ['threads:', 3, 'in-thread', unshare, step, deep]);
    const { hits } = await assertHits(t, tree, [[pid, kind, deep]]);
    t.true(threadsOf(pid).includes(hits[0].tid));
  });
}

for (const [step, kind] of [
  ['chdir:', 'cwd'],
  ['open:', 'fd'],
  ['map:', 'maps'],
]) {
  test(`a zombie leader whose worker holds a ${kind} blocks`, async (t) => {
    const { tree, deep, file, elsewhere } = makeTree();
    const held = kind === 'cwd' ? deep : file;
    const { pid } = await hold(t, ['in-last-thread', step, held]);
    await eventually(() => isZombie(pid));
    await assertHits(t, tree, [[pid, kind, held]]);
    t.is((await assertClear(t, elsewhere)).coverage.exited, 1);
  });
}

test('a plain zombie is clear, and has exited without vanishing', async (t) => {
  const { tree } = makeTree();
  await hold(t, ['zombie-in:', tree]);
  t.like((await assertClear(t, tree)).coverage, { exited: 1, vanished: 0 });
});

test('siblings whose names start the same are clear', async (t) => {
  const { parent, tree } = makeTree();
  for (const name of ['tree2', 'tree (deleted)', 'tre']) {
    writeFiles(parent, { [`${name}/file`]: 'text' });
    await hold(t, ['chdir:', `${parent}/${name}`, 'open:', 'file', 'map:', 'file']);
  }
  await hold(t, ['chdir:', parent]);
  await assertClear(t, tree);
  writeFileSync(`${tree}/top (deleted)`, 'text');
  await hold(t, ['open:', `${tree}/top (deleted)`, 'map:', `${tree}/top (deleted)`]);
  await assertClear(t, `${tree}/top`);
});

test('a hard link that is opened and mapped outside is clear', async (t) => {
  const { tree, file, elsewhere } = makeTree();
  linkSync(file, `${elsewhere}/stored`);
  await hold(t, ['open:', `${elsewhere}/stored`, 'map:', `${elsewhere}/stored`]);
  await assertClear(t, tree);
});

test('a file that is mapped under two names is seen under each', async (t) => {
  const { tree, file, elsewhere } = makeTree();
  const stored = `${elsewhere}/stored`;
  linkSync(file, stored);
  const { pid } = await hold(
    t,
    [stored, file, stored].flatMap((name) => ['map-times:', 3, name]),
  );
  await assertHits(t, tree, [[pid, 'maps', file]]);
});

for (const name of ['two words', 'line\nbreak', String.raw`back\012slash`, 'ends (deleted)', 'ünï 🌳', ' ']) {
  test(`a tree named ${JSON.stringify(name)} is matched`, async (t) => {
    const { tree, file } = makeTree(name);
    await assertClear(t, tree);
    const { pid } = await hold(t, ['name:', ') R 1 (\nUid:', 'open:', file, 'map:', file]);
    await assertHits(t, tree, [
      [pid, 'fd', file],
      [pid, 'maps', file],
    ]);
  });
}

test('a name that is not UTF-8 is matched, byte for byte', async (t) => {
  const { parent } = makeTree();
  for (const name of ['\udcfe', '\udcff']) mkdirSync(toBytes(`${parent}/${name}`));
  const { pid } = await hold(t, ['chdir:', `${parent}/\udcff`]);
  const naming = (octal) => ({ wrapper: ['sh', '-c', `exec "$@" "$0/$(printf '\\${octal}')"`, parent] });
  await assertHits(t, '--strict', [[pid, 'cwd', `${parent}/\udcff`]], [], naming(377));
  await assertClear(t, '--strict', [], naming(376));
});

for (const { title, kinds, steps } of [
  { title: 'a cwd', kinds: ['cwd_inode'], steps: [] },
  { title: 'a file', kinds: ['fd_inode'], steps: ['create:', 'file', 'chdir:', '/'] },
  { title: 'a folder', kinds: ['fd_inode'], steps: ['open:', '.', 'chdir:', '/'] },
  { title: 'a root', kinds: ['cwd_inode', 'root_inode'], steps: ['own-users', 'chroot:', '.'] },
]) {
  test(`${title} with a path past 4,096 bytes is decided by inode`, async (t) => {
    const { tree, deep, elsewhere } = makeTree();
    const { pid } = await hold(t, ['chdir:', deep, 'descend', ...steps]);
    await assertHits(
      t,
      tree,
      kinds.map((each) => [pid, each, tree]),
    );
    await assertClear(t, elsewhere);
  });
}

test('a mapping with a path past 4,096 bytes blocks', async (t) => {
  const { tree, deep, elsewhere } = makeTree();
  await (await hold(t, ['chdir:', deep, 'descend', 'create:', 'file'])).stop();
  const { pid } = await hold(t, ['chdir:', deep, 'descend', 'map:', 'file', 'chdir:', '/']);
  await assertHits(t, tree, [[pid, 'maps', `${deep}${`/${'d'.repeat(250)}`.repeat(20)}/file`]]);
  await assertClear(t, elsewhere);
});

test('a deleted file with a path past 4,096 bytes cannot be placed', async (t) => {
  const { tree } = makeTree();
  const { pid } = await hold(t, ['chdir:', tree, 'descend', 'create:', 'f', 'unlink:', 'f', 'chdir:', '/']);
  await assertUnknown(t, tree, [`long_path_unsettled:${pid}`]);
});

test('thousands of threads, descriptors or mappings are no reason', async (t) => {
  const { tree, file, elsewhere } = makeTree();
  const keep = `${elsewhere}/.keep`;
  const threaded = await hold(t, ['threads:', 3000, 'in-thread', 'own-cwd', 'chdir:', tree]);
  const wide = await hold(t, ['open-times:', 4000, keep, 'open:', file]);
  const mapped = await hold(t, ['map:', file, 'map-times:', 20_000, keep]);
  await assertHits(t, tree, [
    [threaded.pid, 'cwd', tree],
    [wide.pid, 'fd', file],
    [mapped.pid, 'maps', file],
  ]);
  await assertClear(t, makeTree().tree);
});
