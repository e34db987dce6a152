import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { describeTree, finishedWorktree, rowFor } from '../support/cleanup.js';
import { testIf } from '../support/needs.js';
import { background, coppice, exec } from '../support/programs.js';
import { addWorktree, commit, git } from '../support/repositories.js';
import { scratchFolder, writeFiles } from '../support/scratch.js';

const hasVenv = spawnSync('python3', ['-c', 'import venv, ensurepip']).status === 0;
const test = testIf(process.env.TEST_SANDBOX && hasVenv, "the sandbox, and Python's venv");

test('clean removes the merged worktree, frees the dirty one, and names the user of the busy one', async (t) => {
  const source = writeFiles(scratchFolder(), {
    'package.json': '{"name":"tool","version":"1.0.0","bin":"cli.js"}',
    'cli.js': '#!/usr/bin/env node\n',
  });
  const tarball = path.join(source, exec('npm', ['pack', '--silent'], { cwd: source }));
  const manifest = JSON.stringify({ name: 'app', dependencies: { tool: `file:${tarball}` } });
  const { repository, worktree: merged } = finishedWorktree({ files: { 'package.json': manifest } });
  const [dirty, busy] = ['dirty', 'busy'].map((name) => addWorktree(repository, name));
  for (const cwd of [merged, dirty, busy]) {
    exec('npm', ['install', '--offline', '--no-audit', '--no-package-lock'], { cwd });
    exec('python3', ['-m', 'venv', ...(cwd === dirty ? [] : ['--without-pip']), '.venv'], { cwd });
  }
  commit(merged, { feature: 'done' });
  git(repository, 'merge', '--quiet', 'topic');
  writeFiles(dirty, { 'src/index.js': 'edited', 'notes.txt': 'untracked' });
  const user = await background(t, 'sleep', ['600'], { cwd: path.join(busy, 'src') });
  const sourcesOf = (folder) =>
    Object.entries(describeTree(folder)).filter(([name]) => !/^(node_modules|\.venv)/.test(name));
  const look = () => [
    git(dirty, '--no-optional-locks', 'status', '--porcelain'),
    readFileSync(path.join(repository, '.git/worktrees/dirty/index')),
    sourcesOf(dirty),
    describeTree(busy),
  ];
  const before = look();

  const { exitCode, json } = await coppice(['clean', repository, '--yes', '--older-than', '0s', '--json']);

  t.is(exitCode, 0);
  t.false([merged, `${dirty}/node_modules`, `${dirty}/.venv`].some(existsSync));
  t.deepEqual(look(), before);
  t.like(rowFor(json, busy), { decision: 'kept', reasons: [{ code: 'in_use' }] });
  t.regex(rowFor(json, busy).reasons[0].detail, new RegExp(`pid ${user.pid} \\(sleep 600\\)`));
  t.is(json.totals.removed.count, 3);
  const { rebuild } = (await coppice(['undo', `${dirty}/.venv`, '--json'])).json;
  t.regex(readFileSync(rebuild[0].packageList, 'utf8'), /^pip==\d/m);
});
