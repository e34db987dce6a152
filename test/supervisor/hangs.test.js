import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import test from 'ava';
import { isRunning, signalProcess } from '../../dist/system/process-identity.js';
import { eventually } from '../support/programs.js';
import { ask, makeSite } from './harness.js';

const HANGS = {
  'a blocked event loop': (site) => void ask(site.port, { path: '/block' }),
  ...(process.platform !== 'win32' && {
    SIGSTOP: (site) => signalProcess(site.heartbeat().service, 'freeze'),
  }),
};
const watched = (site) => ['--ready-url', `http://127.0.0.1:${site.port}/`, '--grace', '100ms'];

for (const overlap of [false, true]) {
  test(`a service that hangs is restarted${overlap ? ' behind the relay' : ''}`, async (t) => {
    const site = await makeSite(t, { overlap });
    await site.install({}, ...watched(site), '--restart-after', '1s');
    for (const [cause, hang] of Object.entries(HANGS)) {
      const { service } = site.heartbeat();
      hang(site);
      await eventually(() => !isRunning(service));
      await eventually(() => {
        // Read once: the watcher removes the dead run's record at any moment.
        const run = site.runIn('runtime');
        return run?.wasReady && isRunning(run.process);
      });
      await site.expectServing('v1', cause);
    }
    t.regex(readFileSync(site.layout.log, 'utf8'), /Stopping the service, since it gave no answer for 1 s/);
  });
}

test('a service that is slow to boot is left alone, and is not called hung', async (t) => {
  const site = await makeSite(t);
  await site.install({}, ...watched(site), '--restart-after', '500ms');
  site.release('v1', { waitsFor: 'boot' });
  const restarting = site.run('restart');
  await eventually(() => site.lines('boots').length >= 2 && site.runIn('runtime')?.wasReady === false);
  const run = site.runIn('runtime');
  await sleep(2000);
  t.not((await site.status()).state, 'hung');
  t.true(isRunning(run.process));
  site.allow('boot');
  t.is((await restarting).exitCode, 0);
});

const unwatched = [['with a ready URL', 'a blocked event loop', watched]];
// With no URL, only Linux shows that a service hangs.
if (process.platform === 'linux') {
  unwatched.push(...Object.keys(HANGS).map((cause) => ['with no URL', cause, () => ['--grace', '100ms']]));
}
for (const [how, cause, flags] of unwatched) {
  test(`${how}, status calls ${cause} hung, and the restart that it suggests ends that`, async (t) => {
    const site = await makeSite(t);
    await site.install({}, ...flags(site));
    const { service } = site.heartbeat();
    HANGS[cause](site);
    const status = await eventually(() => site.status().then((each) => each.state !== 'serving' && each));
    t.like(status, { state: 'hung', servicePid: service.pid });
    const [, verb, name] = /coppice supervisor (\w+) (\w+)$/.exec(status.detail);
    t.deepEqual([name, (await site.run(verb)).exitCode], [site.name, 0]);
    await site.expectServing('v1');
  });
}
