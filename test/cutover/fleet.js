// A project of the old kind, with real processes.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { decode } from '@toon-format/toon';
import {
  identifyProcess,
  isRunning,
  listProcesses,
  signalProcess,
} from '../../dist/system/process-identity.js';
import { background, coppice, eventually } from '../support/programs.js';
import { addWorktree } from '../support/repositories.js';
import { writeFiles } from '../support/scratch.js';

// Both children outlive a polite request, and one has a session of its own.
export const STUBBORN = `(trap '' TERM; exec sleep 600) & echo $! >>"$1/children"
  setsid sh -c "trap '' TERM; exec sleep 600" & echo $! >>"$1/children"
  echo $$ >"$1/worker.pid"; wait`;
const PLAIN = 'echo $$ >"$1/worker.pid"; exec sleep 600';

export const stampFile = (root) => path.join(root, '.red/state/castle/cutover.toon');
export const stampOf = (root) => decode(readFileSync(stampFile(root), 'utf8'));
export const supervisorFolder = (root) => path.join(root, '.red/tmp/supervisors/default');
export const cutover = (root, ...flags) =>
  coppice(['cutover', 'run', root, '--active', '--grace', '200ms', ...flags]);
export const pidsIn = (file) =>
  existsSync(file) ? (readFileSync(file, 'utf8').match(/\d+(?=\n)/g) ?? []).map(Number) : [];

export function workerFolder(root, id, ticket, lane = 'workers') {
  const folder = path.join(root, '.red/tmp', lane, id);
  mkdirSync(path.join(folder, String(ticket)), { recursive: true });
  return folder;
}

/** Gives the identities of the worker in this folder and of its children, once it has started. */
export async function workerProcesses(t, folder) {
  await eventually(() => pidsIn(path.join(folder, 'worker.pid')).length > 0);
  const found = ['worker.pid', 'children']
    .flatMap((name) => pidsIn(path.join(folder, name)))
    .map(identifyProcess);
  await eventually(() => found.slice(1).every(({ pid }) => identifyProcess(pid).name === 'sleep'));
  t.teardown(() => found.forEach((each) => signalProcess(each, 'kill')));
  return found;
}

export async function startWorker(t, folder, script = PLAIN) {
  rmSync(path.join(folder, 'worker.pid'), { force: true });
  await background(t, 'sh', ['-c', script, 'worker', folder], { detached: true });
  return workerProcesses(t, folder);
}

export async function startSupervisor(t, root, script = 'exec sleep 600', args = []) {
  const { pid } = await background(t, 'sh', ['-c', script, 'supervisor', ...args], { detached: true });
  const identity = identifyProcess(pid);
  writeFiles(supervisorFolder(root), {
    'afk-supervisor.pid': `${pid}\n`,
    'afk-supervisor.pid.start': identity.startTicks,
  });
  return identity;
}

/** It starts a worker in each folder, and another as soon as that one ends. */
export function startRespawner(t, root, folders) {
  const script =
    'script=$1; shift; for folder; do (while :; do setsid -w sh -c "$script" worker "$folder"; done) & done; wait';
  return startSupervisor(t, root, script, [STUBBORN, ...folders]);
}

export function danglingWorktree(repository, name, folder) {
  const worktree = addWorktree(repository, name, folder);
  rmSync(worktree, { recursive: true });
  return worktree;
}

export function pointAt(folder, pid) {
  writeFileSync(path.join(folder, 'worker.pid'), String(pid));
}

export const alive = (processes) => processes.filter(isRunning).map(({ pid }) => pid);

export async function sleepers() {
  return (await listProcesses()).filter(({ name }) => name === 'sleep').map(({ pid }) => pid);
}
