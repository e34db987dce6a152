import { cpSync, existsSync, renameSync, rmSync } from 'node:fs';
import path from 'node:path';
import { scan } from '../../dist/index.js';
import {
  cleanNow,
  codesFor,
  describeTree,
  finishedWorktree,
  NODE_MODULES,
  rowFor,
  sorted,
  writeSettings,
} from '../support/cleanup.js';
import { testNeeding } from '../support/needs.js';
import { coppice, exec } from '../support/programs.js';
import { addWorktree, git, makeRepository } from '../support/repositories.js';
import { scratchFolder, writeFiles } from '../support/scratch.js';

const test = testNeeding('sandbox');

const NOW = ['--older-than', '0s'];
const pathsOf = ({ candidates }) => sorted(candidates.map((candidate) => candidate.path));

test('a repository brings all its worktrees; a worktree or a cache brings only itself', async (t) => {
  const { repository, worktree } = finishedWorktree();
  const cache = path.join(writeFiles(worktree, NODE_MODULES), 'node_modules');
  const far = addWorktree(repository, 'far', path.join(scratchFolder(), 'far'));
  const found = async (...paths) => pathsOf(await scan({ paths }));
  t.deepEqual(await found(repository), sorted([worktree, cache, far]));
  t.deepEqual(await found(path.dirname(repository), repository), sorted([worktree, cache, far]));
  t.deepEqual(await found(worktree), sorted([worktree, cache]));
  t.deepEqual(await found(path.dirname(far)), sorted([far]));
  t.deepEqual(await found(cache), sorted([cache]));
  await cleanNow(cache);
  t.deepEqual([cache, worktree, far].map(existsSync), [false, true, true]);
});

test('naming a worktree or a cache on the command line does not make it look used', async (t) => {
  const { worktree } = finishedWorktree();
  for (const folder of [path.join(writeFiles(worktree, NODE_MODULES), 'node_modules'), worktree]) {
    t.is(
      rowFor((await coppice(['clean', folder, '--yes', '--json', ...NOW])).json, folder).decision,
      'removed',
    );
  }
});

test('with no path: the current repository, then the roots, then for scan alone the current folder', async (t) => {
  const { repository, worktree } = finishedWorktree();
  const cwd = path.dirname(repository);
  t.true(
    codesFor((await coppice(['--json', ...NOW], { cwd: `${worktree}/src` })).json, worktree).includes(
      'current_worktree',
    ),
  );
  t.deepEqual(pathsOf((await coppice(['--json'], { cwd })).json), sorted([worktree]));
  t.like(await coppice(['clean', '--yes', ...NOW], { cwd }), { exitCode: 2, stdout: '' });
  writeSettings(`roots = ["${cwd}", "/not/mounted"]`);
  const { json } = await coppice(['clean', '--yes', '--json', ...NOW], { cwd: scratchFolder() });
  t.like(json, { candidates: [{ decision: 'removed' }], problems: [{ code: 'path_missing' }] });
});

test('a missing path, a file or no git gets a clear message, and nothing is lost', async (t) => {
  const { repository } = finishedWorktree();
  const before = describeTree(path.dirname(repository));
  const cases = [
    [['/no/such/folder'], {}, '/no/such/folder does not exist.'],
    [[`${repository}/package.json`], {}, 'is a file, not a folder.'],
    [[], { PATH: scratchFolder() }, 'git is not on PATH.'],
  ];
  for (const [paths, env, message] of cases) {
    const { exitCode, stderr } = await coppice(['clean', repository, ...paths, '--yes', ...NOW], { env });
    t.is(exitCode, 1);
    t.true(stderr.includes(message), stderr);
    t.notRegex(stderr, /\n\s+at /);
  }
  t.deepEqual(describeTree(path.dirname(repository)), before);
});

test('more worktrees than the limit are refused before any is read', async (t) => {
  const { repository } = finishedWorktree();
  exec('sh', ['-c', 'seq 10000 | xargs touch'], { cwd: path.join(repository, '.git/worktrees') });
  await t.throwsAsync(scan({ paths: [repository] }), { message: /more than 10000 registrations/ });
});

const BREAKAGES = {
  'a garbled HEAD': (repository) => writeFiles(repository, { '.git/HEAD': 'garbage' }),
  'a garbled config': (repository) => writeFiles(repository, { '.git/config': '[[[' }),
  'no objects': (repository) => exec('sh', ['-c', 'rm -r .git/objects/??'], { cwd: repository }),
  'a garbled index': (repository) => writeFiles(repository, { '.git/worktrees/of-broken/index': 'garbage' }),
};

for (const [title, breakIt] of Object.entries(BREAKAGES)) {
  test(`a repository with ${title} is named and left, and the good one beside it is cleaned`, async (t) => {
    const { repository, worktree } = finishedWorktree();
    const broken = makeRepository({ folder: path.join(repository, '../broken') });
    const itsWorktree = addWorktree(broken, 'of-broken');
    breakIt(broken);
    const before = describeTree(itsWorktree);
    const { exitCode, stdout, stderr } = await coppice(['clean', path.dirname(repository), '--yes', ...NOW]);
    t.is(exitCode, 0);
    t.regex(stdout + stderr, /failed in \S*broken.*: (fatal|error)/);
    t.false(existsSync(worktree));
    t.deepEqual(describeTree(itsWorktree), before);
  });
}

test('a moved worktree is reported twice, untouched, with a command that mends it', async (t) => {
  const { repository, worktree, admin } = finishedWorktree();
  renameSync(worktree, `${worktree}-moved`);
  const report = await cleanNow(path.dirname(repository));
  t.like(rowFor(report, worktree), {
    kind: 'registration',
    decision: 'kept',
    bytes: null,
    reasons: [{ code: 'folder_missing' }],
  });
  t.like(rowFor(report, `${worktree}-moved`), { kind: 'orphan', decision: 'kept' });
  t.true(existsSync(admin));
  exec('sh', ['-c', rowFor(report, `${worktree}-moved`).reasons[0].hint.replace('Reconnect it: ', '')]);
  t.like((await cleanNow(repository)).candidates, [{ decision: 'removed' }]);
});

test('a copied worktree, and a forgotten one inside the primary, are orphans', async (t) => {
  const { repository, worktree } = finishedWorktree();
  cpSync(worktree, `${worktree}-copy`, { recursive: true });
  const forgotten = writeFiles(
    addWorktree(repository, 'old', path.join(repository, '.trees/old')),
    NODE_MODULES,
  );
  rmSync(git(forgotten, 'rev-parse', '--absolute-git-dir'), { recursive: true });
  const report = await cleanNow(path.dirname(repository), { primaryCaches: true });
  for (const orphan of [`${worktree}-copy`, forgotten]) t.is(rowFor(report, orphan).kind, 'orphan');
  t.true(existsSync(`${forgotten}/node_modules`));
});

test('a worktree whose path is not UTF-8 is kept, with the way out', async (t) => {
  const { repository } = finishedWorktree();
  exec('sh', ['-c', String.raw`git worktree add --quiet -b odd "../odd-$(printf '\377')"`], {
    cwd: repository,
  });
  const odd = (await cleanNow(repository)).candidates.find(({ decision }) => decision === 'kept');
  t.true(odd.path.endsWith('odd-\udcff'));
  t.like(odd.reasons, [{ code: 'name_not_utf8' }]);
});
