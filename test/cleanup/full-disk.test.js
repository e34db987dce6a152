import { existsSync, readdirSync, readFileSync, statfsSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { history } from '../../dist/index.js';
import {
  cleanNow,
  finishedWorktree,
  NODE_MODULES,
  setVariable,
  stateFile,
  VENV,
} from '../support/cleanup.js';
import { testNeeding } from '../support/needs.js';
import { coppice, mount } from '../support/programs.js';
import { addWorktree } from '../support/repositories.js';
import { scratchFolder, writeFiles } from '../support/scratch.js';

const test = testNeeding('sandbox');

const LARGE_CACHE = Object.fromEntries(
  Array.from({ length: 60 }, (_, index) => [`node_modules/big/${index}`, 'x'.repeat(40_000)]),
);

function onSmallDisk(t) {
  const disk = scratchFolder();
  mount(t, '-t', 'tmpfs', '-o', 'size=8m,nr_inodes=400', 'small', disk);
  const scene = finishedWorktree({ folder: path.join(disk, 'app') });
  process.env.XDG_STATE_HOME = path.join(disk, 'state');
  return { ...scene, disk };
}

function fill(t, disk, { inodes }) {
  const untilFull = (write) =>
    t.throws(() => Array.from({ length: 500 }, (_, index) => write(path.join(disk, `filler-${index}`))), {
      code: 'ENOSPC',
    });
  untilFull((file) => writeFileSync(`${file}.big`, Buffer.alloc(2 ** 24)));
  if (inodes) untilFull((file) => writeFileSync(file, ''));
  t.like(statfsSync(disk), { bavail: 0, ...(inodes && { ffree: 0 }) });
}

for (const inodes of [true, false]) {
  test(`a first clean frees caches with no byte${inodes ? ' and no inode' : ''} free, and history shows it`, async (t) => {
    const { disk, repository, worktree } = onSmallDisk(t);
    writeFiles(worktree, { ...LARGE_CACHE, ...VENV, '.venv/notes': 'mine', dirty: 'x' });
    fill(t, disk, { inodes });

    const { exitCode, json, stderr } = await coppice([
      'clean',
      repository,
      '--yes',
      '--older-than',
      '0s',
      '--json',
    ]);

    t.is(exitCode, 0, stderr);
    t.true(json.freeSpaceChange > 2_000_000);
    t.deepEqual(readdirSync(worktree), ['.git', '.gitignore', 'dirty', 'package.json', 'src']);
    const [entry] = (await coppice(['history', '--json'])).json.entries;
    t.deepEqual(
      entry.removed.map((part) => path.basename(part.path)),
      ['.venv', 'node_modules'],
    );
    t.is(readFileSync(stateFile(`saved/${entry.id}/cache-0/files/.venv/notes`), 'utf8'), 'mine');
    t.is(readFileSync(stateFile('cleanup.jsonl'), 'utf8').match(/\n/g).length, 3);
  });
}

test('a whole worktree goes from a full disk, saved in the room that its caches leave', async (t) => {
  const { disk, repository, worktree } = onSmallDisk(t);
  writeFiles(worktree, { ...LARGE_CACHE, '.env': 'secret' });
  fill(t, disk, { inodes: true });
  t.is((await cleanNow(repository)).totals.removed.count, 1);
  t.is((await coppice(['undo', worktree])).exitCode, 0);
  t.is(readFileSync(path.join(worktree, '.env'), 'utf8'), 'secret');
});

test('a worktree stays if there is no room for what must be saved', async (t) => {
  const { disk, repository, worktree } = onSmallDisk(t);
  writeFiles(worktree, { '.env': 'secret' });
  fill(t, disk, { inodes: false });
  t.like((await cleanNow(repository)).candidates, [
    { decision: 'kept', reasons: [{ code: 'no_room_to_save' }] },
  ]);
  t.true(existsSync(path.join(worktree, '.env')));
});

test('the reserve takes the records when the temporary folders are full too', async (t) => {
  const { disk, repository } = onSmallDisk(t);
  await cleanNow(repository);
  const packages = Object.fromEntries(
    Array.from({ length: 20 }, (_, index) => [`p${index}/package.json`, '{}']),
  );
  const worktree = writeFiles(addWorktree(repository, 'second'), packages);
  for (const name of Object.keys(packages)) {
    writeFiles(path.join(worktree, path.dirname(name)), { 'node_modules/a': 'a' });
  }
  writeFiles(worktree, NODE_MODULES);
  fill(t, disk, { inodes: true });
  mount(t, '--bind', disk, '/dev/shm');
  for (const name of ['TMPDIR', 'XDG_RUNTIME_DIR']) setVariable(t, name, disk);
  t.is((await cleanNow(repository)).totals.removed.count, 21);
  t.is((await history()).entries.length, 2);
});
