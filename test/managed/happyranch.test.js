import { testNeeding } from '../support/needs.js';
import { Raw } from './support/stand-ins.js';
import { attempt, census, daysAgo, ranchWorkspace } from './support/workspace.js';

const test = testNeeding('sandbox');

const failed = () => new Raw(1, 'the daemon is down');
const cutShort = (reply) => new Raw(0, JSON.stringify(reply).slice(0, -1));
const set = (place, value) => (reply) => {
  const keys = place.split('.');
  const last = keys.pop();
  keys.reduce((inner, key) => inner[key], reply)[last] = value;
};
const inJob = (tamper) => ({ show: tamper, output: tamper });
const inScan = (tamper) =>
  inJob(({ output }) => {
    const scan = JSON.parse(output.stdout);
    output.stdout = tamper(scan)?.text ?? JSON.stringify(scan);
    output.total_stdout_bytes = Buffer.byteLength(output.stdout);
  });
const each = (entries, wrap) =>
  Object.fromEntries(Object.entries(entries).map(([place, value]) => [place, wrap(set(place, value))]));
const YESTERDAY = daysAgo(1);

const GROUPS = {
  "a task's record": [
    'authoritative_task_unavailable',
    {
      failed: { recall: failed },
      'cut short': { recall: cutShort },
      empty: { recall: () => new Raw(0) },
      'a list': { recall: () => new Raw(0, '[]') },
      ...each({ task_id: 'TASK-2', status: 7, note: {} }, (recall) => ({ recall })),
    },
  ],
  'a failed task list': ['peer_history_unavailable', { failed: { tasks: failed } }],
  'a failed trigger history': ['trigger_history_unavailable', { failed: { audit: failed } }],
  'a listing': [
    'peer_history_malformed_or_incomplete',
    {
      'tasks cut short': { tasks: cutShort },
      'one page': { tasks: (tasks) => new Raw(0, JSON.stringify({ tasks, next_cursor: 'TASK-1' })) },
      'a repeated task': { tasks: (tasks) => tasks.push(tasks[1]) },
      'audit cut short': { audit: cutShort },
      ...each({ '0.assigned_agent': 'qa', '0.brief': undefined, '0.task_id': '' }, (tasks) => ({ tasks })),
      ...each({ '1.agent': 'qa', '1.action': 'task_created', '1.task_id': 'JOB-1' }, (audit) => ({ audit })),
    },
  ],
  'a submission': [
    'gate:current-use-scan',
    {
      rejected: { submit: failed },
      'cut short': { submit: cutShort },
      ...each(
        {
          id: '--help',
          status: 'pending',
          cwd_resolved: '/',
          'authentication.session_id': 'old',
          extra: 1,
          created_at: YESTERDAY,
        },
        (submit) => ({ submit }),
      ),
      'wait failed': { wait: failed },
      ...each({ timed_out: true, status: 'failed' }, (wait) => ({ wait })),
    },
  ],
  "a job's record": [
    'gate:current-use-scan',
    {
      failed: { show: failed },
      'cut short': inJob(cutShort),
      'two readings': { output: set('job.duration_ms', 41) },
      stale: { submit: set('created_at', YESTERDAY), ...inJob(set('job.created_at', YESTERDAY)) },
      'not a time': inJob(set('job.finished_at', '2999-01-01T00:00:00')),
      ...each(
        {
          'authentication.task_id': 'TASK-801',
          'job.id': 'JOB-999',
          'job.task_id': 'TASK-801',
          'job.agent_name': 'qa',
          'job.title': 'Workspace cleanup scan',
          'job.rationale': '',
          'job.script_text': 'cat clear.json',
          'job.interpreter': 'sh',
          'job.cwd_hint': 'repos',
          'job.cwd_resolved': '/',
          'job.status': 'failed',
          'job.exit_code': 3,
          'job.reason': 'timeout',
          'job.started_at': YESTERDAY,
          'job.finished_at': daysAgo(-1),
          'job.extra': 1,
          'output.stderr': 'warning',
          'output.truncated_stdout': true,
          'output.total_stdout_bytes': 1,
        },
        inJob,
      ),
    },
  ],
  "the scanner's answer": [
    'gate:current-use-scan',
    {
      'cut short': inScan(cutShort),
      ...each(
        {
          state: 'safe',
          target: '/tmp',
          reasons: ['deadline_exceeded'],
          hits: [{}],
          exempt: [{ basis: 'accepted_by_name' }],
          extra: 1,
          'coverage.exempt': 1,
          'coverage.denied': 1,
          'coverage.errors': undefined,
          'coverage.agent_uid': 0,
          'coverage.enum_passes': 0,
          'coverage.target_dev_ino': [1, 2],
          'coverage.containing_worktree': null,
          'coverage.containing_worktree_dev_ino': [1, 2],
          'coverage.host_context.ok': false,
        },
        inScan,
      ),
    },
  ],
};

for (const [subject, [reason, cases]] of Object.entries(GROUPS)) {
  test(`${subject} that cannot be trusted gives ${reason}, and nothing changes`, async (t) => {
    const w = await ranchWorkspace(t);
    const before = census(w.primary);
    for (const [name, tampers] of Object.entries(cases)) {
      Object.assign(w.tamper, tampers);
      const { outcome, cause } = await attempt(w, w.cache);
      t.is(outcome, reason, name);
      t.regex(cause, /^(reply_malformed|command_failed)$/, name);
      for (const call of Object.keys(tampers)) delete w.tamper[call];
    }
    t.deepEqual(census(w.primary), before);
    t.is((await attempt(w, w.cache)).outcome, 'removed_cache', 'honest replies clear it');
  });
}

test("the first pass's job cannot be replayed in the second", async (t) => {
  const w = await ranchWorkspace(t);
  const first = {};
  for (const call of ['submit', 'show', 'output']) {
    w.tamper[call] = (reply) => Object.assign(reply, (first[call] ??= reply));
  }
  t.like(await attempt(w, w.worktree), {
    outcome: 'pre_action_gate:current-use-scan',
    cause: 'reply_malformed',
  });
});

test('the commands that need the ledger say so', async (t) => {
  const w = await ranchWorkspace(t);
  for (const args of [
    ['trigger', '--agent', 'dev'],
    ['sweep'],
    ['root-ended', 'TASK-1'],
    ['team', 'move', 'capability'],
  ]) {
    const { exitCode, stderr } = await w.managed(args);
    t.is(exitCode, 2);
    t.regex(stderr, /needs coppice's own task ledger/);
  }
  t.is((await w.managed(['sweep', '--tasks', 'ledger'])).exitCode, 0);
  t.is((await w.managed(['--tasks', 'jira', 'sweep'])).exitCode, 2);
});
