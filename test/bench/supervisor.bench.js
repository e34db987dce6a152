// How long the port is closed in an upgrade, beside `pm2 restart`, and what an idle watcher costs.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../supervisor/harness.js';
import { coppiceBin } from '../support/locations.js';
import { exec, launch } from '../support/programs.js';
import { enterSandbox } from '../support/sandbox.js';
import { scratchFolder, writeFiles } from '../support/scratch.js';
import { printHeader, printRow, race } from './stopwatch.js';

const ROUNDS = 9;
const IDLE_MS = 20_000;
const PM2_VERSION = '6.0.14';
// Without these, pm2 asks its makers' server for its latest version.
const PM2_OFFLINE = { PM2_PROGRAMMATIC: 'true', PM2_DISABLE_VERSION_CHECK: 'true' };

// Before the sandbox, whose HOME would hide npm's settings and be thrown away.
process.env.BENCH_PM2 ??= installPm2();
await enterSandbox();

const port = await freePort();
const folder = writeFiles(scratchFolder(), {
  'server.cjs': `require('http').createServer((_, response) => response.end()).listen(${port}, '127.0.0.1');`,
});
const command = [process.execPath, path.join(folder, 'server.cjs')];
const supervisor = (...args) => succeed(coppiceBin, 'supervisor', ...args);
const pm2 = (...args) => succeed(process.env.BENCH_PM2, ...args);
const median = async (measure) => (await race(ROUNDS, [measure]))[0];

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

const figures = (gapMs, { share, megabytes }) => [
  `${gapMs.toFixed(0)} ms`,
  `${(gapMs - bootMs).toFixed(0)} ms`,
  `${share.toFixed(2)}%`,
  `${megabytes.toFixed(0)} MB`,
];
const beyondBoot = `Beyond the service's ${bootMs.toFixed(0)} ms boot`;
printHeader(`Median of ${ROUNDS}`, 'Port closed', beyondBoot, 'Idle share of a core', 'Resident');
printRow('`coppice supervisor upgrade`', ...figures(upgradeMs, watcher));
printRow(`\`pm2 restart\` (${PM2_VERSION})`, ...figures(restartMs, daemon));

function installPm2() {
  const cache = process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache');
  const prefix = path.join(cache, 'coppice-bench-pm2');
  const program = path.join(prefix, 'node_modules/pm2/bin/pm2');
  if (!existsSync(program)) {
    exec('npm', ['install', '--ignore-scripts', '--prefix', prefix, `pm2@${PM2_VERSION}`]);
  }
  return program;
}

async function succeed(...args) {
  const result = await launch(process.execPath, args, { cwd: folder, env: PM2_OFFLINE }).result;
  if (result.exitCode !== 0) throw new Error(`${args.join(' ')} failed: ${result.stderr}`);
  return result;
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
