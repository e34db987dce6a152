// Hooks over a world in memory, for the protocol's own rules. `world.calls` has each call with the phase on disk.
import * as api from 'coppice/supervisor';
import { scratchFolder } from '../support/scratch.js';

export const TARGET = {
  helper_path: 'C:\\app\\v2\\helper.ps1',
  helper_hash: 'b'.repeat(64),
  control_path: 'C:\\app\\v2\\control.json',
  control_hash: 'c'.repeat(64),
};
export const OLD = {
  pid: 100,
  process_started_at_utc_ticks: '638000000000000001',
  helper_hash: 'a'.repeat(64),
};
export const NEW = {
  pid: 200,
  process_started_at_utc_ticks: '638000000000000002',
  helper_hash: TARGET.helper_hash,
};

export function journalAt(phase, changes = {}) {
  const names = { schema_version: 1, handoff_id: 'handoff', phase, lease: 'lease', runtime_id: 'old-run' };
  return { ...names, old: OLD, target: TARGET, updated_at: 1, ...changes };
}

export function makeWorld({
  watcher = OLD,
  isServing = watcher !== null,
  lease = null,
  journal,
  hooks = {},
} = {}) {
  const appRoot = scratchFolder();
  const world = {
    appRoot,
    watcher,
    isServing,
    lease,
    runtimeId: watcher === OLD ? 'old-run' : 'new-run',
    calls: [],
  };
  world.journal = () => api.readWindowsSupervisorHandoffJournal({ appRoot }).journal;
  world.names = () => world.calls.map((call) => call.split(' ')[0]);
  if (journal) api.writeWindowsSupervisorHandoffJournal({ appRoot, journal });

  const real = {
    classifyHeartbeat() {
      if (!world.watcher) return { ok: true, classification: 'absent' };
      const ifTarget = world.isServing ? 'target-ready' : 'target-starting';
      const classification = world.watcher.helper_hash === TARGET.helper_hash ? ifTarget : 'legacy';
      return { ok: true, classification, watcher: world.watcher, runtime_id: world.runtimeId };
    },
    verifyExactWatcher: ({ expected }) =>
      expected.pid === world.watcher?.pid
        ? { ok: true, watcher: world.watcher }
        : { ok: false, code: 'PROCESS_NOT_FOUND' },
    maintenanceStop({ lease, runtime_id }) {
      if (runtime_id !== world.runtimeId) return { ok: false, code: 'MAINTENANCE_IDENTITY_CHANGED' };
      Object.assign(world, { isServing: false, lease });
      return { ok: true, state: 'STOPPED', lease, runtime_id };
    },
    maintenanceStatus: ({ runtime_id }) =>
      world.lease
        ? { ok: true, state: 'matching', lease: world.lease, runtime_id }
        : { ok: true, state: 'absent' },
    verifyPortFree: () => !world.isServing,
    stopExactWatcher({ expected }) {
      world.watcher = null;
      return { ok: true, watcher: expected };
    },
    launchTargetWatcher() {
      Object.assign(world, { watcher: NEW, isServing: !world.lease, runtimeId: `run-${world.calls.length}` });
      return { ok: true, watcher: NEW };
    },
    maintenanceStart({ lease, runtime_id }) {
      Object.assign(world, { isServing: true, lease: null });
      return { ok: true, state: 'STARTED', lease, runtime_id };
    },
    verifyReady: () => ({ ok: world.isServing, watcher: world.watcher, runtime_id: world.runtimeId }),
  };

  // A replacement hook gets the payload, the ordinary answer as a function, and the number of its own call.
  world.hooks = Object.fromEntries(
    Object.keys({ ...real, ...hooks }).map((name) => {
      let count = 0;
      const hook = (payload) => {
        world.calls.push(`${name} ${world.journal()?.phase ?? 'none'}`);
        const ordinary = () => real[name](payload);
        return hooks[name] ? hooks[name]({ payload, ordinary, count: ++count, world }) : ordinary();
      };
      return [name, hook];
    }),
  );
  world.run = (options) =>
    api.runWindowsSupervisorHandoff({ appRoot, target: TARGET, hooks: world.hooks, ...options });
  return world;
}
