// How long the port is closed in an upgrade, beside `pm2 restart`, and what an idle watcher costs.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { freePort } from '../supervisor/harness.js';
import { coppiceBin } from '../support/locations.js';
import { exec, launch } from '../support/programs.js';
import { runSandboxed } from '../support/sandbox.js';
import { scratchFolder, writeFiles } from '../support/scratch.js';

const ROUNDS = 9;
const IDLE_MS = 20_000;
const PM2_VERSION = '6.0.14';
// Without these, pm2 asks its makers' server for its latest version.
const PM2_OFFLINE = { PM2_PROGRAMMATIC: 'true', PM2_DISABLE_VERSION_CHECK: 'true' };

if (process.argv[2] === undefined) {
  const prefix = path.join(
    process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache'),
    'coppice-bench-pm2',
  );
  const pm2 = path.join(prefix, 'node_modules/pm2/bin/pm2');
  if (!existsSync(pm2)) {
    exec('npm', ['install', '--ignore-scripts', '--prefix', prefix, `pm2@${PM2_VERSION}`]);
  }
  const again = [process.execPath, fileURLToPath(import.meta.url), pm2];
  process.exit((await runSandboxed(again, { inherit: true })).exitCode);
}

const port = await freePort();
const folder = writeFiles(scratchFolder(), {
  'server.cjs': `require('http').createServer((_, response) => response.end()).listen(${port}, '127.0.0.1');`,
});
const command = [process.execPath, path.join(folder, 'server.cjs')];
const supervisor = (...args) => succeed(coppiceBin, 'supervisor', ...args);
const pm2 = (...args) => succeed(process.argv[2], ...args);

const bootMs = await median(async () => {
  const startedMs = performance.now();
  const child = spawn(command[0], command.slice(1));
  await untilOpen(true);
  const tookMs = performance.now() - startedMs;
  child.kill();
  await once(child, 'exit');
  return tookMs;
});

await supervisor('install', 'web', '--port', String(port), '--no-autostart', '--', ...command);
const upgradeMs = await median(() => closedMs(() => supervisor('upgrade', 'web', '--', ...command)));
const { watcherPid } = (await supervisor('status', 'web', '--json')).json.services[0];
const watcher = await idleCost(watcherPid, IDLE_MS);
await supervisor('uninstall', 'web');

await pm2('start', command[1], '--name', 'web');
await untilOpen(true);
const restartMs = await median(() => closedMs(() => pm2('restart', 'web')));
const daemon = await idleCost(
  readFileSync(path.join(os.homedir(), '.pm2/pm2.pid'), 'utf8').trim(),
  IDLE_MS / 2,
);
await pm2('kill');

const row = (name, gapMs, { share, megabytes }) =>
  `| ${name} | ${gapMs.toFixed(0)} ms | ${(gapMs - bootMs).toFixed(0)} ms | ${share.toFixed(2)}% | ${megabytes.toFixed(0)} MB |`;
console.log(
  `| Median of ${ROUNDS} | Port closed | Beyond the service's ${bootMs.toFixed(0)} ms boot | Idle share of a core | Resident |`,
);
console.log('| --- | --- | --- | --- | --- |');
console.log(row('`coppice supervisor upgrade`', upgradeMs, watcher));
console.log(row(`\`pm2 restart\` (${PM2_VERSION})`, restartMs, daemon));

async function succeed(...args) {
  const result = await launch(process.execPath, args, { cwd: folder, env: PM2_OFFLINE }).result;
  if (result.exitCode !== 0) throw new Error(`${args.join(' ')} failed: ${result.stderr}`);
  return result;
}

async function median(measure) {
  const values = [];
  while (values.length < ROUNDS) values.push(await measure());
  return values.toSorted((one, other) => one - other)[Math.floor(ROUNDS / 2)];
}

async function closedMs(replace) {
  const watch = async () => {
    await untilOpen(false);
    const closedAtMs = performance.now();
    await untilOpen(true);
    return performance.now() - closedAtMs;
  };
  return (await Promise.all([watch(), replace()]))[0];
}

async function untilOpen(wanted) {
  for (; ; await sleep(2)) {
    const socket = net.connect(port, '127.0.0.1');
    const isOpen = await once(socket, 'connect').then(Boolean, () => false);
    socket.destroy();
    if (isOpen === wanted) return;
  }
}

async function idleCost(pid, durationMs) {
  const threadNs = (id) => Number(readFileSync(`/proc/${pid}/task/${id}/schedstat`, 'utf8').split(' ')[0]);
  const usedMs = () => readdirSync(`/proc/${pid}/task`).reduce((sum, id) => sum + threadNs(id), 0) / 1e6;
  await sleep(1000);
  const beforeMs = usedMs();
  await sleep(durationMs);
  const [, kibibytes] = /VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'));
  return { share: ((usedMs() - beforeMs) / durationMs) * 100, megabytes: (kibibytes * 1024) / 1e6 };
}
