import { readFileSync, writeFileSync } from 'node:fs';
import test from 'ava';
import { identifyProcess, isRunning } from '../../dist/system/process-identity.js';
import { coppiceBin } from '../support/locations.js';
import { background } from '../support/programs.js';
import { ask, kill, makeSite } from './harness.js';

const killUpgrader = (site, at, settings) =>
  site.upgradeWithFault(site.release(at, settings), { victims: ['upgrader'], at });

async function cutPower(site, at) {
  await site.upgradeWithFault(site.release(at), { victims: ['watcher', 'upgrader'], at });
  const { watcher, service } = site.heartbeat();
  await kill(watcher);
  if (service) await kill(service);
}

test('whichever watcher outlives the upgrader finishes the handoff with no further command', async (t) => {
  const site = await makeSite(t);
  await site.install();
  const withOld = ['state.json', 'planned', 'lease.json', 'backend-stopped'];
  const withNew = ['new-watcher-started', 'maintenanceStart', 'verified'];
  for (const at of [...withOld, ...withNew].map((point) => `after ${point}`)) {
    t.is((await killUpgrader(site, at)).stdout, at);
    await site.expectServing(at);
  }
});

test('a watcher rolls back by itself', async (t) => {
  const site = await makeSite(t);
  await site.install();
  await killUpgrader(site, 'after maintenanceStop', { crashes: true });
  await site.expectServing('v1');
  t.regex(site.state().lastFailure, /ended 3 times/);
});

test('log-on finishes a pending handoff first, and the old version never serves again', async (t) => {
  const site = await makeSite(t);
  await site.install();
  const points = ['after planned', 'after old-watcher-stopped', 'after verified'];
  for (const at of points) {
    await cutPower(site, at);
    await site.logOn();
    await site.expectServing(at);
  }
  t.deepEqual(site.lines('boots'), ['v1', ...points, points.at(-1)]);
});

test('a journal that a power cut emptied, or whose old pid is now a stranger, is no obstacle', async (t) => {
  const site = await makeSite(t);
  await site.install();
  await cutPower(site, 'after backend-stopped');
  writeFileSync(site.layout.journal, '');
  t.is((await site.run('resume')).exitCode, 0);
  await site.expectServing('after backend-stopped');

  const stranger = await background(t, process.execPath, ['-e', 'setTimeout(() => {}, 120000)']);
  const identity = identifyProcess(stranger.pid);
  const { pid } = site.heartbeat().watcher;
  await cutPower(site, 'after planned');
  for (const file of [site.layout.journal, site.layout.heartbeat, site.layout.runtime]) {
    const text = readFileSync(file, 'utf8');
    t.true(file === site.layout.runtime || text.includes(`"pid": ${pid}`));
    writeFileSync(file, text.replaceAll(/"pid": \d+/g, `"pid": ${stranger.pid}`));
  }
  t.is((await site.run('resume')).exitCode, 0);
  await site.expectServing('after planned');
  t.true(isRunning(identity));
});

test('a service can upgrade itself', async (t) => {
  const site = await makeSite(t);
  await site.install();
  const words = [
    coppiceBin,
    'supervisor',
    'upgrade',
    site.name,
    '--cwd',
    site.release('v2'),
    '--',
    ...site.command,
  ];
  await ask(site.port, { path: '/run', headers: { words: JSON.stringify(words) } });
  await site.expectServing('v2');
});
