// A real Gitea on loopback, asked through the real tea.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import ava from 'ava';
import { cleanNow, codesFor, rowFor, writeSettings } from '../support/cleanup.js';
import { eventually, exec } from '../support/programs.js';
import { addWorktree, commit, git, makeRepository } from '../support/repositories.js';
import { freshHome, scratchFolder, writeFiles } from '../support/scratch.js';
import { listen, look, test, tool, useTools } from './support.js';

// Pages of two stand for a server that gives fewer than it is asked for.
const settingsFor = (port) => `
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[api]
MAX_RESPONSE_ITEMS = 2
[cron.update_checker]
ENABLED = false
`;

let server, host, token;

async function api(method, endpoint, body) {
  const headers = {
    authorization: `token ${token}`,
    'content-type': 'application/json',
    connection: 'close',
  };
  const reply = await fetch(`http://${host}/api/v1/${endpoint}`, {
    method,
    headers,
    body: JSON.stringify(body),
  });
  const text = await reply.text();
  if (!reply.ok) throw new Error(`${endpoint}: ${reply.status} ${text}`);
  return JSON.parse(text || '{}');
}

async function startGitea() {
  useTools('tea');
  const spare = net.createServer();
  const port = await listen(spare);
  await once(spare.close(), 'close');
  host = `127.0.0.1:${port}`;
  const folder = writeFiles(scratchFolder(), { 'custom/conf/app.ini': settingsFor(port) });
  const options = { cwd: folder, env: { ...process.env, GITEA_WORK_DIR: folder, HOME: folder, USER: 'git' } };
  const gitea = (words) => exec(tool('gitea'), words.split(' '), options);
  gitea('migrate');
  const made = gitea(
    'admin user create --username me --random-password --email me@example.invalid --must-change-password=false --access-token',
  );
  token = /\b[\da-f]{40}\b/.exec(made)[0];
  server = spawn(tool('gitea'), ['web'], { ...options, stdio: 'ignore' });
  await eventually(() => api('GET', 'version').catch(() => null));
}

async function stopGitea() {
  if (server?.kill('SIGKILL')) await once(server, 'exit');
}

ava.after.always(stopGitea);

// To us it is another host, and it serves no API.
const otherServer = () => `http://${host.replace('127.0.0.1', 'localhost')}/other`;

function logIn(withToken = token) {
  const login = (name, url) =>
    `- {name: ${name}, url: '${url}', token: '${withToken}', ssh_host: ssh-of-${name}}\n`;
  const logins = login('other', otherServer()) + login('here', `http://${host}`);
  writeFiles(process.env.XDG_CONFIG_HOME, { 'tea/config.yml': `logins:\n${logins}` });
}

const urlOf = (name) => `http://me:${token}@${host}/${name}.git`;

/** Pushes go by URL, so that no tracking ref can prove anything. */
async function project(name) {
  if (!server) await startGitea();
  freshHome();
  logIn();
  await api('POST', 'user/repos', { name, private: true });
  const repository = makeRepository();
  git(repository, 'remote', 'add', 'origin', urlOf(`me/${name}`));
  git(repository, 'push', '--quiet', 'origin', 'main');
  const push = (folder, to = `me/${name}`) => git(folder, 'push', '--quiet', `${urlOf(to)}/`, 'HEAD');
  // Gitea learns of a push, and tries a merge, in the background.
  await eventually(async () => !(await api('GET', `repos/me/${name}`)).empty);
  const soon = (...request) => eventually(() => api(...request).catch(() => null));
  const open = async (head) =>
    (await soon('POST', `repos/me/${name}/pulls`, { head, base: 'main', title: head })).number;
  const squash = (number, delete_branch_after_merge = false) =>
    soon('POST', `repos/me/${name}/pulls/${number}/merge`, { Do: 'squash', delete_branch_after_merge });
  const propose = async (branch) => {
    const worktree = addWorktree(repository, branch);
    commit(worktree, { [`${branch}.txt`]: branch });
    push(worktree);
    return { worktree, number: await open(branch) };
  };
  return { repository, push, open, squash, propose };
}

test('a squashed request that was never fetched lets its worktree go, and no other', async (t) => {
  const { repository, push, open, squash, propose } = await project('merges');
  const [squashed, later, reused, behind] = [
    await propose('fix/squashed'),
    await propose('later'),
    await propose('reused'),
    await propose('behind'),
  ];
  // Someone else adds a commit that we never see.
  const elsewhere = path.join(scratchFolder(), 'clone');
  git(repository, 'clone', '--quiet', '--branch', 'behind', '.', elsewhere);
  const unseen = commit(elsewhere, { more: 'more' });
  push(elsewhere);
  await eventually(
    async () =>
      (await api('GET', `repos/me/merges/git/refs/pull/${behind.number}/head`))[0].object.sha === unseen,
  );
  await squash(squashed.number, true);
  for (const { number } of [later, reused, behind]) await squash(number);
  for (const { worktree } of [later, reused]) {
    commit(worktree, { after: worktree });
    push(worktree);
  }
  const again = await open('reused');
  // The branch is back at what was merged, so only the new request keeps it.
  git(reused.worktree, 'reset', '--quiet', '--hard', 'HEAD~');

  const refs = git(repository, 'for-each-ref', 'refs/remotes');
  const report = await cleanNow(repository);
  t.like(rowFor(report, squashed.worktree), {
    decision: 'removed',
    reasons: [{ code: 'pull_request_merged', detail: 'merged in me/merges#1' }],
  });
  t.deepEqual(codesFor(report, later.worktree), ['not_merged']);
  t.like(rowFor(report, reused.worktree).reasons, [{ detail: `me/merges#${again} is open` }]);
  t.deepEqual(
    [squashed, later, reused, behind].map(({ worktree }) => existsSync(worktree)),
    [false, true, true, false],
  );
  t.is(git(repository, 'for-each-ref', 'refs/remotes'), refs);
});

test('an open request keeps its worktree, on any page and behind any name of the server', async (t) => {
  const { repository, propose } = await project('pages');
  const requests = [await propose('a'), await propose('b'), await propose('c')];
  git(repository, 'merge', '--quiet', '--no-edit', 'a', 'b', 'c');
  for (const url of [urlOf('ME/Pages'), 'git@ssh-of-here:me/pages.git']) {
    git(repository, 'remote', 'set-url', 'origin', url);
    const report = await look(repository);
    for (const { worktree } of requests) t.deepEqual(codesFor(report, worktree), ['pull_request_open']);
  }
});

test("a fork's request is found in its parent, and a namesake's there is not ours", async (t) => {
  const { repository, push, open, propose } = await project('parent');
  await api('POST', 'orgs', { username: 'team' });
  await api('POST', 'repos/me/parent/forks', { organization: 'team' });
  const namesake = await propose('namesake');
  const worktree = addWorktree(repository, 'topic');
  commit(worktree, { a: 'a' });
  push(worktree, 'team/parent');
  await open('team:topic');
  git(repository, 'merge', '--quiet', '--no-edit', 'topic', 'namesake');
  git(repository, 'remote', 'set-url', 'origin', urlOf('team/parent'));
  for (const has_pull_requests of [true, false]) {
    t.like(await api('PATCH', 'repos/team/parent', { has_pull_requests }), { has_pull_requests });
    const report = await look(repository);
    t.like(rowFor(report, worktree).reasons, [{ detail: 'me/parent#2 is open' }]);
    t.deepEqual(codesFor(report, namesake.worktree), ['merged']);
  }
});

test('a repository that nothing was pushed to has no request, which is no fault of the login', async (t) => {
  const { repository } = await project('pushed');
  await api('POST', 'user/repos', { name: 'empty', private: true });
  git(repository, 'remote', 'set-url', 'origin', urlOf('me/empty'));
  const worktree = addWorktree(repository, 'topic');
  t.deepEqual(codesFor(await look(repository), worktree), ['merged']);
});

test('with a bad token, no login or the server down, only what git proves goes, with a note', async (t) => {
  const { repository, squash, propose } = await project('faults');
  const squashed = await propose('squashed');
  await squash(squashed.number);
  const merged = addWorktree(repository, 'merged');
  const expectNote = async (detail) => {
    const report = await look(repository);
    t.deepEqual(codesFor(report, merged), ['merged', 'pull_requests_unchecked']);
    t.regex(rowFor(report, merged).reasons[1].detail, detail);
    t.is(rowFor(report, squashed.worktree).decision, 'kept');
    t.false(JSON.stringify(report).includes(token));
    return rowFor(report, merged).reasons[1].hint;
  };
  t.regex(exec('tea', ['api', '--login', 'here', 'user']), /"login":"me"/);
  logIn('0'.repeat(40));
  t.is(await expectNote(/401/), 'Check the login: tea api --login here user');

  writeFiles(process.env.XDG_CONFIG_HOME, {
    'tea/config.yml': `logins: [{name: other, url: '${otherServer()}'}]`,
  });
  await expectNote(/no forge that we know/);
  writeSettings(`forges = ["${host}=forgejo"]`);
  await expectNote(/login name .* does not exist/i);

  logIn();
  await stopGitea();
  await expectNote(/connection refused/);
});
