// Each tool makes its own folders, coppice removes them, and the command that `undo` prints makes them again.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { clean, scan, undo } from '../../../dist/index.js';
import { cleanNow, codesFor, finishedWorktree, rowFor, sorted } from '../../support/cleanup.js';
import { commit, git, makeRepository } from '../../support/repositories.js';
import { scratchFolder, writeFiles } from '../../support/scratch.js';
import { CRATE, PYTHON_PROJECT, rebuild, sh, test } from './build-tools.js';
import { pathsOf } from './support.js';

test("CMake: its output goes under any name, with its dependency's clone, and keeps its options", async (t) => {
  const dependency = makeRepository();
  git(dependency, 'switch', '--quiet', '--detach');
  git(dependency, 'submodule', 'add', '--quiet', makeRepository(), 'inner');
  commit(dependency, {}, 'A release that is on no branch');
  git(dependency, 'tag', 'v1');
  git(dependency, 'switch', '--quiet', '--force', 'main');
  const project = `cmake_minimum_required(VERSION 3.18)\nproject(app NONE)\n`;
  const { home, repository, worktree } = finishedWorktree({
    files: {
      '.gitignore': 'my out\nin-source\n',
      'CMakeLists.txt': `${project}include(FetchContent)
        FetchContent_Declare(dep GIT_REPOSITORY ${dependency} GIT_TAG v1)
        FetchContent_MakeAvailable(dep)
        add_custom_target(made ALL COMMAND touch made-\${MINE})\n`,
    },
  });
  writeFiles(home, { '.gitconfig': '[protocol "file"]\nallow = always\n' });
  writeFiles(worktree, { 'in-source/CMakeLists.txt': project });
  sh(worktree, 'cmake -B "my out" -DMINE=yes && cmake --build "my out" && cd in-source && cmake .');
  const [output, options] = [path.join(worktree, 'my out'), { cachesOnly: true, olderThanMs: 0 }];

  writeFiles(output, { '_deps/dep-src/inner/patch': 'mine' });
  t.deepEqual(codesFor(await cleanNow(repository, options), output), ['nested_repository']);
  rmSync(path.join(output, '_deps/dep-src/inner/patch'));
  t.deepEqual(pathsOf(await cleanNow(repository, options), 'removed'), [output]);
  // No record names what a custom target makes.
  t.deepEqual(readdirSync(output), ['CMakeCache.txt', 'made-yes']);
  rmSync(path.join(output, 'made-yes'));
  await rebuild(output);
  t.true(existsSync(path.join(output, 'made-yes')));

  rmSync(path.join(output, 'made-yes'));
  await cleanNow(repository);
  t.false(existsSync(worktree));
  await rebuild(worktree);
  t.true(existsSync(path.join(output, 'made-yes')));
});

test("Gradle: its output goes, and a person's file in it stays", async (t) => {
  const { home, repository, worktree } = finishedWorktree({
    files: {
      '.gitignore': 'build\n.gradle\n',
      'build.gradle': "plugins { id 'java' }\n",
      'src/main/java/App.java': 'class App {}\n',
    },
  });
  process.env.GRADLE_USER_HOME = writeFiles(path.join(home, '.gradle'), {
    'gradle.properties':
      'org.gradle.daemon=false\norg.gradle.jvmargs=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC\n',
  });
  sh(worktree, 'gradle --offline assemble && echo mine >build/notes.txt');
  await cleanNow(repository, { cachesOnly: true });
  t.deepEqual(readdirSync(path.join(worktree, 'build')), ['notes.txt']);
  await rebuild(path.join(worktree, 'build'));
  t.true(existsSync(path.join(worktree, 'build/classes/java/main/App.class')));
});

test('Cargo: output under any name goes only with `outside`, and a shared folder never', async (t) => {
  const { repository, worktree } = finishedWorktree({ files: CRATE });
  const other = makeRepository({
    files: { ...CRATE, 'Cargo.toml': CRATE['Cargo.toml'].replace('app', 'other') },
  });
  const [inside, premade, byBoth, bySetting] = [
    path.join(worktree, 'own-1'),
    ...[1, 2, 3].map(scratchFolder),
  ];
  for (const folder of [inside, premade, byBoth, bySetting]) {
    sh(worktree, `cargo build --target-dir ${folder}`);
  }
  sh(other, `cargo build --target-dir ${byBoth}`);
  writeFiles(repository, { '../.cargo/config.toml': `build.target-dir = "${bySetting}"\n` });
  writeFiles(premade, { 'debug/app-keypair.json': 'key' });
  writeFiles(worktree, { unfinished: '' });

  t.deepEqual(pathsOf(await cleanNow(repository), 'removed'), []);
  t.deepEqual(codesFor(await scan({ paths: [repository], include: ['outside'] }), premade), ['too_young']);
  const report = await cleanNow(repository, { include: ['outside'] });
  t.deepEqual(pathsOf(report, 'removed'), sorted([inside, premade]));
  t.deepEqual([codesFor(report, byBoth), codesFor(report, bySetting)], [['shared'], ['pointed_at']]);
  t.deepEqual(readdirSync(premade, { recursive: true }), ['debug', 'debug/app-keypair.json']);
  sh('/', rowFor(report, byBoth).reasons[0].command);
  t.false(existsSync(path.join(byBoth, 'debug')));
  await rebuild(inside);
  t.true(existsSync(path.join(inside, 'debug/libapp.rlib')));
  rmSync(bySetting, { recursive: true });
});

const OWNERS = {
  Cargo: { files: CRATE, command: 'cargo build', pattern: '.cargo/build/*/*' },
  Pipenv: {
    files: { Pipfile: '[packages]\n', '.gitignore': '*.lock\n.venv\n' },
    command: 'pipenv install',
    pattern: '.local/share/virtualenvs/*',
  },
  Poetry: {
    files: { 'pyproject.toml': PYTHON_PROJECT, 'src/app/__init__.py': '', '.gitignore': '*.lock\n' },
    command: 'poetry install',
    pattern: '.cache/pypoetry/virtualenvs/app-*',
  },
  Hatch: {
    files: { 'pyproject.toml': `${PYTHON_PROJECT}[tool.hatch.envs.default]\nskip-install = true\n` },
    command: 'hatch env create',
    pattern: '.local/share/hatch/env/virtual/app/*/*',
  },
};

for (const [owner, { files, command, pattern }] of Object.entries(OWNERS)) {
  test(`${owner}: its folder elsewhere stays while its project does, and goes in a later run`, async (t) => {
    const { home, repository, worktree } = finishedWorktree({ files });
    writeFiles(home, {
      '.cargo/config.toml': 'build.build-dir = "{cargo-cache-home}/build/{workspace-path-hash}"\n',
    });
    sh(worktree, command);
    const folder = path.join(home, sh(home, `ls -d ${pattern}`));
    const outside = { paths: [repository], include: ['outside'] };
    t.deepEqual(codesFor(await scan(outside), folder), ['project_exists']);

    const { decision, reasons } = rowFor(await cleanNow(repository), worktree);
    t.is(decision, 'removed', JSON.stringify(reasons));
    t.deepEqual([existsSync(worktree), existsSync(folder)], [false, true]);
    t.deepEqual(codesFor(await clean(outside), folder), ['too_young']);
    t.deepEqual(pathsOf(await cleanNow(repository, outside), 'removed'), [folder]);
    t.false(existsSync(folder));

    await undo(worktree);
    await rebuild(folder);
    t.true(existsSync(folder));
    // These two can tell their project with no journal.
    if (owner === 'Pipenv' || owner === 'Poetry') {
      git(repository, 'worktree', 'remove', '--force', worktree);
      process.env.XDG_STATE_HOME = scratchFolder();
      t.deepEqual(pathsOf(await cleanNow(repository, outside), 'removed'), [folder]);
    }
  });
}
