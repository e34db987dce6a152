// The other end of bin/happyranch and bin/gh. Each speaks the documented replies, unless a test tampers with them.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { launch } from '../../support/programs.js';

const bin = fileURLToPath(new URL('bin', import.meta.url));

/** A reply other than JSON with exit code 0. */
export class Raw {
  constructor(code, text = '') {
    Object.assign(this, { code, text });
  }
}

/** `tamper[CALL](reply, nth)` may change the reply in place, or give a `Raw`. `calls` counts each call. */
export async function serveStandIns(t, world) {
  const standIns = { tamper: {}, calls: {} };
  const programs = { happyranch: happyranch(world), gh: gh(world) };
  const answer = async ([program, ...args]) => {
    const [name, honest] = await programs[program](args);
    const reply = honest instanceof Raw ? honest : structuredClone(honest);
    standIns.calls[name] = (standIns.calls[name] ?? 0) + 1;
    const tampered = await standIns.tamper[name]?.(reply, standIns.calls[name]);
    return [tampered, reply].find((each) => each instanceof Raw) ?? new Raw(0, JSON.stringify(reply));
  };
  const server = createServer((socket) => {
    let received = '';
    socket.on('error', () => {});
    socket.on('data', async (chunk) => {
      const [count, ...words] = (received += chunk).split('\0').slice(0, -1);
      if (words.length !== Number(count) + 1) return;
      const { code, text } = await answer(words);
      socket.end(`${code}\n${text}`);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => void server.close());
  process.env.STAND_IN_PORT = server.address().port;
  if (!process.env.PATH.startsWith(bin)) process.env.PATH = `${bin}${path.delimiter}${process.env.PATH}`;
  return standIns;
}

function happyranch({ workspace, tasks, triggered }) {
  const jobs = [];
  const authentication = { task_id: 'TASK-900', session_id: 'sess-1' };
  const session = '--task-id TASK-900 --session-id sess-1';
  const paging = '--limit 1000 --all-pages --json';
  const action = 'workspace_cleanup_triggered';
  const submit = async (file) => {
    const { title, rationale, script, interpreter, task_id } = JSON.parse(readFileSync(file, 'utf8'));
    const times = { created_at: new Date().toISOString(), started_at: new Date().toISOString() };
    const { stdout, stderr, exitCode } = await launch(interpreter, ['-c', script], { cwd: workspace }).result;
    const common = { id: `JOB-${jobs.length + 1}`, cwd_resolved: workspace, ...times };
    const request = {
      task_id,
      agent_name: 'dev',
      title,
      rationale,
      script_text: script,
      interpreter,
      cwd_hint: null,
    };
    const ending = {
      status: 'completed',
      exit_code: exitCode,
      reason: null,
      duration_ms: 40,
      finished_at: new Date().toISOString(),
    };
    const totals = {
      total_stdout_bytes: Buffer.byteLength(stdout),
      total_stderr_bytes: Buffer.byteLength(stderr),
    };
    const output = { stdout, stderr, truncated_stdout: false, truncated_stderr: false, ...totals };
    jobs.push({ authentication, job: { ...common, ...request, ...ending }, output });
    return { ...common, status: 'running', timeout_seconds: 20, events_url: '/events', authentication };
  };
  return router([
    [
      'recall',
      'recall --org acme (\\S+)',
      (id) => tasks.find((task) => task.task_id === id) ?? new Raw(1, 'no such task'),
    ],
    [
      'tasks',
      `tasks --org acme --agent dev ${paging}`,
      () => tasks.filter((task) => task.assigned_agent === 'dev'),
    ],
    [
      'audit',
      `audit --org acme --agent dev --action ${action} ${paging}`,
      () => triggered.map((task_id) => ({ action, agent: 'dev', task_id })),
    ],
    ['submit', 'jobs submit --org acme --from-file (.+) --json', submit],
    [
      'wait',
      `jobs wait JOB-\\d+ --timeout-seconds 30 ${session} --org acme`,
      () => ({ status: 'completed', timed_out: false }),
    ],
    ['show', `jobs show JOB-(\\d+) --org acme --json ${session}`, (number) => jobs[number - 1]],
    [
      'output',
      `jobs output JOB-(\\d+) --stream both --max-bytes 1048576 --org acme --json ${session}`,
      (number) => jobs[number - 1],
    ],
  ]);
}

/** A pull request is `{ number, state, branch, head, base }`. `compare` lists the commits from a base to a tip. */
function gh({ pulls, ancestry }) {
  const mergedAt = ({ state }) => (state === 'MERGED' ? '2025-01-02T03:04:05Z' : null);
  const graphql = (branch) => {
    const nodes = pulls
      .filter((pull) => pull.branch === branch)
      .map((pull) => ({
        number: pull.number,
        state: pull.state,
        mergedAt: mergedAt(pull),
        headRefName: branch,
        headRefOid: pull.head,
      }));
    const pageInfo = { hasNextPage: false, endCursor: null };
    return [{ data: { repository: { pullRequests: { totalCount: nodes.length, pageInfo, nodes } } } }];
  };
  const search = () => ({
    total_count: pulls.length,
    incomplete_results: false,
    items: pulls.map(({ number }) => ({ number })),
  });
  const pull = (number) => {
    const found = pulls.find((each) => each.number === Number(number));
    const state = found.state === 'OPEN' ? 'open' : 'closed';
    return {
      number: found.number,
      state,
      merged_at: mergedAt(found),
      base: { ref: found.base ?? 'main' },
      head: { sha: found.head },
    };
  };
  const compare = (base, tip) => {
    const ahead = base === tip ? [] : ancestry[`${base}...${tip}`];
    const status = ahead ? (base === tip ? 'identical' : 'ahead') : 'diverged';
    const commits = (ahead ?? [tip]).map((sha) => ({ sha }));
    const counts = { ahead_by: commits.length, total_commits: commits.length, behind_by: ahead ? 0 : 1 };
    return {
      status,
      ...counts,
      commits,
      base_commit: { sha: base },
      merge_base_commit: { sha: ahead ? base : '0'.repeat(40) },
    };
  };
  return router([
    [
      'graphql',
      'api graphql --paginate --slurp -f query=.+ -f owner=acme -f name=app -f headRefName=(.+)',
      graphql,
    ],
    ['repository', 'api repos/acme/app', () => ({ default_branch: 'main' })],
    ['search', 'api -X GET search/issues --paginate -f q=repo:acme/app type:pr \\w+ -f per_page=100', search],
    ['pull', 'api repos/acme/app/pulls/(\\d+)', pull],
    ['compare', 'api repos/acme/app/compare/(\\w+)\\.\\.\\.(\\w+)', compare],
  ]);
}

function router(routes) {
  return async (args) => {
    for (const [name, pattern, reply] of routes) {
      const match = new RegExp(`^${pattern}$`, 's').exec(args.join(' '));
      if (match) return [name, await reply(...match.slice(1))];
    }
    return ['unknown', new Raw(2, `unknown call: ${args.join(' ')}`)];
  };
}
