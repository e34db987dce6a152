import { renameSync } from 'node:fs';
import path from 'node:path';
import { testNeeding } from '../support/needs.js';
import { commit, git } from '../support/repositories.js';
import { scratchFolder } from '../support/scratch.js';
import { setVariable } from './support/gate-cases.js';
import { Raw } from './support/stand-ins.js';
import { attempt, census, ranchWorkspace } from './support/workspace.js';

const test = testNeeding('sandbox');

const BRANCH = 'task/TASK-1';
const ELSEWHERE = 'e'.repeat(40);

async function withOwnCommit(t, onGitHub = true) {
  const w = await ranchWorkspace(t, { onGitHub });
  w.base = git(w.worktree, 'rev-parse', 'HEAD');
  w.head = commit(w.worktree, { 'work.js': '1' });
  w.push = (commitId, branch) =>
    git(w.primary, 'push', '--quiet', 'origin', `${commitId}:refs/heads/${branch}`);
  w.addPull = (facts) =>
    w.pulls.push({ number: w.pulls.length + 1, state: 'MERGED', branch: BRANCH, head: w.head, ...facts });
  w.ancestry[`${w.head}...${ELSEWHERE}`] = ['d'.repeat(40), ELSEWHERE];
  return w;
}

const CASES = [
  ['its own live branch', null, (w) => w.push(w.head, BRANCH)],
  ['the default branch', null, (w) => w.push(w.head, 'main')],
  ['its merged pull request', null, (w) => w.addPull()],
  ['its merged pull request, whose head only GitHub has', null, (w) => w.addPull({ head: ELSEWHERE })],
  ["another task's merged pull request", null, (w) => w.addPull({ branch: 'task/TASK-2', head: ELSEWHERE })],
  ['some other branch', 'head_not_preserved', (w) => w.push(w.head, `old/refs/heads/${BRANCH}`)],
  [
    'a stale remote-tracking ref',
    'head_not_preserved',
    (w) => git(w.primary, 'update-ref', 'refs/remotes/origin/main', w.head),
  ],
  ['a pull request that it has moved past', 'head_not_preserved', (w) => w.addPull({ head: w.base })],
  [
    "another task's open pull request",
    'head_not_preserved',
    (w) => w.addPull({ branch: 'other', state: 'OPEN' }),
  ],
  [
    'a pull request merged into a side branch',
    'head_not_preserved',
    (w) => w.addPull({ branch: 'other', base: 'side' }),
  ],
  [
    'one of two pull requests that name it',
    'head_not_preserved',
    (w) => [w.head, w.base].map((head) => w.addPull({ branch: 'other', head })),
  ],
  [
    'main, with its pull request open',
    'unmerged_pr',
    (w) => [w.push(w.head, 'main'), w.addPull({ state: 'OPEN' })],
  ],
  [
    'its branch, with its pull request closed',
    'unmerged_pr',
    (w) => [w.push(w.head, BRANCH), w.addPull({ state: 'CLOSED' })],
  ],
  ['two pull requests of its own', 'incomplete_or_conflicting_prs', (w) => [w.addPull(), w.addPull()]],
  [
    'main, while its live branch lacks it',
    'owning_live_branch_contradiction',
    (w) => [w.push(w.head, 'main'), w.push(w.base, BRANCH)],
  ],
  [
    'an origin that is out of reach',
    'remote_branch_unknown',
    (w) => renameSync(w.origin, `${w.origin}.away`),
  ],
  [
    'an origin without its default branch',
    'default_branch_unavailable',
    (w) => git(w.origin, 'branch', '-m', 'main', 'trunk'),
  ],
  [
    'another forge',
    'origin_identity',
    (w) => [w.push(w.head, 'main'), w.setOrigin('https://forge.invalid/acme/app.git')],
  ],
  ['no origin', 'origin_identity', (w) => git(w.primary, 'remote', 'remove', 'origin')],
];

for (const [keeper, cause, arrange] of CASES) {
  test(`HEAD in ${keeper}: ${cause ?? 'preserved'}`, async (t) => {
    const w = await withOwnCommit(t);
    arrange(w);
    const refs = git(w.primary, 'for-each-ref');
    t.like(
      await attempt(w, w.worktree),
      cause ? { outcome: 'gate:durable-preservation-and-pr', cause } : { outcome: 'removed_worktree' },
    );
    t.is(git(w.primary, 'for-each-ref'), refs, 'nothing is fetched, saved aside or deleted');
  });
}

test('any form of GitHub URL has its pull requests checked, unless it is declared to have none', async (t) => {
  const w = await withOwnCommit(t);
  w.push(w.head, BRANCH);
  w.addPull({ state: 'OPEN' });
  for (const url of [
    'https://github.com/acme/app',
    'ssh://git@ssh.github.com:443/acme/app.git',
    'https://me@github.com/acme/app.git/',
  ]) {
    git(w.primary, 'config', '--remove-section', `url.${w.origin}`);
    w.setOrigin(url);
    t.is((await attempt(w, w.cache)).cause, 'unmerged_pr', url);
  }
  setVariable(t, 'COPPICE_REMOTES_WITHOUT_FORGE', 'origin');
  t.is((await attempt(w, w.cache)).outcome, 'removed_cache');
});

test('a local origin that has moved on is asked itself, with no forge and no fetch', async (t) => {
  const w = await withOwnCommit(t, false);
  w.push(w.head, 'main');
  const clone = path.join(scratchFolder(), 'clone');
  git(w.primary, 'clone', '--quiet', w.origin, clone);
  const tip = commit(clone, { 'later.js': '2' });
  git(clone, 'push', '--quiet');
  t.is((await attempt(w, w.worktree)).outcome, 'removed_worktree');
  t.throws(() => git(w.primary, 'cat-file', '-e', tip));
  t.is(w.calls.graphql, undefined);
});

const connection = (change) => (pages) => void change(pages[0].data.repository.pullRequests);
const assign = (facts) => (reply) => void Object.assign(reply, facts);
const secondTime = (tamper) => (reply, nth) => (nth % 2 === 0 ? tamper(reply) : undefined);
const node = {
  number: 9,
  state: 'MERGED',
  mergedAt: '2025-01-01T00:00:00Z',
  headRefName: BRANCH,
  headRefOid: ELSEWHERE,
};
const CALLS = ['graphql', 'repository', 'search', 'pull', 'compare'];

const FORGERIES = {
  external_evidence_unavailable: [
    ...CALLS.map((call) => [call, () => new Raw(1, 'HTTP 502')]),
    ...CALLS.map((call) => [call, (reply) => new Raw(0, JSON.stringify(reply).slice(0, -1))]),
    ...CALLS.map((call) => [call, () => new Raw(0, '{}')]),
    ['graphql', (pages) => void (pages[0].errors = [{ message: 'timeout' }])],
    ['compare', (reply) => void reply.commits.shift()],
    ['compare', (reply) => void reply.commits.reverse()],
    ['compare', assign({ behind_by: 1 })],
    ['compare', assign({ status: 'identical' })],
    ['compare', assign({ merge_base_commit: { sha: ELSEWHERE } })],
  ],
  incomplete_or_conflicting_prs: [
    ['graphql', () => new Raw(0, '[]')],
    ['graphql', connection(assign({ totalCount: 1 }))],
    ['graphql', connection(assign({ pageInfo: { hasNextPage: true } }))],
    ['graphql', connection(assign({ totalCount: 1, nodes: [{ ...node, mergedAt: null }] }))],
    ['graphql', connection(assign({ totalCount: 1, nodes: [{ ...node, headRefName: 'other' }] }))],
    ['search', assign({ incomplete_results: true })],
    ['search', assign({ total_count: 2 })],
    ['pull', assign({ number: 2 })],
    ['pull', assign({ state: 'open' })],
  ],
  changing_evidence: [
    ['graphql', secondTime(connection(assign({ totalCount: 1, nodes: [node] })))],
    ['repository', secondTime(assign({ default_branch: 'trunk' }))],
    ['search', secondTime(assign({ total_count: 0, items: [] }))],
    ['pull', secondTime(assign({ merged_at: null }))],
    ['compare', secondTime(assign({ status: 'diverged' }))],
  ],
  head_not_preserved: [['compare', () => new Raw(1, 'gh: Not Found (HTTP 404)')]],
};

for (const [cause, forgeries] of Object.entries(FORGERIES)) {
  test(`replies of GitHub that give ${cause} change nothing`, async (t) => {
    const w = await withOwnCommit(t);
    w.addPull({ branch: 'task/TASK-2', head: ELSEWHERE });
    const before = census(w.primary);
    for (const [index, [call, tamper]] of forgeries.entries()) {
      w.tamper[call] = tamper;
      t.like(
        await attempt(w, w.cache),
        { outcome: 'gate:durable-preservation-and-pr', cause },
        `${call}, row ${index}`,
      );
      delete w.tamper[call];
    }
    t.deepEqual(census(w.primary), before);
  });
}
