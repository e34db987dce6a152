import { mkdirSync, renameSync } from 'node:fs';
import { testNeeding } from '../support/needs.js';
import { exec, mount } from '../support/programs.js';
import { scratchFolder, writeFiles } from '../support/scratch.js';
import { ask, assertClear, assertHits, makeTree } from './support/ask.js';
import { hold } from './support/holder.js';

const test = testNeeding('sandbox');

/** Overlays cannot be made on every filesystem, but can on this one. */
function makeTreeOnTmpfs(t, name = 'tree') {
  const parent = scratchFolder();
  mount(t, '-t', 'tmpfs', 'none', parent);
  writeFiles(parent, { [`${name}/a/file`]: 'text', 'other/.keep': '' });
  return { parent, tree: `${parent}/${name}`, merged: scratchFolder() };
}

for (const part of ['', '/a/b', '/top']) {
  test(`tree${part} bind-mounted elsewhere blocks, in any namespace`, async (t) => {
    const { tree, elsewhere } = makeTree('a tree');
    const point = part === '/top' ? `${elsewhere}/.keep` : elsewhere;
    const evidence = `${tree}${part} is mounted at ${point}`;
    const holder = await hold(t, ['own-mounts', 'bind:', tree + part, point, 'copies:', 3]);
    await assertHits(t, tree, [[holder.pid, 'mount', evidence]]);
    await holder.stop();
    await assertClear(t, tree);
    mount(t, '--bind', tree + part, point);
    await assertHits(t, tree, [[0, 'mount', evidence]]);
  });
}

test('a container that mounts the tree at its own path blocks', async (t) => {
  const { tree } = makeTree();
  const { pid } = await hold(t, ['own-mounts', 'bind:', tree, tree]);
  await assertHits(t, tree, [[pid, 'mount', `${tree} is mounted at ${tree}`]]);
});

test('a mount in the namespace of one thread blocks', async (t) => {
  const { tree, elsewhere } = makeTree();
  const { pid } = await hold(t, ['in-thread', 'own-mounts', 'bind:', tree, elsewhere]);
  await assertHits(t, tree, [[pid, 'mount', `${tree} is mounted at ${elsewhere}`]]);
});

for (const namespace of [[], ['own-mounts']]) {
  test(`a bind mount of a parent only translates paths ${namespace.join('')}`, async (t) => {
    const { parent, tree, deep, file } = makeTree();
    const home = scratchFolder();
    if (namespace.length === 0) mount(t, '--bind', parent, home);
    const enter = namespace.length === 0 ? [] : [...namespace, 'bind:', parent, home];
    await hold(t, [...enter, 'chdir:', `${home}/elsewhere`]);
    await assertClear(t, tree);
    const { pid } = await hold(t, [...enter, 'chdir:', `${home}/tree/a/b`, 'open:', 'file', 'map:', 'file']);
    await assertHits(t, tree, [
      [pid, 'cwd', deep],
      [pid, 'fd', file],
      [pid, 'maps', file],
    ]);
  });
}

test('a target that is named through a bind mount is matched at its source', async (t) => {
  const { parent, deep } = makeTree();
  const home = scratchFolder();
  mount(t, '--bind', parent, home);
  const { pid } = await hold(t, ['chdir:', deep]);
  await assertHits(t, `${home}/tree`, [[pid, 'cwd', `${home}/tree/a/b`]]);
});

test('a target that is a mount point does not block itself, nor does a copy of its mount', async (t) => {
  const { tree } = makeTree();
  mount(t, '-t', 'tmpfs', 'none', tree);
  await hold(t, ['own-mounts']);
  t.is((await assertClear(t, tree)).coverage.mnt_ns_differs, 1);
  const { pid } = await hold(t, ['own-mounts', 'chdir:', tree]);
  await assertHits(t, tree, [[pid, 'cwd', tree]]);
});

test('use of a filesystem that is mounted inside the tree blocks', async (t) => {
  const { tree, deep } = makeTree();
  const foreign = await hold(t, ['own-mounts', 'tmpfs:', deep, 'chdir:', deep]);
  mount(t, '-t', 'tmpfs', 'none', deep);
  const own = await hold(t, ['chdir:', deep]);
  await assertHits(t, tree, [
    [foreign.pid, 'cwd', deep],
    [own.pid, 'cwd', deep],
  ]);
});

test('the same path on another filesystem, or another folder of this one, is clear', async (t) => {
  const { parent, tree } = makeTree();
  const use = [
    'chdir:',
    tree,
    'create:',
    'top',
    'map:',
    'top',
    'create:',
    'f',
    'unlink:',
    'f',
    'socket:',
    `${tree}/s`,
  ];
  await hold(t, ['own-mounts', 'tmpfs:', tree, ...use]);
  await hold(t, ['own-mounts', 'bind:', makeTree().tree, tree, ...use]);
  await hold(t, ['own-mounts', 'bind:', makeTree().parent, parent, ...use]);
  await assertClear(t, tree);
});

test('a sandbox that cannot see the tree is clear, unless it took a file along', async (t) => {
  const { parent, tree, file, elsewhere } = makeTree();
  await hold(t, ['own-mounts', 'tmpfs:', parent]);
  await hold(t, ['own-users', 'own-mounts', 'chroot:', elsewhere, 'chdir:', '/']);
  await assertClear(t, tree);
  const { pid } = await hold(t, ['open:', file, 'map:', file, 'own-mounts', 'tmpfs:', parent]);
  await assertHits(t, tree, [
    [pid, 'fd', file],
    [pid, 'maps', file],
  ]);
});

test('a chroot in another namespace is seen through', async (t) => {
  const { parent, tree, file, elsewhere } = makeTree();
  mkdirSync(`${elsewhere}/home`);
  const enter = ['own-users', 'own-mounts', 'bind:', parent, `${elsewhere}/home`, 'chroot:', elsewhere];
  const { pid } = await hold(t, [...enter, 'open:', '/home/tree/a/b/file']);
  await assertHits(t, tree, [[pid, 'fd', file]]);
});

test('a cwd on a detached mount of the tree blocks', async (t) => {
  const { tree, elsewhere } = makeTree();
  const { pid } = await hold(t, ['bind:', tree, elsewhere, 'chdir:', `${elsewhere}/a`, 'detach:', elsewhere]);
  await assertHits(t, tree, [[pid, 'cwd_inode', tree]]);
});

test('a mount follows its source through a rename', async (t) => {
  const { tree, elsewhere } = makeTree();
  mount(t, '--bind', `${tree}/a`, elsewhere);
  renameSync(`${tree}/a`, `${tree}/renamed`);
  await assertHits(t, tree, [[0, 'mount', `${tree}/renamed is mounted at ${elsewhere}`]]);
});

test('a lower layer of an overlay blocks', async (t) => {
  const { parent, tree, merged } = makeTreeOnTmpfs(t, 'a:tree, odd');
  const layers = `lowerdir=${parent}/other:${tree.replace(/[:,]/g, '\\$&')}/a`;
  const holder = await hold(t, ['own-mounts', 'overlay:', layers, merged]);
  await assertHits(t, tree, [[holder.pid, 'mount', `${tree}/a is a layer of the overlay at ${merged}`]]);
  await holder.stop();
  await assertClear(t, tree);
});

test('a layer around the tree only translates paths', async (t) => {
  const { parent, merged } = makeTreeOnTmpfs(t);
  const enter = ['own-mounts', 'overlay:', `lowerdir=${parent}/tree:${parent}/other`, merged];
  await hold(t, [...enter, 'chdir:', merged]);
  await assertClear(t, `${parent}/tree/a`);
  const { pid } = await hold(t, [...enter, 'open:', `${merged}/a/file`]);
  await assertHits(t, `${parent}/tree/a`, [[pid, 'fd', `${parent}/tree/a/file`]]);
});

test('a tree on an overlay is matched, though stat and maps give different devices', async (t) => {
  const { parent, merged } = makeTreeOnTmpfs(t);
  const lower = makeTree();
  const layers = `lowerdir=${lower.parent}:${parent}/other`;
  mount(t, '-t', 'overlay', '-o', layers, 'none', merged);
  await assertClear(t, `${merged}/tree`);
  const file = `${merged}/tree/top`;
  for (const namespace of [[], ['own-mounts']]) {
    const holder = await hold(t, [...namespace, 'open:', file, 'map:', file]);
    await assertHits(t, `${merged}/tree`, [
      [holder.pid, 'fd', file],
      [holder.pid, 'maps', file],
    ]);
    await holder.stop();
  }
  exec('mount', ['--bind', `${merged}/tree/a`, lower.elsewhere]);
  t.is((await ask(t, `${merged}/tree`)).hits[0].kind, 'mount');
  exec('umount', [lower.elsewhere]);
});
