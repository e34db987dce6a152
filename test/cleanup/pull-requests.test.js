import { readFileSync } from 'node:fs';
import path from 'node:path';
import { remove, scan } from '../../dist/index.js';
import { codesFor, finishedWorktree, rowFor, standIn } from '../support/cleanup.js';
import { testNeeding } from '../support/needs.js';
import { addWorktree, commit, git } from '../support/repositories.js';
import { scratchFolder, writeFiles } from '../support/scratch.js';

const test = testNeeding('sandbox');

const pull = (number, state, sha) => ({
  number,
  state: state === 'open' ? 'open' : 'closed',
  merged_at: state === 'merged' ? '2026-01-01T00:00:00Z' : null,
  head: { sha },
});

/** A `gh` that answers the endpoints matching each shell pattern, and any other with an empty page. Gives its calls. */
function gitHub(t, replies) {
  const folder = scratchFolder();
  const cases = Object.entries(replies).map(([pattern, reply], index) => {
    if (typeof reply === 'string') return `${pattern}) ${reply};;`;
    writeFiles(folder, { [index]: JSON.stringify(reply) });
    return `${pattern}) cat ${folder}/${index};;`;
  });
  standIn(t, 'gh', `echo "$2" >> ${folder}/calls\ncase "$2" in\n${cases.join('\n')}\n*) echo '[]';;\nesac`);
  return () => readFileSync(path.join(folder, 'calls'), 'utf8').trim().split('\n');
}

// No test here has a tracking ref, so git itself never contacts this URL.
function onGitHub(url = 'git@github.com:acme/app.git') {
  const scene = finishedWorktree();
  git(scene.repository, 'remote', 'add', 'origin', url);
  return { ...scene, look: () => scan({ paths: [scene.repository], olderThanMs: 0 }) };
}

test('an open pull request keeps a merged worktree, even on a later page', async (t) => {
  const { worktree, look } = onGitHub();
  const head = git(worktree, 'rev-parse', 'HEAD');
  const closed = Array.from({ length: 100 }, (_, index) => pull(index, 'closed', head));
  const calls = gitHub(t, { '*page=1': closed, '*page=2': [pull(200, 'open', head)] });
  t.like(rowFor(await look(), worktree), {
    decision: 'kept',
    reasons: [{ code: 'pull_request_open', detail: 'acme/app#200 is open' }],
  });
  t.deepEqual(calls().slice(0, 2), [
    'repos/acme/app',
    'repos/acme/app/pulls?state=all&head=acme%3Atopic&per_page=100&page=1',
  ]);
});

test('an open pull request keeps unfinished work and its branch, under --all and under remove', async (t) => {
  const { repository, worktree } = onGitHub();
  gitHub(t, { '*/pulls*': [pull(7, 'open', git(worktree, 'rev-parse', 'HEAD'))] });
  writeFiles(worktree, { 'PLAN.md': 'plan' });
  const all = await scan({ paths: [repository], olderThanMs: 0, all: true });
  for (const report of [all, await remove([worktree])]) {
    t.deepEqual(codesFor(report, worktree), ['pull_request_open']);
  }
  t.true(codesFor(all, `${repository}/.git/refs/heads/topic`).includes('pull_request_open'));
});

test('a merged pull request preserves its own head, and no later commit', async (t) => {
  const { worktree, look } = onGitHub();
  gitHub(t, { '*/pulls?state*': [pull(7, 'merged', commit(worktree, { a: 'a' }))] });
  t.deepEqual(codesFor(await look(), worktree), ['pull_request_merged']);
  commit(worktree, { a: 'b' });
  t.deepEqual(codesFor(await look(), worktree), ['not_merged']);
});

test('a closed pull request preserves nothing', async (t) => {
  const { worktree, look } = onGitHub();
  gitHub(t, { '*/pulls*': [pull(7, 'closed', commit(worktree, { a: 'a' }))] });
  t.deepEqual(codesFor(await look(), worktree), ['not_merged']);
});

for (const [status, behind, code] of [
  ['ahead', 0, 'pull_request_merged'],
  ['diverged', 1, 'not_merged'],
]) {
  test(`a pull request's head that is not here, and is ${status}, gives ${code}`, async (t) => {
    const { worktree, look } = onGitHub();
    git(worktree, 'checkout', '--quiet', '--detach');
    commit(worktree, { a: 'a' });
    gitHub(t, {
      '*/commits/*': [pull(7, 'merged', 'f'.repeat(40))],
      '*/compare/*': { status, behind_by: behind },
    });
    t.deepEqual(codesFor(await look(), worktree), [code]);
  });
}

test("a fork's pull request is found on the other remote", async (t) => {
  const { repository, worktree, look } = onGitHub('https://github.com/me/app');
  git(repository, 'remote', 'add', 'upstream', 'ssh://git@github.com/acme/app.git');
  gitHub(t, { 'repos/acme/app/pulls*head=me%3Atopic*': [pull(9, 'open', 'f'.repeat(40))] });
  t.deepEqual(codesFor(await look(), worktree), ['pull_request_open']);
});

for (const [title, hasRequests, notes] of [
  ['has pull requests switched off', false, []],
  ['fails to list its pull requests', true, ['pull_requests_unchecked']],
]) {
  test(`a fork that ${title} hides none of its parent's`, async (t) => {
    const { repository, worktree, look } = onGitHub('https://github.com/me/app');
    const other = addWorktree(repository, 'other');
    gitHub(t, {
      'repos/me/app': { has_pull_requests: hasRequests, parent: { full_name: 'acme/app' } },
      'repos/me/app/*': 'echo "gh: Not Found (HTTP 404)" >&2; exit 1',
      'repos/acme/app/pulls*head=me%3Atopic*': [pull(9, 'open', 'f'.repeat(40))],
    });
    const report = await look();
    t.deepEqual(codesFor(report, worktree), ['pull_request_open']);
    t.deepEqual(codesFor(report, other), ['merged', ...notes]);
  });
}

test('a repository that cannot be described is still asked for its pull requests', async (t) => {
  const { repository, worktree, look } = onGitHub();
  const other = addWorktree(repository, 'other');
  for (const reply of ['echo "gh: Bad Gateway (HTTP 502)" >&2; exit 1', 'echo "<html>"', 'true']) {
    gitHub(t, { 'repos/acme/app': reply, '*/pulls*head=acme%3Atopic*': [pull(9, 'open', 'f'.repeat(40))] });
    const report = await look();
    t.deepEqual(codesFor(report, worktree), ['pull_request_open']);
    t.deepEqual(codesFor(report, other), ['merged', 'pull_requests_unchecked']);
  }
});

const FAILURES = {
  'a rate limit': 'echo "gh: API rate limit exceeded (HTTP 403)" >&2; exit 1',
  'no login': 'echo "To get started, run: gh auth login" >&2; exit 4',
  'a reply that is not JSON': 'echo "<html>"',
  'a reply of another shape': 'echo "[{}]"',
};

for (const [title, script] of Object.entries(FAILURES)) {
  test(`after ${title}, merged work goes with a note and other work stays`, async (t) => {
    const { repository, worktree, look } = onGitHub();
    const unmerged = addWorktree(repository, 'unmerged');
    commit(unmerged, { a: 'a' });
    gitHub(t, { '*': script });
    const report = await look();
    t.deepEqual(codesFor(report, worktree), ['merged', 'pull_requests_unchecked']);
    t.like(rowFor(report, unmerged), { decision: 'kept', reasons: [{ code: 'not_merged' }] });
  });
}

test('GitHub is not asked again for each worktree once it has set a limit', async (t) => {
  const { repository, look } = onGitHub();
  for (let index = 0; index < 9; index++) addWorktree(repository, `topic-${index}`);
  const calls = gitHub(t, { '*': FAILURES['a rate limit'] });
  const { totals, candidates } = await look();
  t.is(totals.removable.count, 10);
  t.regex(candidates[0].reasons[1].hint, /later/);
  t.true(calls().length <= 3);
});

test('a gh that hangs is given up on', async (t) => {
  const { worktree, look } = onGitHub();
  gitHub(t, { '*': 'exec sleep 600' });
  t.regex(rowFor(await look(), worktree).reasons[1].detail, /timed out/);
});

test('another forge is named as unchecked', async (t) => {
  const { worktree, look } = onGitHub('https://forge.example/acme/app.git');
  t.deepEqual(codesFor(await look(), worktree), ['merged', 'pull_requests_unchecked']);
});
