import { readdirSync } from 'node:fs';
import test from 'ava';
import { autostart } from '../../dist/autostart/index.js';
import { launch } from '../support/programs.js';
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
  // Under Wine 8, Ctrl-Break does not arrive.
  if (!process.env.TEST_WINE) t.deepEqual(site.lines('polite-stops'), ['v1']);

  site.release('v2 patched', {}, folder);
  t.is((await site.upgrade(folder)).exitCode, 0);
  t.is(await site.version(), 'v2 patched');
  await site.expectServing('v2 patched');

  await kill(site.heartbeat().service);
  await site.expectServing('v2 patched');

  if (process.env.TEST_WINE) {
    const { watcher, service } = site.heartbeat();
    for (const identity of [watcher, service]) await kill(identity);
    await launch('wineboot.exe', []).result;
    await site.expectServing('v2 patched', 'the Run key starts it');
  }

  const broken = await site.upgrade(site.release('v3', { crashes: true }));
  t.is(broken.exitCode, 1);
  t.regex(broken.stderr, /v3 cannot boot.*ended 3 times.*serving again/s);
  t.notRegex(broken.stderr, /v2 patched is booting/);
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
