// The real glab, against a stand-in on loopback that gives the replies of GitLab's REST reference.
import http from 'node:http';
import { chmodSync } from 'node:fs';
import path from 'node:path';
import { codesFor, finishedWorktree, rowFor, writeSettings } from '../support/cleanup.js';
import { addWorktree, commit, git } from '../support/repositories.js';
import { writeFiles } from '../support/scratch.js';
import { listen, look, test, useTools } from './support.js';

useTools('glab');

const APP = 'projects/group%2Fteam%2Fapp';
const UNSEEN = 'f'.repeat(40);
const request = (iid, state, sha, more) => ({
  iid,
  state,
  sha,
  source_branch: 'topic',
  source_project_id: 1,
  ...more,
});

/** `replies` has a value or a function for each endpoint. A list is paged, and a number is a status. */
async function onGitLab(t) {
  const scene = finishedWorktree();
  const replies = { [APP]: { id: 1 }, [`${APP}/merge_requests`]: [], 'projects/acme%2Fapp': { id: 2 } };
  const calls = [];
  const server = http.createServer(({ url, headers }, response) => {
    const { pathname, searchParams: query } = new URL(url, 'http://127.0.0.1');
    calls.push(url);
    let reply =
      headers['private-token'] === 'good' ? (replies[pathname.replace('/api/v4/', '')] ?? 404) : 401;
    if (typeof reply === 'function') reply = reply(query);
    if (Array.isArray(reply)) {
      const [page, size] = [Number(query.get('page') ?? 1), Math.min(100, query.get('per_page') ?? 20)];
      const branch = query.get('source_branch');
      reply = reply
        .filter((each) => !branch || each.source_branch === branch)
        .slice((page - 1) * size, page * size);
    }
    if (reply === 429) return response.writeHead(429, { 'retry-after': 60 }).end('Retry later\n');
    const status = typeof reply === 'number' ? reply : 200;
    response.writeHead(status, { 'content-type': 'application/json' });
    response.end(
      JSON.stringify(status === 200 ? reply : { message: `${status} ${http.STATUS_CODES[status]}` }),
    );
  });
  const host = `127.0.0.1:${await listen(server)}`;
  t.teardown(() => server.close());
  const logIn = (token, more = 'user: me') => {
    const text = `host: ${host}\nhosts:\n  ${host}: {api_protocol: http, token: ${token}, ${more}}\n`;
    chmodSync(
      path.join(
        writeFiles(process.env.XDG_CONFIG_HOME, { 'glab-cli/config.yml': text }),
        'glab-cli/config.yml',
      ),
      0o600,
    );
  };
  logIn('good');
  git(scene.repository, 'remote', 'add', 'origin', `http://${host}/group/team/app.git`);
  const codes = async () => codesFor(await look(scene.repository), scene.worktree);
  return { ...scene, server, host, replies, calls, logIn, codes };
}

test("an open request keeps a worktree, even on a later page, and one from another's fork does not", async (t) => {
  const { repository, worktree, replies, codes } = await onGitLab(t);
  const others = Array.from({ length: 100 }, (_, iid) =>
    request(iid, 'opened', null, { source_project_id: 9 }),
  );
  replies[`${APP}/merge_requests`] = others;
  t.deepEqual(await codes(), ['merged']);
  others.push(request(200, 'locked', UNSEEN));
  t.like(rowFor(await look(repository), worktree).reasons, [{ detail: 'group/team/app!200 is open' }]);
});

test('a merged request proves its own head and no later commit, and a closed one nothing', async (t) => {
  const { worktree, replies, codes } = await onGitLab(t);
  const head = commit(worktree, { a: 'a' });
  replies[`${APP}/merge_requests`] = [request(7, 'closed', head)];
  t.deepEqual(await codes(), ['not_merged']);
  replies[`${APP}/merge_requests`] = [request(7, 'merged', head)];
  t.deepEqual(await codes(), ['pull_request_merged']);
  commit(worktree, { a: 'b' });
  t.deepEqual(await codes(), ['not_merged']);
});

test('a head that is not here proves a detached commit only if that is their merge base', async (t) => {
  const { worktree, replies, codes } = await onGitLab(t);
  git(worktree, 'checkout', '--quiet', '--detach');
  const head = commit(worktree, { a: 'a' });
  replies[`${APP}/repository/commits/${head}/merge_requests`] = [request(7, 'merged', UNSEEN)];
  for (const [reply, code] of [
    [{ id: head }, 'pull_request_merged'],
    [{ id: 'e'.repeat(40) }, 'not_merged'],
    [400, 'not_merged'],
  ]) {
    replies[`${APP}/repository/merge_base`] = (query) =>
      query.getAll('refs[]').join() === `${head},${UNSEEN}` ? reply : 500;
    t.deepEqual(await codes(), [code]);
  }
});

test("a fork's request is found in its parent", async (t) => {
  const { replies, codes } = await onGitLab(t);
  replies[APP] = { id: 1, forked_from_project: { id: 2, path_with_namespace: 'acme/app' } };
  replies['projects/acme%2Fapp/merge_requests'] = [request(7, 'opened', UNSEEN)];
  t.deepEqual(await codes(), ['pull_request_open']);
});

test("a fork with requests switched off is not asked for them, and its parent's are found", async (t) => {
  const { replies, codes } = await onGitLab(t);
  const forked_from_project = { id: 2, path_with_namespace: 'acme/app' };
  replies[APP] = { id: 1, forked_from_project, merge_requests_access_level: 'disabled' };
  replies[`${APP}/merge_requests`] = 403;
  replies['projects/acme%2Fapp/merge_requests'] = [];
  t.deepEqual(await codes(), ['merged']);
  replies['projects/acme%2Fapp/merge_requests'] = [request(7, 'opened', UNSEEN)];
  t.deepEqual(await codes(), ['pull_request_open']);
});

test('after a 404, a 429, a bad token or no answer, only what git proves goes, with a note', async (t) => {
  const { repository, worktree, server, replies, calls, logIn } = await onGitLab(t);
  const unmerged = addWorktree(repository, 'unmerged');
  commit(unmerged, { a: 'a' });
  const expectNote = async (detail, hint) => {
    const report = await look(repository);
    t.deepEqual(codesFor(report, worktree), ['merged', 'pull_requests_unchecked']);
    t.regex(rowFor(report, worktree).reasons[1].detail, detail);
    t.regex(rowFor(report, worktree).reasons[1].hint, hint);
    t.is(rowFor(report, unmerged).decision, 'kept');
  };
  replies[`${APP}/merge_requests`] = 404;
  await expectNote(/404/, /glab auth status/);
  logIn('bad');
  await expectNote(/401/, /glab auth status/);

  logIn('good');
  replies[`${APP}/merge_requests`] = 429;
  for (let index = 0; index < 9; index++) addWorktree(repository, `topic-${index}`);
  calls.length = 0;
  await expectNote(/429/, /later/);
  t.true(calls.length < 9, `${calls.length} calls`);
  server.close();
  await expectNote(/connection refused/, /later/);
});

test('a host that glab has no login for is not asked, until the settings name it', async (t) => {
  const { repository, host, replies, calls, logIn, codes } = await onGitLab(t);
  replies[`${APP}/merge_requests`] = [request(7, 'opened', UNSEEN)];
  logIn('good', '');
  t.deepEqual([await codes(), calls], [['merged', 'pull_requests_unchecked'], []]);
  git(repository, 'remote', 'set-url', 'origin', 'ssh://git@gateway.invalid:2222/group/team/app.git');
  writeSettings(`forges = ["Gateway.invalid = gitlab:${host}"]`);
  t.deepEqual(await codes(), ['pull_request_open']);
});
