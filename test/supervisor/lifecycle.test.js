import { readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import test from 'ava';
import { autostart } from '../../dist/autostart/index.js';
import { systemProgram } from '../../dist/autostart/run-key.js';
import { eventually, launch } from '../support/programs.js';
import { ask, kill, makeSite } from './harness.js';

test('a service is installed, upgraded, revived, rolled back and removed without a trace', async (t) => {
  const site = await makeSite(t, { autostart: true });
  await site.install();
  t.is(await site.version(), 'v1');
  await site.expectServing('v1');
  t.like(await site.status(), { state: 'serving', port: site.port, servicePid: (await ask(site.port)).pid });
  t.truthy((await site.status()).autostart);

  const folder = site.release('v2');
  t.is((await site.upgrade(folder)).exitCode, 0);
  t.is(await site.version(), 'v2');

  site.release('v2 patched', {}, folder);
  t.is((await site.upgrade(folder)).exitCode, 0);
  t.is(await site.version(), 'v2 patched');
  await site.expectServing('v2 patched');

  await kill(site.heartbeat().service);
  await site.expectServing('v2 patched');

  const broken = await site.upgrade(site.release('v3', { crashes: true }));
  t.is(broken.exitCode, 1);
  t.regex(broken.stderr, /v3 cannot boot.*ended 3 times.*serving again/s);
  t.is(await site.version(), 'v2 patched');
  await site.expectServing('v2 patched');
  t.regex((await site.status()).lastFailure, /ended 3 times/);

  t.is((await site.run('uninstall')).exitCode, 0);
  t.deepEqual(await site.pids(), []);
  t.is(await autostart().find(`coppice-supervisor-${site.name}`), null);
  t.deepEqual(
    readdirSync(site.home, { recursive: true }).filter((name) => name.includes('coppice')),
    [],
  );
});

test('a stop takes the whole tree, even a stubborn service and its daemon', async (t) => {
  const site = await makeSite(t);
  await site.install({ isStubborn: true, hasDaemon: process.platform !== 'darwin' }, '--grace', '1s');
  await eventually(async () => (await site.pids()).length >= 3);
  t.is((await site.run('stop')).exitCode, 0);
  await eventually(async () => (await site.pids()).length === 0);
  // Wine delivers no Ctrl-Break.
  if (!process.env.TEST_WINE) t.deepEqual(site.lines('polite-stops'), ['v1']);

  await site.logOn();
  t.like(await site.status(), { state: 'stopped', watcherPid: null });
  site.release('v1');
  t.is((await site.run('start')).exitCode, 0);
  await site.expectServing('v1');
});

test('a service outlives its watcher, is taken over as it is, and can be upgraded without one', async (t) => {
  const site = await makeSite(t);
  await site.install();
  await kill(site.heartbeat().watcher);
  t.like(await site.status(), { state: 'unwatched' });
  t.is((await site.run('start')).exitCode, 0);
  await site.expectServing('v1');
  t.deepEqual(site.lines('boots'), ['v1']);

  await kill(site.heartbeat().watcher);
  t.is((await site.upgrade(site.release('v2'))).exitCode, 0);
  await site.expectServing('v2');
});

test('a watcher finishes the handoff of an upgrader that was killed', async (t) => {
  const site = await makeSite(t);
  await site.install();
  for (const at of ['after maintenanceStop', 'after launchTargetWatcher']) {
    await site.upgradeWithFault(site.release(at), { victims: ['upgrader'], at });
    await site.expectServing(at);
  }
});

if (process.env.TEST_WINE) {
  test('the Run key starts it', async (t) => {
    const site = await makeSite(t, { autostart: true });
    await site.install();
    const { watcher, service } = site.heartbeat();
    for (const identity of [watcher, service]) await kill(identity);
    await launch(systemProgram('wineboot.exe'), []).result;
    await site.expectServing('v1');
  });

  test('a batch file is a command', async (t) => {
    const site = await makeSite(t);
    writeFileSync(path.join(site.home, 'serve.cmd'), `@"${site.command.join('" "')}"\r\n`);
    site.command = [path.join(site.home, 'serve')];
    await site.install({}, '--grace', '0s');
    t.is(await site.version(), 'v1');
    await site.run('stop');
    await eventually(async () => (await site.pids()).length === 0);
  });
}
