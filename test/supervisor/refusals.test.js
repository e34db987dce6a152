import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import test from 'ava';
import { tryLock } from '../../dist/durable/lock.js';
import { start } from '../../dist/supervisor/installer/commands.js';
import { background, coppice, eventually } from '../support/programs.js';
import { ask, freePort, makeSite } from './harness.js';

async function startStranger(t, port) {
  const script = `http.createServer((_, response) => response.end('"stranger"')).listen(${port}, '127.0.0.1')`;
  const stranger = await background(t, process.execPath, ['-e', script]);
  await eventually(() => ask(port));
  return stranger;
}

function expectFailure(t, { exitCode, stderr }, expectedCode, message) {
  t.is(exitCode, expectedCode, stderr);
  t.regex(stderr, message);
}

test('bad input gets a clear error, and what was running keeps running', async (t) => {
  const site = await makeSite(t);
  await site.install();
  const { pid } = await ask(site.port);
  const upgrade = (...flags) => site.run('upgrade', ...flags, '--', ...site.command);
  for (const name of ['../up', 'nul', 'a b', '']) {
    expectFailure(
      t,
      await coppice(['supervisor', 'install', name, '--port', '1', '--', 'node']),
      2,
      /cannot name a service/,
    );
  }
  expectFailure(t, await site.run('upgrade'), 2, /missing required argument 'command'/);
  expectFailure(
    t,
    await site.run('upgrade', '--', 'no-such-program'),
    1,
    /Cannot find a program "no-such-program"/,
  );
  expectFailure(t, await upgrade('--cwd', path.join(site.home, 'missing')), 1, /is not a folder/);
  for (const flag of ['--port', '--ready-url', '--ready-timeout', '--env']) {
    expectFailure(t, await upgrade(flag, 'junk'), 2, new RegExp(`${flag} wants`));
  }
  expectFailure(t, await site.run('install', '--port', '1', '--', ...site.command), 1, /installed already/);
  expectFailure(t, await site.run('rollback'), 1, /no earlier version/);
  expectFailure(t, await coppice(['supervisor', 'start', 'other']), 1, /No service named other/);

  const lock = await eventually(() => tryLock(site.layout.commandLock));
  await t.throwsAsync(start(site.layout, { lockWaitMs: 50 }), { code: 'supervisor_busy' });
  lock.release();
  t.like(await ask(site.port), { pid });
});

test('a busy port names its holder, who is never killed', async (t) => {
  const [site, otherPort] = [await makeSite(t), await freePort()];
  const stranger = await startStranger(t, otherPort);
  const named = new RegExp(`Port ${otherPort} is in use by \\S+ \\(pid ${stranger.pid}\\)`);
  expectFailure(t, await site.run('install', '--port', String(otherPort), '--', ...site.command), 1, named);
  t.false(existsSync(site.layout.folder));

  await site.install();
  const { pid } = await ask(site.port);
  expectFailure(t, await site.upgrade(site.release('v2'), '--port', String(otherPort)), 1, named);
  t.like(await ask(site.port), { pid });
  t.is(await ask(otherPort), 'stranger');
});

test('a stranger who takes the port in mid-upgrade is not mistaken for the service', async (t) => {
  const site = await makeSite(t);
  await site.install();
  let stranger;
  const upgrading = site.impatientUpgrade(site.release('v2', { bootMs: 120_000 }), async () => {
    stranger = await startStranger(t, site.port);
  });
  const { message, hint } = await t.throwsAsync(upgrading, { code: 'supervisor_down' });
  t.regex(
    `${message} ${hint}`,
    new RegExp(`another process serves.*\\(pid ${stranger.pid}\\).*supervisor start`),
  );
  t.like(await site.status(), { state: 'down' }, 'nothing is left to start the rejected version');
  await stranger.stop();
  t.is((await site.run('start')).exitCode, 0);
  await site.expectServing('v1');
});

test('damaged files get a clear error and a way out, and what was running keeps running', async (t) => {
  const site = await makeSite(t);
  await site.install();
  const { pid } = await ask(site.port);
  writeFileSync(site.layout.journal, '{"phase":');
  expectFailure(t, await site.upgrade(site.release('v2')), 3, /journal .* is damaged.*supervisor resume/s);
  t.like(await site.status(), { state: 'damaged', servicePid: pid });
  t.is((await site.run('resume')).exitCode, 0);

  const helper = site.state().good.helper_path;
  const content = readFileSync(helper);
  rmSync(helper);
  expectFailure(t, await site.run('start'), 3, /copies.* is damaged/);
  writeFileSync(helper, content);

  writeFileSync(site.layout.state, '');
  expectFailure(t, await site.upgrade(site.release('v2')), 3, /state.json is damaged.*uninstall/s);
  t.like(await ask(site.port), { pid });
  t.is((await site.run('uninstall')).exitCode, 0);
  t.deepEqual(await site.pids(), []);
});

test('a first version that cannot boot leaves its log, and nothing running or registered', async (t) => {
  const site = await makeSite(t);
  const flags = ['--port', String(site.port), '--cwd', site.release('v0', { crashes: true })];
  expectFailure(t, await site.run('install', ...flags, '--', ...site.command), 1, /did not start/);
  t.deepEqual(await site.pids(), []);
  t.like(await site.status(), { state: 'stopped', autostart: null });
  t.regex((await site.run('logs')).stdout, /v0 cannot boot/);
  await site.install();
});
