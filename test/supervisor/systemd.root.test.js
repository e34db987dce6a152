import { readdirSync } from 'node:fs';
import path from 'node:path';
import { identifyProcess } from '../../dist/system/process-identity.js';
import { coppiceBin } from '../support/locations.js';
import { eventually } from '../support/programs.js';
import { writeFiles } from '../support/scratch.js';
import { testWithSystemd, userSession } from '../support/systemd.js';
import { ask, freePort, kill, SERVICE } from './harness.js';

testWithSystemd('systemd runs the watcher, brings a dead one back and starts it at log-on', async (t) => {
  const unit = 'coppice-supervisor-web.service';
  const [{ home, run, logOn }, port] = [userSession(t, [unit]), await freePort()];
  const supervisor = (...args) => run(process.execPath, coppiceBin, 'supervisor', ...args);
  const deploy = (verb, version) => {
    const cwd = writeFiles(path.join(home, version), { 'release.json': JSON.stringify({ version }) });
    return supervisor(
      verb,
      'web',
      '--port',
      String(port),
      '--cwd',
      cwd,
      '--',
      process.execPath,
      SERVICE,
      home,
      String(port),
    );
  };
  const serving = () =>
    eventually(async () =>
      (await supervisor('status', '--json')).json.services.find(({ state }) => state === 'serving'),
    );
  const mainPid = async () =>
    Number((await run('systemctl', '--user', 'show', '-P', 'MainPID', unit)).stdout);

  const manager = await logOn();
  t.is((await deploy('install', 'v1')).exitCode, 0);
  t.is((await deploy('upgrade', 'v2')).exitCode, 0);
  const first = await serving();
  t.is(first.watcherPid, await mainPid());

  await kill(identifyProcess(first.watcherPid));
  const second = await serving();
  t.like(second, { watcherPid: await mainPid(), servicePid: first.servicePid });

  await manager.stop();
  for (const pid of [second.watcherPid, second.servicePid]) await kill(identifyProcess(pid));
  await logOn();
  await serving();
  t.like(await ask(port), { version: 'v2' });

  t.is((await supervisor('uninstall', 'web')).exitCode, 0);
  t.is(await ask(port), null);
  t.deepEqual(
    readdirSync(home, { recursive: true }).filter((name) => /coppice|overlaps/.test(name)),
    [],
  );
});
