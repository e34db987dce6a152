import { writeFileSync } from 'node:fs';
import path from 'node:path';
import test from 'ava';
import { eventually } from '../support/programs.js';
import { ask, kill, makeSite } from './harness.js';

test('a stop takes the whole tree, even a stubborn service and its daemon', async (t) => {
  const site = await makeSite(t);
  await site.install({ isStubborn: true, hasDaemon: process.platform !== 'darwin' }, '--grace', '100ms');
  await eventually(async () => (await site.pids()).length >= 3);
  t.is((await site.run('stop')).exitCode, 0);
  await eventually(async () => (await site.pids()).length === 0);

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

if (process.platform === 'win32') {
  test('a batch file is a command', async (t) => {
    const site = await makeSite(t);
    writeFileSync(path.join(site.home, 'serve.cmd'), `@"${site.command.join('" "')}"\r\n`);
    site.command = [path.join(site.home, 'serve')];
    await site.install({}, '--grace', '0s', '--env', 'Mixed=1', '--env', 'MIXED=2');
    t.like(await ask(site.port), { version: 'v1', env: { MIXED: '2', Mixed: undefined } });
    await site.run('stop');
    await eventually(async () => (await site.pids()).length === 0);
  });
}
