import { cpSync, mkdirSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { testNeeding } from '../support/needs.js';
import { addWorktree, makeRepository } from '../support/repositories.js';
import { scratchFolder } from '../support/scratch.js';
import { assertClear, assertHits, assertUnknown } from './support/ask.js';
import { hold } from './support/holder.js';

const test = testNeeding('sandbox');
const UNRESOLVED = ['containing_worktree_unresolved'];
const MISMATCH = ['containing_worktree_mismatch'];

function makeCache(folder, name = 'node_modules') {
  mkdirSync(`${folder}/${name}`, { recursive: true });
  return `${folder}/${name}`;
}

for (const name of ['node_modules', '.venv', 'web/node_modules']) {
  test(`${name} stands for its worktree`, async (t) => {
    const repository = makeRepository();
    const worktree = addWorktree(repository, 'task');
    const cache = makeCache(worktree, name);
    await hold(t, ['chdir:', repository]);
    const { coverage } = await assertClear(t, cache, ['--strict', '--containing-worktree', worktree]);
    t.like(coverage, { containing_worktree: worktree, containing_worktree_present: true });
    const beside = await hold(t, ['chdir:', `${worktree}/src`]);
    const inside = await hold(t, ['chdir:', cache]);
    await assertHits(t, cache, [
      [beside.pid, 'cwd', `${worktree}/src`],
      [inside.pid, 'cwd', cache],
    ]);
    await assertClear(t, makeCache(worktree, 'build'));
  });
}

test('the deepest linked worktree is chosen, and a nested clone is passed over', async (t) => {
  const repository = makeRepository();
  const outer = addWorktree(repository, 'outer', `${repository}/.worktrees/outer`);
  const inner = addWorktree(repository, 'inner', `${outer}/inner`);
  const clone = makeRepository({
    folder: `${outer}/vendor`,
    init: [`--separate-git-dir=${scratchFolder()}/git`],
  });
  t.is((await assertClear(t, makeCache(inner))).coverage.containing_worktree, inner);
  t.is((await assertClear(t, makeCache(clone))).coverage.containing_worktree, outer);
  await assertUnknown(t, makeCache(inner), MISMATCH, ['--containing-worktree', outer]);
});

test('a cache in no linked worktree is checked by itself, or unknown in strict mode', async (t) => {
  for (const folder of [makeRepository(), scratchFolder()]) {
    const cache = makeCache(folder);
    await hold(t, ['chdir:', folder]);
    t.is((await assertClear(t, cache)).coverage.containing_worktree, null);
    await assertUnknown(t, cache, UNRESOLVED, ['--strict']);
    await assertUnknown(t, cache, UNRESOLVED, ['--containing-worktree', folder]);
  }
});

test('a tie, a moved worktree, a broken one and a missing git are unknown', async (t) => {
  const repository = makeRepository();
  const [tied, moved, broken] = ['tied', 'moved', 'broken'].map((name) => addWorktree(repository, name));
  await assertUnknown(t, makeCache(tied), UNRESOLVED, [], { env: { PATH: '/nowhere' } });
  cpSync(`${repository}/.git/worktrees/tied`, `${repository}/.git/worktrees/twin`, { recursive: true });
  await assertUnknown(t, makeCache(tied), UNRESOLVED);
  renameSync(moved, `${moved}-away`);
  await assertUnknown(t, makeCache(`${moved}-away`), UNRESOLVED, ['--strict']);
  writeFileSync(`${broken}/.git`, 'gitdir: /nowhere\n');
  await assertUnknown(t, makeCache(broken), UNRESOLVED);
});

test('a cache that is a link stands for the worktree that has the link', async (t) => {
  const worktree = addWorktree(makeRepository(), 'task');
  symlinkSync(scratchFolder(), `${worktree}/.venv`);
  const { pid } = await hold(t, ['chdir:', worktree]);
  await assertHits(t, `${worktree}/.venv`, [[pid, 'cwd', worktree]]);
});

test('a whole worktree is its own containing worktree', async (t) => {
  const repository = makeRepository();
  const worktree = addWorktree(repository, 'task');
  const { coverage } = await assertClear(t, worktree, ['--strict', '--containing-worktree', worktree]);
  t.is(coverage.containing_worktree, null);
  await assertUnknown(t, worktree, MISMATCH, ['--containing-worktree', repository]);
});
