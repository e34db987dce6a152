import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { Tree } from '../../dist/system/tree.js';
import { hasStrace } from '../support/cleanup.js';
import { testIf, testNeeding } from '../support/needs.js';
import { exec, launch, mount } from '../support/programs.js';
import { scratchFolder, writeFiles } from '../support/scratch.js';

const test = testNeeding('sandbox');
const testWithStrace = testIf(process.env.TEST_SANDBOX && hasStrace, 'the sandbox, and strace');

const TREE_MODULE = new URL('../../dist/system/tree.js', import.meta.url).href;
const canaries = () => writeFiles(scratchFolder(), { canary: 'alive', 'sub/canary': 'alive' });
const areAlive = (folder) => ['canary', 'sub/canary'].every((name) => existsSync(path.join(folder, name)));

/** Walks and deletes in another process. `between` is code for it to run between the two. */
function deleteElsewhere(wrapper, folder, between = '') {
  const code = `const { Tree } = await import('${TREE_MODULE}'); const tree = await Tree.walk(process.argv[1]); ${between}; await tree.delete();`;
  return launch(wrapper[0], [
    ...wrapper.slice(1),
    process.execPath,
    '--input-type=module',
    '-e',
    code,
    folder,
  ]).result;
}

test('names that are not UTF-8, FIFOs and links of every kind go', async (t) => {
  const [folder, outside] = [scratchFolder(), canaries()];
  const odd = Buffer.concat([Buffer.from(`${folder}/`), Buffer.of(0xff, 0xfe, 10)]);
  mkdirSync(odd);
  writeFileSync(Buffer.concat([odd, Buffer.of(47, 0x80)]), 'x');
  exec('mkfifo', [path.join(folder, 'fifo')]);
  for (const [name, target] of Object.entries({
    folder: outside,
    file: `${outside}/canary`,
    dangling: '/nowhere',
    loop: 'loop',
  })) {
    symlinkSync(target, path.join(folder, name));
  }
  const tree = await Tree.walk(folder);
  t.true((await tree.listFiles()).some((file) => file.path === '\udcff\udcfe\n/\udc80'));
  await tree.delete();
  t.false(existsSync(folder));
  t.true(areAlive(outside));
});

test('3,000 levels go under a limit of 256 descriptors', async (t) => {
  const folder = scratchFolder();
  const dig =
    "const fs = require('fs'); for (let i = 0; i < 3000; i++) { fs.mkdirSync('d'); fs.mkdirSync('side'); fs.writeFileSync('side/f', ''); process.chdir('d'); }";
  exec(process.execPath, ['-e', dig], { cwd: folder });
  t.like(await deleteElsewhere(['sh', '-c', 'ulimit -n 256; exec "$@"', 'sh'], folder), {
    exitCode: 0,
    stderr: '',
  });
  t.false(existsSync(folder));
});

for (const kind of ['folder', 'file']) {
  test(`a bind-mounted ${kind} is an obstacle, and nothing is deleted`, async (t) => {
    const [folder, outside] = [
      writeFiles(scratchFolder(), { 'folder/hidden': '', file: '', other: '' }),
      canaries(),
    ];
    mount(t, '--bind', kind === 'file' ? `${outside}/canary` : outside, path.join(folder, kind));
    const tree = await Tree.walk(folder);
    t.deepEqual((await tree.summarize()).obstacles, [{ kind: 'mount', path: kind }]);
    await t.throwsAsync(tree.delete());
    t.deepEqual(readdirSync(folder), ['file', 'folder', 'other']);
    t.true(areAlive(outside));
  });
}

const ROUTES = [
  [test, 'openat2', ['env']],
  [
    testWithStrace,
    'the fallback',
    ['strace', '-f', '-o', '/dev/null', '-e', 'trace=openat2', '-e', 'inject=openat2:error=ENOSYS'],
  ],
];

for (const [testRoute, route, wrapper] of ROUTES) {
  testRoute(
    `through ${route}, a tree goes, but a mount that arrives after the walk is not entered`,
    async (t) => {
      const plain = canaries();
      t.like(await deleteElsewhere(wrapper, plain), { exitCode: 0 });
      t.false(existsSync(plain));

      // Mounted on itself, the folder keeps its device and inode, so only the mount can give it away.
      const folder = canaries();
      const mountOnItself = `(await import('node:child_process')).execFileSync('mount', ['--bind', '${folder}/sub', '${folder}/sub'])`;
      t.regex((await deleteElsewhere(wrapper, folder, mountOnItself)).stderr, /cross-device/);
      t.is(readFileSync(`${folder}/sub/canary`, 'utf8'), 'alive');
    },
  );
}

test('canaries survive while another thread swaps folders for links', async (t) => {
  const names = Array.from({ length: 20 }, (_, index) => `d${index}`);
  const swap = `
    const { workerData: { names }, parentPort } = require('node:worker_threads');
    const fs = require('node:fs');
    parentPort.on('message', ({ folder, outside, flag }) => {
      const attempt = (call, ...args) => { try { call(...args); } catch {} };
      parentPort.postMessage('started');
      while (Atomics.load(flag, 0) === 0) for (const name of names) {
        const [place, aside] = [folder + '/' + name, folder + '-aside'];
        attempt(fs.renameSync, place, aside);
        attempt(fs.symlinkSync, outside, place);
        attempt(fs.readlinkSync, place);
        attempt(fs.unlinkSync, place);
        attempt(fs.renameSync, aside, place);
      }
      parentPort.postMessage('stopped');
    });`;
  const worker = new Worker(swap, { eval: true, workerData: { names } });
  t.teardown(() => worker.terminate());
  const outside = canaries();
  for (let round = 0; round < 60; round++) {
    const folder = path.join(scratchFolder(), 'tree');
    for (const name of names) writeFiles(path.join(folder, name), { canary: 'alive', 'sub/canary': 'alive' });
    const flag = new Int32Array(new SharedArrayBuffer(4));
    // Half of the walks are raced too.
    const early = round % 2 === 0 ? await Tree.walk(folder) : null;
    worker.postMessage({ folder, outside, flag });
    await once(worker, 'message');
    await (early ?? (await Tree.walk(folder))).delete().catch(() => {});
    Atomics.store(flag, 0, 1);
    await once(worker, 'message');
    t.true(areAlive(outside));
  }
});

test('sizes agree with du', async (t) => {
  const folder = writeFiles(scratchFolder(), { 'a/big': Buffer.alloc(100_000), 'a/b/small': 'x' });
  exec('ln', ['a/big', 'same'], { cwd: folder });
  const du = (...flags) => Number.parseInt(exec('du', ['-s', '-B1', ...flags, folder]));
  t.like((await Tree.with(folder, (tree) => tree.summarize())).bytes, { allocated: du(), exclusive: du() });
});
