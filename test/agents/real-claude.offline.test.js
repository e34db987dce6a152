import { existsSync } from 'node:fs';
import path from 'node:path';
import { scratchFolder, slugOf } from '../../dist/agents/claude-folders.js';
import { identifyProcess } from '../../dist/system/process-identity.js';
import { claimsOn, readClaims } from '../../dist/tasks/claims.js';
import { FAKE_CRONTAB, fakePrograms } from '../schedule/projects.js';
import { processesIn, realAgent, testWithAgents as test } from '../support/agents/index.js';
import { codesFor, rowFor, setVariable } from '../support/cleanup.js';
import { coppice, eventually } from '../support/programs.js';
import { addRemote, addWorktree, git } from '../support/repositories.js';
import { writeFiles } from '../support/scratch.js';
import { cleanAll, DETACHED_SERVER, project, serversIn, untilListening } from './scene.js';

const inRepository = (repository, name) => path.join(repository, '.claude/worktrees', name);

test('after setup, a session that lands its work and exits leaves no worktree, branch or server', async (t) => {
  const { repository } = project();
  addRemote(repository);
  const agent = await realAgent(t, 'claude', { repository, hasMcpServer: true });
  setVariable(
    t,
    'PATH',
    `${fakePrograms({ crontab: FAKE_CRONTAB, systemctl: 'exit 1' })}:${process.env.PATH}`,
  );
  await coppice(['setup', '--yes']);
  for (const _night of [1, 2]) t.regex((await coppice(['schedule', 'run'])).stdout, /^reported/);

  const worktree = inRepository(repository, 'fix');
  const session = await agent.start(repository, '--worktree', 'fix');
  await session.turn(
    'echo fix > fix.txt && git add . && git commit -m Fix && git push origin HEAD:main',
    DETACHED_SERVER,
  );
  await untilListening(worktree);
  const servers = serversIn(worktree);
  t.is(servers.length, 2);
  await session.exit();
  t.regex(session.screen(), /Worktree kept/);
  const exitedAtMs = Date.now();
  // `git branch` also reads each worktree, and fails if one goes meanwhile.
  await eventually(
    () => git(repository, 'for-each-ref', '--format=%(refname:short)', 'refs/heads') === 'main',
  );
  t.log(`All had gone after ${Date.now() - exitedAtMs} ms.`);
  t.deepEqual([existsSync(worktree), servers.filter(identifyProcess)], [false, []]);
});

test('with hooks, a session keeps each worktree that it or a subagent has used, until it ends', async (t) => {
  const { repository } = project();
  const written = addWorktree(repository, 'written');
  const visited = addWorktree(repository, 'visited', inRepository(repository, 'visited'));
  const agent = await realAgent(t, 'claude', { repository });
  await coppice(['hooks', 'install', 'claude']);
  const session = await agent.start(repository);
  const subagent = agent.model.script(['echo found > found.txt; pwd']);
  await session.turn(
    { tool: 'Write', input: { file_path: path.join(written, 'new/note.txt'), content: 'note' } },
    `cd ${visited}`,
    `cd ${repository}`,
    { tool: 'Agent', input: { description: 'look', prompt: subagent.prompt, isolation: 'worktree' } },
  );
  await eventually(() => subagent.isOver);
  const used = [written, visited, subagent.outputs[0].trim()];
  const report = await cleanAll();
  for (const folder of used) t.true(codesFor(report, folder).includes('task_running'), folder);
  await session.exit();
  const claims = await readClaims();
  for (const folder of used) t.like(claimsOn(claims, folder), { runningTasks: { length: 0 } });
});

test('a stopped job keeps its worktree, and its daemon keeps none', async (t) => {
  const { repository } = project();
  const [started, job] = [addWorktree(repository, 'started'), inRepository(repository, 'job')];
  const agent = await realAgent(t, 'claude', { repository });
  const turn = agent.model.script(['true']);
  const [, id] = /· (\w+)/.exec((await agent.run(started, '--bg', '--worktree', 'job', turn.prompt)).stdout);
  await eventually(() => turn.isOver);
  await agent.run('/', 'stop', id);
  await eventually(() => processesIn(job).length + processesIn(started).length === 0);
  const { reasons } = rowFor(await cleanAll(), job);
  t.like(reasons, [{ code: 'agent_reserved', command: `claude rm ${id}` }]);
  t.false(existsSync(started));
  await agent.run('/', 'rm', id);
  t.false(existsSync(job));
});

test('the resume command that Claude prints finds the work of a removed worktree, on its branch', async (t) => {
  const { repository } = project();
  const worktree = inRepository(repository, 'fix');
  const agent = await realAgent(t, 'claude', { repository });
  await coppice(['hooks', 'install', 'claude']);
  const first = await agent.start(repository, '--worktree', 'fix');
  await first.turn('echo fix > fix.txt && git add . && git commit -m "The fix" && echo "the plan" > PLAN.md');
  await first.exit();
  const [, id] = /--worktree "fix" --resume (\S+)/.exec(first.screen());
  const scratchpad = path.join(scratchFolder(), slugOf(worktree), id, 'scratchpad');
  writeFiles(scratchpad, { 'probe.py': 'script' });
  await cleanAll();
  t.deepEqual([worktree, scratchpad].filter(existsSync), []);

  const second = await agent.start(repository, '--worktree', 'fix', '--resume', id);
  await second.see(/coppice removed the worktree/);
  const { outputs, context } = await second.turn(
    'cat PLAN.md; git branch --show-current; git log -1 --format=%s',
  );
  t.is(outputs[0], 'the plan\nworktree-fix\nThe fix');
  t.regex(context, /has now put its unfinished work back, on worktree-fix/);
  t.true(existsSync(path.join(scratchpad, 'probe.py')));
  await second.exit();
  t.true(existsSync(path.join(worktree, 'PLAN.md')));
});
