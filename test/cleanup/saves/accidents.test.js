// Ordinary accidents, after which a save must still be there and be the one that is given.
import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { forget } from '../../../dist/cleanup/commands/journal.js';
import { isSameFolder } from '../../../dist/cleanup/commands/saves/look.js';
import { readSavesStatus } from '../../../dist/cleanup/commands/saves/status.js';
import { partsNames, placesOfSave } from '../../../dist/cleanup/store/saves/parts.js';
import { readShelves, shelfFolder } from '../../../dist/cleanup/store/saves/shelf.js';
import { find, history, remove, save, undo, undoFile } from '../../../dist/index.js';
import { writeSettings } from '../../support/cleanup.js';
import { testNeeding } from '../../support/needs.js';
import { coppice } from '../../support/programs.js';
import { addRemote, addWorktree, makeRepository } from '../../support/repositories.js';
import { freshHome, scratchFolder, writeFiles } from '../../support/scratch.js';
import { sh } from '../kinds/round-trip.js';

const test = testNeeding('sandbox');
const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

const takeOut = async (target, file) =>
  readFileSync((await undoFile(target, file, { to: scratchFolder() })).path, 'utf8');
const listed = async (filter) => (await history({ filter })).entries.map(({ id }) => id);
const warned = async () => (await readSavesStatus()).vanished.map((each) => each.path);

/** `turn` runs a script in a checkout and saves it. The clock stands still between calls of `setClock`. */
function scene(t) {
  freshHome();
  const repository = makeRepository();
  addRemote(repository);
  const worktree = addWorktree(repository, 'topic');
  const [realNow, startMs] = [Date.now, Date.now()];
  t.teardown(() => (Date.now = realNow));
  const setClock = (offsetMs) => (Date.now = () => startMs + offsetMs);
  const turn = async (script, folder = worktree) => {
    sh(folder, script);
    return (await save({ paths: [folder] })).checkouts[0].id;
  };
  return { repository, worktree, setClock, turn };
}

test('the last save of work that was then destroyed is not thinned', async (t) => {
  const { repository, setClock, turn } = scene(t);
  const keeps = [];
  setClock(0);
  const ordinary = await turn('echo 0 > note.local', repository);
  for (const [work, accident] of [
    ['echo staged >> package.json; git add package.json', 'git reset -q --hard'],
    ['echo edit >> package.json', 'git reset -q --hard; echo another edit >> package.json'],
    ['git stash -q', 'git stash drop -q'],
    ['seq 100 > .env', 'echo KEY= > .env'],
  ]) {
    keeps.unshift(await turn(work, repository));
    await turn(accident, repository);
  }
  await turn('echo 1 > note.local', repository);
  setClock(3 * HOUR_MS);
  await turn('echo 2 > note.local', repository);
  const ids = await listed(repository);
  t.deepEqual(
    [ordinary, ...keeps].filter((id) => ids.includes(id)),
    keeps,
  );
});

test('a save ages from when its checkout changed, and a leap of the clock neither ages nor reorders it', async (t) => {
  const { worktree, setClock, turn } = scene(t);
  await turn('echo KEY=1 > .env');
  for (const day of [9, 10.5]) {
    setClock(day * DAY_MS);
    await turn(`git clean -qfdx; echo ${day} > notes.txt`);
  }
  t.is(await takeOut(worktree, '.env'), 'KEY=1\n');
  setClock(400 * DAY_MS);
  await turn('echo leap > notes.txt');
  setClock(11 * DAY_MS);
  await turn('echo newest > notes.txt');
  t.deepEqual(
    [await takeOut(worktree, '.env'), await takeOut(worktree, 'notes.txt')],
    ['KEY=1\n', 'newest\n'],
  );
  rmSync(worktree, { recursive: true });
  t.is(await takeOut(worktree, 'notes.txt'), 'newest\n');
  setClock(0);
  await forget({ olderThanMs: 0 });
  t.deepEqual((await find('notes.txt')).entries, []);
});

test('at the cap, what was just lost outlasts other saves, and bulk leaves room for commits', async (t) => {
  const { repository, worktree, turn } = scene(t);
  writeSettings('save_cap = "1MiB"\n');
  const other = addWorktree(repository, 'other');
  const lost = await turn('head -c 400000 /dev/urandom > lost.bin');
  await turn('git clean -qfdx');
  for (const _ of [1, 2]) await turn('head -c 310000 /dev/urandom > build.bin', other);
  t.deepEqual([await listed(worktree), (await listed(other)).length], [[lost], 1]);

  writeFiles(other, Object.fromEntries([...Array(120).keys()].map((at) => [`data/${at}`, randomBytes(9)])));
  await turn('echo KEY=1 > .env; rm build.bin; git commit -q --allow-empty -m Own', other);
  const [{ save: last }] = (await history({ filter: other })).entries;
  t.deepEqual([...new Set(last.gaps.map((gap) => path.dirname(gap.path)))], ['data']);
});

test('an edit that keeps the size and the time of its file is saved', async (t) => {
  const { worktree, turn } = scene(t);
  const edit = (from, to) =>
    turn(
      `sed s/${from}/${to}/ src/index.js > ../new; touch -r src/index.js ../new; cp -p ../new src/index.js`,
    );
  await turn('touch -d 2020-01-01 src/index.js; git status');
  await edit(42, 43);
  await edit(43, 44);
  t.is((await listed(worktree)).length, 2);
  t.regex(await takeOut(worktree, 'src/index.js'), /44/);
});

test('a checkout that was renamed has not vanished, until it goes from its new place', async (t) => {
  const { repository, worktree, turn } = scene(t);
  await turn('echo KEY=1 > .env');
  await turn('echo KEY=2 > .env', repository);
  sh(repository, `git worktree move ${worktree} ${worktree}-now`);
  t.deepEqual(await warned(), []);
  sh(repository, `git worktree remove --force ${worktree}-now`);
  t.deepEqual(await warned(), [worktree]);

  const inside = addWorktree(repository, 'inside', path.join(repository, '.trees/inside'));
  await turn('echo work > notes.txt', inside);
  renameSync(repository, `${repository}-now`);
  t.deepEqual(await warned(), [worktree]);
  const far = path.join(scratchFolder(), 'far');
  renameSync(`${repository}-now`, far);
  await turn('true', far);
  t.false((await warned()).includes(repository));
});

test('a repository that went before its worktree comes back with it', async (t) => {
  const { repository, worktree, turn } = scene(t);
  for (const folder of [repository, worktree]) await turn('echo KEY=1 > .env', folder);
  rmSync(repository, { recursive: true });
  t.deepEqual(await warned(), [repository]);
  rmSync(worktree, { recursive: true });
  t.like(await undo(worktree), { missing: null, branch: 'topic', alsoBack: [{ path: repository }] });
});

test('a folder that was just made is not taken for an older one that had its inode', (t) => {
  const folder = path.join(makeRepository(), 'new');
  mkdirSync(folder);
  t.false(isSameFolder(folder, `${statSync(folder, { bigint: true }).ino}:1`));
});

test('`undo --file` gives the newest version, after an undo beside the checkout and after it has gone', async (t) => {
  const { repository, worktree, turn } = scene(t);
  const first = await turn('echo draft > plan.md; echo KEY=1 > .env');
  await turn('echo better > plan.md');
  await undo(first, { to: scratchFolder() });
  t.is(await takeOut(worktree, 'plan.md'), 'better\n');

  await turn(
    'echo final > plan.md; git add plan.md; git commit -qm Plan; echo staged > new.txt; git add new.txt',
  );
  await turn('git reset -q --hard');
  rmSync(worktree, { recursive: true });
  t.deepEqual(
    [await takeOut(worktree, 'plan.md'), await takeOut(worktree, 'new.txt')],
    ['final\n', 'staged\n'],
  );

  const ours = addWorktree(repository, 'ours');
  await turn('echo KEY=2 > .env', ours);
  await turn('git clean -qfdx', ours);
  await remove([ours]);
  t.is(await takeOut(ours, '.env'), 'KEY=2\n');
});

const garble = (file) => (rmSync(file), writeFileSync(file, 'garbled'.repeat(20)));
const indexOf = (shelf, id) => placesOfSave(shelf, id).repositories[0].indexFile;
const DAMAGE = {
  'both lists of its files are damaged': (shelf, id) =>
    partsNames(id).map((name) => garble(path.join(shelfFolder(shelf.path), name))),
  'its index is damaged': (shelf, id) => garble(indexOf(shelf, id)),
  'its index is missing': (shelf, id) => rmSync(indexOf(shelf, id)),
};

for (const [name, damage] of Object.entries(DAMAGE)) {
  test(`\`undo --file\` does not pass over a newer save in silence when ${name}`, async (t) => {
    const { worktree, turn } = scene(t);
    await turn('echo draft > plan.md');
    const newer = await turn('echo better > plan.md; git add plan.md');
    sh(worktree, 'git reset -q --hard');
    damage((await readShelves())[0], newer);

    const to = scratchFolder();
    const error = await t.throwsAsync(undoFile(worktree, 'plan.md', { to }), { code: 'saved_files_damaged' });
    t.true(error.message.includes(newer));
    await coppice(error.hint.split(' coppice ')[1].split(' '));
    t.is(readFileSync(path.join(to, 'plan.md'), 'utf8'), 'draft\n');
  });
}

test("`undo --file` gives staged work when the checkout's own index is broken", async (t) => {
  const { repository, worktree, turn } = scene(t);
  await turn('echo staged > plan.md; git add plan.md');
  garble(path.join(repository, '.git/worktrees/topic/index'));
  t.is(await takeOut(worktree, 'plan.md'), 'staged\n');
});
