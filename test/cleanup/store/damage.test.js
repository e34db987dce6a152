// One damaged piece of what is stored never costs the rest.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { history, save, undo, undoFile } from '../../../dist/index.js';
import { cleanAll, sh } from '../kinds/round-trip.js';
import { finishedWorktree, setVariable, stateFile } from '../../support/cleanup.js';
import { testIf } from '../../support/needs.js';
import { coppice } from '../../support/programs.js';
import { addRemote, collectGarbage, makeRepository } from '../../support/repositories.js';
import { freshHome, scratchFolder } from '../../support/scratch.js';
import { arrange, removed, WORK } from './removals.js';

const test = testIf(
  Boolean(process.env.TEST_SANDBOX) && existsSync(`${process.env.TEST_NEW_GIT}/git`),
  'git 2.56, which .ci/install-tools installs',
);
process.env.PATH = `${process.env.TEST_NEW_GIT}:${process.env.PATH}`;

const ONLY_STAGED = 'echo only-staged > s; git add s';

function damage(file) {
  const bytes = readFileSync(file);
  bytes[bytes.length >> 1] ^= 1;
  rmSync(file);
  writeFileSync(file, file.endsWith('.json') ? bytes.subarray(0, 9) : bytes);
}

// A pack's indexes are made again exactly, so nothing is lost.
const PIECES = {
  'worktree/manifest.json': {},
  'worktree/files/notes': { costs: 'notes' },
  'history/manifest.json': {},
  'history/files/pack/*.pack': { costs: 'only-staged' },
  'history/files/pack/*.idx': { isMended: true },
  'history/files/pack/*.rev': { isMended: true },
  'registration/manifest.json': {},
  'registration/files/HEAD': {},
  'registration/files/commondir': {},
  'registration/files/gitdir': {},
  'registration/files/index': {},
  'registration/files/logs/HEAD': {},
  'registration/files/refs/worktree/mark': { script: 'git update-ref refs/worktree/mark HEAD~' },
  'registration/files/sharedindex.*': { script: 'git update-index --split-index' },
  'registration/files/reftable/*.ref': { format: 'reftable' },
  'registration/files/reftable/tables.list': { format: 'reftable' },
  'registration/files/HEA[D]': { format: 'reftable' },
};

for (const [piece, { costs, isMended, script = ':', format = 'files' }] of Object.entries(PIECES)) {
  for (const hasRepository of [true, false]) {
    test(`damage to ${piece} costs nothing else, with ${hasRepository ? 'its' : 'no'} repository`, async (t) => {
      setVariable(t, 'GIT_DEFAULT_REF_FORMAT', format);
      const { repository, folder, saved } = await removed(t, 'worktree', `${ONLY_STAGED}; ${script}`);
      const [file] = sh(saved, `ls "$PWD"/${piece}`).split('\n');
      damage(file);
      if (hasRepository) collectGarbage(repository);
      else rmSync(repository, { recursive: true });

      const { lost, missing } = await undo(folder);
      const reported = lost.filter((each) => path.basename(each) !== '.git');
      t.deepEqual(reported, isMended ? [] : [costs === 'notes' ? path.join(folder, 'notes') : file]);
      const lines = sh(folder, 'find . -type f -exec cat {} +').split('\n');
      const wanted = ['edited', 'key', 'notes', 'only-staged'];
      t.deepEqual(
        wanted.filter((each) => !lines.includes(each)),
        costs ? [costs] : [],
      );
      if (!hasRepository) return;
      t.is(missing, null);
      t.is(
        sh(folder, 'git gc -q; git fsck --no-dangling; git worktree prune -n; git log -1 --format=%s'),
        'Second',
      );
    });
  }
}

async function removedClone(t, script) {
  freshHome();
  const { folder } = arrange(t, 'clone', scratchFolder());
  sh(folder, script);
  await coppice(['remove', folder, '--yes']);
  return { folder, saved: (await history()).entries[0].saved.folder };
}

/** As a removal's, the backups of a save lie in `saved/ID` once it has been undone. */
async function savedPrimary(script = ':') {
  freshHome();
  const folder = makeRepository();
  addRemote(folder);
  sh(
    folder,
    `git switch -qc topic; ${WORK}; ${script}
${ONLY_STAGED}`,
  );
  const [{ id }] = (await save({ paths: [folder] })).checkouts;
  rmSync(folder, { recursive: true });
  await undo(folder, { to: scratchFolder() });
  return { folder, saved: stateFile(`saved/${id}`) };
}

for (const [kind, gitFolder, others] of [
  ['clone', 'worktree/files/.git', ['objects/pack/pack-own.idx']],
  ['primary checkout', 'registration/files', []],
]) {
  const inGit = ['HEAD', 'index', 'refs/heads/topic'].map((name) => `${gitFolder}/${name}`);
  for (const piece of [...inGit, 'worktree/manifest.json', ...others]) {
    test(`damage to a ${kind}'s ${piece} costs nothing else`, async (t) => {
      const { folder, saved } = await (kind === 'clone'
        ? removed(t, kind, `git switch -qc topic; ${ONLY_STAGED}`)
        : savedPrimary());
      damage(path.join(saved, piece));
      const { lost, missing } = await undo(folder);
      t.deepEqual([lost.length, missing], [others.includes(piece) ? 0 : 1, null]);
      t.is(
        sh(folder, 'git fsck --no-dangling; git ls-files --deleted; git log -1 --format=%s; cat a'),
        'Second\nedited',
      );
      t.not(sh(folder, 'grep -rl --exclude-dir=.git only-staged .'), '');
    });
  }
}

test("damage to one of a save's packs does not cost the other", async (t) => {
  const { folder, saved } = await savedPrimary();
  damage(sh(saved, 'ls -S "$PWD"/history/files/pack/*.pack | tail -1'));
  t.regex((await undo(folder)).missing, /damaged/);
  t.is(sh(folder, 'cat coppice-earlier-versions/*/a | sort'), 'first\nsecond');
});

const misspell = (file) =>
  writeFileSync(file, readFileSync(file, 'latin1').replace(/topic|^\W/, 'topiq'), 'latin1');

for (const [what, harm] of Object.entries({ damaged: damage, missing: rmSync, misspelt: misspell })) {
  for (const list of ['checkout.json', 'checkout.spare.json', '*.json.gz', '*.spare.gz']) {
    test(`a ${what} ${list} costs no save`, async (t) => {
      const [{ worktree }, other] = [finishedWorktree(), finishedWorktree().worktree];
      for (const folder of [worktree, other]) sh(folder, 'echo draft > notes');
      await save({ paths: [worktree] });
      harm(sh(stateFile('saves'), `ls "$PWD"/*/${list}`));
      // Any save clears away the shelves that have no list.
      await save({ paths: [other] });
      rmSync(worktree, { recursive: true });
      await undo(worktree);
      t.is(sh(worktree, 'cat notes'), 'draft');
    });
  }
}

test('a save replaces the damaged copies that it would have used again', async (t) => {
  const { worktree } = finishedWorktree();
  sh(worktree, WORK);
  await save({ paths: [worktree] });
  for (const file of sh(stateFile('saves'), 'find "$PWD"/*/files "$PWD"/*/objects -type f -size +0').split(
    '\n',
  )) {
    damage(file);
  }
  sh(worktree, 'touch notes');
  await save({ paths: [worktree] });
  rmSync(worktree, { recursive: true });
  t.like(await undo(worktree), { lost: [], missing: null });
  t.is(sh(worktree, 'cat a notes'), 'edited\nnotes');
});

const REF_FILES = {
  'packed-refs': { format: 'files' },
  HEAD: { format: 'reftable' },
  'refs/heads': { format: 'reftable' },
  'reftable/tables.list': { format: 'reftable' },
  'reftable/*.ref': { format: 'reftable', isPlain: true },
  config: { format: 'reftable', isPlain: true },
};

for (const [piece, { format, isPlain }] of Object.entries(REF_FILES)) {
  for (const kind of ['clone', 'clone with no home', 'primary checkout']) {
    test(`a ${kind} with refs in ${format} keeps its commits without its ${piece}`, async (t) => {
      setVariable(t, 'GIT_DEFAULT_REF_FORMAT', format);
      const script = `git worktree add -q ../side; (cd ../side; echo aside > b; git add b; git commit -qm Side); git worktree remove ../side
        git pack-refs --all; ${kind === 'clone with no home' ? 'rm -rf ../app' : ''}`;
      const isClone = kind !== 'primary checkout';
      const { folder, saved } = await (isClone ? removedClone(t, script) : savedPrimary(script));
      const gitFolder = isClone ? 'worktree/files/.git' : 'registration/files';
      rmSync(sh(saved, `ls "$PWD"/${gitFolder}/${piece} | head -1`));
      const { lost, missing } = await undo(folder);
      t.deepEqual([lost.length > 0, missing !== null], [true, Boolean(isPlain)]);
      const read = isPlain
        ? 'find . -name b -exec cat {} +'
        : 'git fsck --no-dangling; git gc -q; git show side:b';
      t.is(sh(folder, `set -e; ${read}; cat a`), 'aside\nedited');
    });
  }
}

test('an undo that finds nothing names a list of saves whose two copies are damaged', async (t) => {
  const { worktree } = finishedWorktree();
  sh(worktree, WORK);
  await save({ paths: [worktree] });
  for (const list of sh(stateFile('saves'), 'ls "$PWD"/*/checkout*.json').split('\n')) damage(list);
  await t.throwsAsync(undo(worktree), { code: 'nothing_to_undo', message: /Cannot read .*checkout.*\.json/ });
});

test("a submodule's files come back past a damaged manifest", async (t) => {
  const { folder, saved } = await removed(t, 'worktree', `git submodule -q add ${makeRepository()} sub`);
  damage(path.join(saved, 'worktree/manifest.json'));
  await undo(folder);
  t.is(sh(folder, 'cd sub; git status --short; ls'), 'package.json\nsrc');
});

test('where damage leaves git nothing that it can use, the rest comes back as plain files', async (t) => {
  const add = `git submodule -q add ${makeRepository()} sub; ${ONLY_STAGED}`;
  const { folder, saved } = await removed(t, 'worktree', add);
  const head = path.join(saved, 'registration/files/modules/sub/HEAD');
  rmSync(head);
  const { exitCode, json } = await coppice(['undo', folder, '--json']);
  t.deepEqual(
    [exitCode, json.lost.includes(head), sh(folder, 'cat a s notes')],
    [3, true, 'edited\nonly-staged\nnotes'],
  );
});

test('files are taken out past a damaged manifest, which is reported each time', async (t) => {
  const { folder, saved } = await removed(t, 'worktree', ONLY_STAGED);
  const manifest = path.join(saved, 'worktree/manifest.json');
  damage(manifest);
  const taken = await undoFile(folder, '.', { to: scratchFolder() });
  t.deepEqual([taken.lost, sh(taken.path, 'cat a s notes')], [[manifest], 'edited\nonly-staged\nnotes']);
  t.deepEqual((await undo(folder)).lost, [manifest]);
});

for (const [kind, piece] of [
  ['clone', 'worktree'],
  ['orphan', 'worktree'],
  ['worktree', 'worktree'],
  ['worktree', 'registration'],
  ['worktree', 'history'],
  ['branch', 'history'],
  ['registration', 'registration'],
]) {
  test(`a ${kind} comes back without its ${piece} manifest`, async (t) => {
    const { repository, folder, saved, look, before } = await removed(t, kind);
    const manifest = path.join(saved, piece, 'manifest.json');
    rmSync(manifest);
    collectGarbage(repository);
    t.like(await undo(folder), { lost: [manifest], missing: null });
    if (piece === 'worktree') t.is(sh(folder, 'cat notes'), 'notes');
    else t.deepEqual(look(), before);
  });
}

test('a copy of a registration that was cut short never takes the place of the whole one', async (t) => {
  const { repository, folder, saved, look, before } = await removed(t, 'worktree');
  const aside = path.join(repository, '.git/coppice', path.basename(saved));
  sh(saved, `mkdir -p ${path.dirname(aside)}; cp -a registration/files ${aside}`);
  sh(saved, 'rm registration/manifest.json registration/files/index');
  t.like(await undo(folder), { lost: [], missing: null });
  t.deepEqual(look(), before);
});

for (const kind of ['clone', 'orphan', 'branch', 'registration']) {
  test(`a ${kind} comes back past damage to its manifests`, async (t) => {
    const { folder, saved, isThere } = await removed(t, kind);
    const manifests = sh(saved, 'ls "$PWD"/*/manifest.json').split('\n');
    for (const file of manifests) damage(file);
    const { lost, missing } = await undo(folder);
    t.deepEqual([lost.toSorted(), missing, isThere()], [manifests, null, true]);
    if (kind === 'clone') t.is(sh(folder, 'cat a notes; git log -1 --format=%s'), 'edited\nnotes\nSecond');
  });
}

test("damage to a clone's own pack is reported, and its saved files come back", async (t) => {
  const { folder, saved } = await removed(t, 'clone');
  const pack = path.join(saved, 'objects/pack/pack-own.pack');
  writeFileSync(pack, readFileSync(pack).subarray(0, 40));
  t.deepEqual((await undo(folder)).lost, [pack]);
  t.is(sh(folder, 'cat a .env notes'), 'edited\nkey\nnotes');
});

test('damage to what comes back along with the target is reported too', async (t) => {
  const { repository, worktree } = finishedWorktree();
  sh(worktree, 'echo a > a; git add a; git commit -qm Work');
  sh(repository, 'git merge -q --squash topic; git commit -qm Squash');
  await cleanAll(repository);
  const { saved } = (await history()).entries.find((entry) => entry.removed[0].kind === 'branch');
  const pack = sh(saved.folder, 'ls "$PWD"/history/files/pack/*.pack');
  damage(pack);
  const { exitCode, json } = await coppice(['undo', worktree, '--json']);
  t.deepEqual([exitCode, json.branch, json.lost], [3, 'topic', [pack]]);
});
