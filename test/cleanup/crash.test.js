import { existsSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import path from 'node:path';
import { recover, scan } from '../../dist/index.js';
import { cleanNow, codesFor, hasStrace, rowFor, standIn } from '../support/cleanup.js';
import { coppiceBin } from '../support/locations.js';
import { testIf, testNeeding } from '../support/needs.js';
import { background, coppice, launch } from '../support/programs.js';
import { scratchFolder, writeFiles } from '../support/scratch.js';
import { assertWholeOrGone, loadedWorktree } from './whole-or-gone.js';

const test = testNeeding('sandbox');
const testWithStrace = testIf(process.env.TEST_SANDBOX && hasStrace, 'the sandbox, and strace');

const cleanArguments = ({ repository }) => [coppiceBin, 'clean', repository, '--yes', '--older-than', '0s'];
const isolationFolder = ({ worktree }) =>
  path.join(
    worktree,
    readdirSync(worktree).find((name) => name.startsWith('.coppice-')),
  );

function killAtStep(scene, step) {
  const preload = ['--import', new URL('kill-at-step.js', import.meta.url).href];
  return launch(process.execPath, [...preload, ...cleanArguments(scene)], { env: { KILL_AT_STEP: step } })
    .result;
}

/** Kills a clean of the caches once both have been moved aside. */
async function killWhileIsolated() {
  for (let step = 7; ; step++) {
    const scene = loadedWorktree({ dirty: true });
    await killAtStep(scene, step);
    if (!existsSync(`${scene.worktree}/node_modules`)) return scene;
  }
}

/** Kills git, and then coppice, as git is about to remove the path that matches. */
async function killInsideGit(t, scene, call, count) {
  const restore = standIn(
    t,
    'git',
    `case "$*" in *"worktree remove"*) strace -o /dev/null -e inject=${call}:signal=KILL:when=${count} "$REAL" "$@"; kill -9 $PPID; exit;; esac\nexec "$REAL" "$@"`,
  );
  t.is((await launch(process.execPath, cleanArguments(scene)).result).signal, 'SIGKILL');
  restore();
}

for (const dirty of [false, true]) {
  test(`SIGKILL at every step of removing ${dirty ? 'caches' : 'a worktree'} leaves each whole or gone`, async (t) => {
    let step = 0;
    for (let signal = 'SIGKILL'; signal;) {
      const scene = loadedWorktree({ dirty });
      ({ signal } = await killAtStep(scene, ++step));
      await assertWholeOrGone(t, scene, `step ${step}`);
    }
    t.true(step > 12);
  });
}

testWithStrace('SIGKILL in the middle of a deletion is finished by the next clean', async (t) => {
  const files = Object.fromEntries(
    Array.from({ length: 60 }, (_, index) => [`node_modules/flat/${index}.js`, 'x']),
  );
  const scene = loadedWorktree({ dirty: true, files });
  const strace = [
    '-f',
    '-o',
    '/dev/null',
    '-e',
    'trace=unlinkat',
    '-e',
    'inject=unlinkat:signal=KILL:when=30',
  ];
  await launch('strace', [...strace, process.execPath, ...cleanArguments(scene)]).result;
  const left = readdirSync(path.join(isolationFolder(scene), '1-node_modules/flat')).length;
  t.true(left > 0 && left < 60);
  t.true(codesFor(await scan({ paths: [scene.repository] }), scene.worktree).includes('recovery_pending'));

  t.like((await cleanNow(scene.repository)).recovered, [{ result: 'finished' }]);
  await assertWholeOrGone(t, scene);
});

testWithStrace('SIGKILL at each deletion inside git worktree remove leaves it whole or gone', async (t) => {
  for (const [call, counts] of Object.entries({ unlink: [1, 2, 3, 4, 5, 6, 8, 10], rmdir: [1, 2, 3, 4] })) {
    for (const count of counts) {
      const scene = loadedWorktree();
      await killInsideGit(t, scene, process.arch === 'x64' ? call : 'unlinkat', count);
      await assertWholeOrGone(t, scene, `${call} ${count}`);
    }
  }
});

testWithStrace(
  'a half-removed worktree that has been written to is left for a person, with a way out',
  async (t) => {
    const scene = loadedWorktree();
    await killInsideGit(t, scene, 'unlink,unlinkat', 2);
    writeFiles(scene.worktree, { 'new.txt': 'new work' });

    const { exitCode, json } = await coppice(['recover', '--json']);
    t.is(exitCode, 3);
    t.like(json.recovered, [{ result: 'anomaly', reasons: [{ code: 'newer_than_intent' }] }]);
    t.is((await coppice(['recover', '--leave', scene.worktree])).exitCode, 0);
    t.deepEqual((await recover()).recovered, []);
    t.is(readFileSync(path.join(scene.worktree, 'new.txt'), 'utf8'), 'new work');
  },
);

testWithStrace('a half-removed worktree is finished only once nothing uses it', async (t) => {
  const scene = loadedWorktree();
  await killInsideGit(t, scene, 'unlink,unlinkat', 2);
  const user = await background(t, 'sleep', ['600'], { cwd: scene.worktree });
  t.like((await recover()).recovered, [{ result: 'anomaly', reasons: [{ code: 'in_use' }] }]);
  await user.stop();
  await assertWholeOrGone(t, scene);
});

const MOVES_AFTER_A_CRASH = {
  'a folder moved in': ({ worktree, old }) => (
    renameSync(old, `${worktree}/notes`),
    `${worktree}/notes/index.js`
  ),
  'a folder moved over a tracked one': ({ worktree, old }) => {
    rmSync(`${worktree}/src`, { recursive: true });
    renameSync(old, `${worktree}/src`);
    return `${worktree}/src/index.js`;
  },
  'the registration of a renamed worktree': ({ worktree, admin }) => (
    renameSync(worktree, `${worktree}2`),
    `${admin}/HEAD`
  ),
};

for (const [title, move] of Object.entries(MOVES_AFTER_A_CRASH)) {
  test(`after a crash, recover spares ${title}`, async (t) => {
    const scene = {
      ...loadedWorktree(),
      old: writeFiles(scratchFolder(), { 'index.js': 'older than the intent' }),
    };
    const restore = standIn(
      t,
      'git',
      'case "$*" in *"worktree remove"*) kill -9 $PPID; exit;; esac\nexec "$REAL" "$@"',
    );
    await launch(process.execPath, cleanArguments(scene)).result;
    restore();
    const survivor = move(scene);
    t.like((await recover()).recovered, [{ result: 'anomaly' }]);
    t.true(existsSync(survivor));
  });
}

test('a cache that was installed again after a crash is not replaced by the old one', async (t) => {
  const scene = await killWhileIsolated();
  const isolated = isolationFolder(scene);
  writeFiles(scene.worktree, { 'node_modules/new.js': 'new' });
  t.like((await recover()).recovered, [{ result: 'finished' }]);
  t.deepEqual(readdirSync(`${scene.worktree}/node_modules`), ['new.js']);
  t.true(existsSync(`${scene.worktree}/.venv/pyvenv.cfg`));
  t.false(existsSync(isolated));
});

test('a failure of git that changed something is an anomaly, which stops the run', async (t) => {
  const scene = loadedWorktree();
  const restore = standIn(
    t,
    'git',
    `case "$*" in *"worktree remove"*) rm ${scene.worktree}/package.json; exit 1;; esac\nexec "$REAL" "$@"`,
  );
  const { exitCode, json } = await launch(process.execPath, [...cleanArguments(scene), '--json']).result;
  restore();
  t.is(exitCode, 3);
  t.like(rowFor(json, scene.worktree), {
    decision: 'anomaly',
    reasons: [{ code: 'git_failed' }, { code: 'residue' }],
  });
  await assertWholeOrGone(t, scene);
});

test("git's refusal is final, and is no anomaly", async (t) => {
  const scene = loadedWorktree();
  standIn(
    t,
    'git',
    'case "$*" in *"worktree remove"*) echo "fatal: no" >&2; exit 128;; esac\nexec "$REAL" "$@"',
  );
  t.deepEqual(codesFor(await cleanNow(scene.repository), scene.worktree), ['git_refused']);
  await assertWholeOrGone(t, scene);
});
