// The run that a session's last hook starts. A `sleep` stands for the agent; the real one has a test of its own.
import { existsSync, promises as fs } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import path from 'node:path';
import { cleanAfterSession } from '../../dist/cleanup/commands/after-session.js';
import { openInEditors } from '../../dist/cleanup/facts/editors.js';
import { withLock } from '../../dist/durable/lock.js';
import { runAfterSession } from '../../dist/schedule/after-session.js';
import { runJournal } from '../../dist/schedule/history.js';
import { planFile, readJobPlan, scheduleFile, writeJobPlan } from '../../dist/schedule/plan.js';
import { identifyProcess } from '../../dist/system/process-identity.js';
import { readClaims } from '../../dist/tasks/claims.js';
import { toTaskProcess } from '../../dist/tasks/task-process.js';
import { endTask, startTask } from '../../dist/tasks/tasks.js';
import {
  abandonedByNode,
  connect,
  ENDED_AGENT,
  LISTEN,
  nodeScript,
  orphan,
  ownScript,
  SLEEP,
  test,
} from '../cleanup/processes/support.js';
import { FAKE_CRONTAB, fakePrograms } from '../schedule/projects.js';
import { backdate, setVariable } from '../support/cleanup.js';
import { systemError } from '../support/faults.js';
import { background, coppice } from '../support/programs.js';
import { addWorktree, commit, git, makeRepository } from '../support/repositories.js';
import { freshHome, writeFiles } from '../support/scratch.js';

test('only what one session has left loses its wait, and only after the trial nights', async (t) => {
  const repository = makeRepository({ folder: path.join(freshHome(), 'code/app') });
  const landed = (name, folder) => {
    const worktree = addWorktree(repository, name, folder);
    commit(worktree, { [name]: name });
    git(repository, 'merge', '--quiet', '--ff-only', name);
    return worktree;
  };
  const [own, opened, announced, dirty, waiting, served, visited, others] = [
    'own',
    'opened',
    'announced',
    'dirty',
    'waiting',
    'served',
    'visited',
    'others',
  ].map((name) => landed(name));
  const pooled = landed('pooled', path.join(repository, '../.treehouse/1/app'));
  const [fresh, unmerged] = ['fresh', 'unmerged'].map((name) => addWorktree(repository, name));
  commit(unmerged, { work: 'work' });
  writeFiles(dirty, { 'PLAN.md': 'plan' });
  backdate(visited, 1);
  const earlier = await abandonedByNode(t, repository, SLEEP, ENDED_AGENT);

  const agent = await background(t, 'sleep', ['600'], { cwd: '/' });
  const recorded = toTaskProcess(identifyProcess(agent.pid));
  const folders = [
    own,
    repository,
    opened,
    announced,
    dirty,
    waiting,
    served,
    pooled,
    fresh,
    unmerged,
    visited,
  ];
  const ids = folders.map((_, index) => `claude-${index}`);
  for (const [index, folder] of folders.entries()) {
    await startTask({
      id: ids[index],
      path: folder,
      parent: folder === visited ? ids[0] : null,
      process: recorded,
    });
  }
  git(repository, 'worktree', 'lock', '--reason', `claude session own (pid ${agent.pid})`, own);
  const listen = (folder) => orphan(t, folder, ownScript(folder, LISTEN));
  const going = [await abandonedByNode(t, repository, SLEEP, ENDED_AGENT), await listen(own)];
  const withClient = await listen(served);
  await connect(t, withClient.value, '127.0.0.1');
  const staying = [
    earlier,
    // A person's job has no agent's variables.
    await abandonedByNode(t, repository, SLEEP),
    withClient,
    await listen(dirty),
    await listen(waiting),
    await orphan(t, waiting, SLEEP),
  ];
  // One editor has a worktree open, and another the folder around them all.
  for (const watched of [[opened], [path.dirname(own), own]]) {
    const editor = nodeScript(`for (const each of ${JSON.stringify(watched)}) fs.watch(each); ready();`);
    await background(t, editor[0], editor.slice(1), { cwd: '/' });
    await editor.ready();
  }
  // Claude's extension announces each window, and one that has crashed leaves its file.
  writeFiles(os.homedir(), {
    '.claude/ide/1.lock': JSON.stringify({ pid: process.pid, workspaceFolders: [announced, repository] }),
    '.claude/ide/2.lock': JSON.stringify({ pid: agent.pid, workspaceFolders: [own] }),
  });
  for (const id of ids) await endTask(id);
  // The agent goes on after `/clear`, though nothing shows that it uses this worktree.
  await startTask({ id: 'claude-cleared', path: others, process: recorded });
  await endTask('claude-cleared');
  const cleared = (await readClaims()).tasks.get('claude-cleared');
  await cleanAfterSession([cleared], { paths: [repository], include: ['worktrees', 'just-merged'] });
  t.true(existsSync(others));
  await agent.stop();

  const run = () => runAfterSession(ids, new AbortController().signal);
  setVariable(t, 'PATH', `${fakePrograms({ crontab: FAKE_CRONTAB })}:${process.env.PATH}`);
  const root = path.dirname(repository);
  await coppice(['schedule', 'install', root, '--scheduler', 'cron', '--all', '--after-sessions']);
  t.is(await run(), null);
  const result = { outcome: 'reported', detail: null, roots: [root], count: 0, bytes: 0 };
  for (const atMs of [1, 2]) {
    await runJournal('clean').append({ type: 'finished', atMs, startedAtMs: atMs, result });
  }
  const plan = await readJobPlan(planFile('clean'));
  await writeJobPlan({ ...plan, afterSessions: undefined });
  t.is(await run(), null);
  await writeJobPlan(plan);

  const turn = new AbortController();
  await withLock(scheduleFile('after-sessions.lock'), async () => {
    setTimeout(() => turn.abort(new Error('No turn came.')), 1000);
    await t.throwsAsync(runAfterSession(ids, turn.signal), { message: 'No turn came.' });
  });
  await run();
  t.deepEqual(
    [...folders, others].filter((folder) => !existsSync(folder)),
    [own],
  );
  t.deepEqual(
    [going.map((each) => each.isGone()), staying.map((each) => each.lives())],
    [[true, true], staying.map(() => true)],
  );
  t.is(git(repository, 'branch', '--list', 'own'), '');
});

test('a folder counts as open in an editor while that cannot be told', async (t) => {
  const home = freshHome();
  const open = async () => [...(await openInEditors([home], []))];
  t.deepEqual(await open(), []);

  for (const call of ['readdir', 'readlink']) {
    const real = fs[call];
    fs[call] = (file, ...rest) =>
      String(file).startsWith('/proc/') ? Promise.reject(systemError('EMFILE')) : real(file, ...rest);
    syncBuiltinESMExports();
    t.deepEqual(await open(), [home], call);
    fs[call] = real;
    syncBuiltinESMExports();
  }

  writeFiles(home, { '.claude/ide/1.lock': '{"pid":' });
  t.deepEqual(await open(), [home]);
});
