import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import test from 'ava';
import * as api from 'coppice/supervisor';
import { journalAt, makeWorld, NEW, OLD, TARGET } from './fake-world.js';

const code = (short) => `SUPERVISOR_HANDOFF_${short}`;
const answer = (reply) => () => reply;
const OWN_LOCK = { acquireLock: answer({ ok: true }), releaseLock: answer(null) };
const RESPAWNED = { ...OLD, pid: 300 };

test('an old watcher is replaced in the pinned order, with each phase on disk first', async (t) => {
  const world = makeWorld({ hooks: OWN_LOCK });
  const result = await world.run({ createHandoffId: () => 'id' });
  const done = { ok: true, state: 'VERIFIED', handoff_id: 'id', resumed: false };
  t.deepEqual(result, { ...done, runtime_id: world.runtimeId, watcher: NEW });
  const order = {
    none: ['acquireLock', 'classifyHeartbeat', 'verifyExactWatcher'],
    planned: ['maintenanceStop', 'verifyPortFree'],
    'backend-stopped': ['verifyExactWatcher', 'stopExactWatcher'],
    'old-watcher-stopped': ['classifyHeartbeat', 'verifyPortFree', 'launchTargetWatcher'],
    'new-watcher-started': ['classifyHeartbeat', 'verifyExactWatcher', 'maintenanceStart', 'verifyReady'],
  };
  const calls = Object.entries(order).flatMap(([phase, names]) => names.map((name) => `${name} ${phase}`));
  t.deepEqual(world.calls, [...calls, 'releaseLock none']);
});

test('a fresh start, and a target that is current, have their pinned orders', async (t) => {
  const world = makeWorld({ watcher: null });
  t.like(await world.run(), { ok: true, fresh: true });
  const look = ['classifyHeartbeat', 'verifyPortFree'];
  t.deepEqual(world.names(), [
    ...look,
    ...look,
    'launchTargetWatcher',
    'classifyHeartbeat',
    'verifyExactWatcher',
    'verifyReady',
  ]);
  t.is(world.calls[1], 'verifyPortFree none');

  world.calls.length = 0;
  t.deepEqual(await world.run(), {
    ok: true,
    state: 'VERIFIED',
    idempotent: true,
    runtime_id: world.runtimeId,
    watcher: NEW,
  });
  t.deepEqual(world.names(), ['classifyHeartbeat', 'verifyReady']);
});

test('a current target is restarted when it is not ready, or when forced, even with the same identity', async (t) => {
  const unready = makeWorld({
    watcher: NEW,
    hooks: { verifyReady: ({ count, ordinary }) => count > 1 && ordinary() },
  });
  t.like(await unready.run(), { ok: true, resumed: false, watcher: NEW });
  t.is(unready.names().filter((name) => name === 'verifyReady').length, 2);
  const forced = makeWorld({ watcher: NEW });
  t.like(await forced.run({ forceRestart: true }), { ok: true, resumed: false });
  t.true(forced.names().includes('stopExactWatcher'));
});

test('aliases are accepted, and the port and plane are options', async (t) => {
  const receipt = ({ ordinary }) => {
    const { lease, runtime_id, ...rest } = ordinary();
    return { ...rest, detail: { lease, stopped_runtime_id: runtime_id } };
  };
  const hooks = {
    classifyHeartbeat({ ordinary }) {
      const { classification, ...rest } = ordinary();
      return { ...rest, kind: classification.replace('target-starting', 'starting-target') };
    },
    verifyExactWatcher: ({ payload }) => ({ ok: true, identity: { ...payload.expected, extra: 1 } }),
    verifyPortFree: ({ payload }) => ({ ok: true, free: payload.port === 8080 }),
    maintenanceStop: receipt,
    maintenanceStart: receipt,
    verifyReady: answer({
      ok: true,
      identity: NEW,
      runtime: { runtime_id: 'x', listen_port: 8080, execution_plane: 'web' },
    }),
  };
  t.like(await makeWorld({ hooks }).run({ port: 8080, executionPlane: 'web' }), {
    ok: true,
    runtime_id: 'x',
  });
  t.like(await makeWorld({ hooks }).run({ port: 8080 }), { code: code('READY_VERIFY_FAILED') });
});

const saw = (classification, rest) => ({ classifyHeartbeat: answer({ ok: true, classification, ...rest }) });
const refuses = (name) => ({ [name]: answer({ ok: false }) });
const gone = (phase) => ({ watcher: null, journal: journalAt(phase) });
const FAILURES = [
  ['HEARTBEAT_UNAVAILABLE', 'observe', { hooks: refuses('classifyHeartbeat') }],
  ['HOOK_FAILED', 'observe', { hooks: { classifyHeartbeat: () => Promise.reject(new Error('no')) } }],
  ['HEARTBEAT_CONFLICT', 'observe', { hooks: saw('other') }],
  ['TARGET_IDENTITY_MISMATCH', 'observe', { hooks: saw('current-ready', { watcher: OLD, runtime_id: 'x' }) }],
  ['OLD_WATCHER_MALFORMED', 'observe', { hooks: saw('stale', { identity: OLD, runtime_id: 'x' }) }],
  ['OLD_WATCHER_MISMATCH', 'observe', { hooks: refuses('verifyExactWatcher') }],
  ['PORT_NOT_FREE', 'absent', { watcher: null, isServing: true }],
  [
    'STOP_RECEIPT_MISMATCH',
    'planned',
    { hooks: { maintenanceStop: ({ ordinary }) => ({ ...ordinary(), lease: 'x' }) } },
  ],
  ['PORT_NOT_FREE', 'planned', { hooks: { verifyPortFree: answer({ ok: 1, free: true }) } }],
  [
    'OLD_WATCHER_MISMATCH',
    'planned',
    { journal: journalAt('planned'), hooks: refuses('verifyExactWatcher') },
  ],
  ['MAINTENANCE_CONFLICT', 'planned', { ...gone('planned'), lease: 'another' }],
  ['MAINTENANCE_STATUS_FAILED', 'planned', { ...gone('planned'), hooks: refuses('maintenanceStatus') }],
  [
    'WATCHER_STOP_FAILED',
    'backend-stopped',
    { hooks: { stopExactWatcher: answer({ ok: true, identity: OLD }) } },
  ],
  ['OLD_WATCHER_MISMATCH', 'backend-stopped', { ...gone('backend-stopped'), isServing: true }],
  [
    'TARGET_LAUNCH_FAILED',
    'old-watcher-stopped',
    { hooks: { launchTargetWatcher: answer({ ok: true, watcher: OLD }) } },
  ],
  [
    'WATCHER_CONFLICT',
    'old-watcher-stopped',
    { ...gone('old-watcher-stopped'), hooks: saw('stale', { watcher: OLD, runtime_id: 'x' }) },
  ],
  ['START_RECEIPT_MISMATCH', 'new-watcher-started', { hooks: refuses('maintenanceStart') }],
  [
    'READY_VERIFY_FAILED',
    'new-watcher-started',
    { hooks: { verifyReady: answer({ ok: true, watcher: NEW, runtime_id: 'old-run' }) } },
  ],
  ['READY_VERIFY_FAILED', 'new-watcher-started', { watcher: NEW, hooks: refuses('verifyReady') }],
];

test('each failure has its code, and leaves the journal in its phase and the lock free', async (t) => {
  for (const [short, phase, setting] of FAILURES) {
    const world = makeWorld(setting);
    t.like(
      await world.run(),
      { ok: false, code: code(short), phase, detail: null },
      JSON.stringify([short, phase]),
    );
    t.is(world.journal()?.phase, ['observe', 'absent'].includes(phase) ? undefined : phase);
    t.false(existsSync(api.windowsSupervisorHandoffLockPath(world.appRoot)));
  }
});

test("a hook's own error and detail are passed on", async (t) => {
  const hooks = { maintenanceStop: answer({ ok: false, code: 'MINE', error: 'why', detail: { a: 1 } }) };
  const expected = {
    ok: false,
    code: code('STOP_RECEIPT_MISMATCH'),
    phase: 'planned',
    error: 'why',
    detail: { a: 1 },
  };
  t.deepEqual(await makeWorld({ hooks }).run(), expected);
});

test('entry refuses before any process hook is called', async (t) => {
  const world = makeWorld({
    journal: journalAt('planned', { target: { ...TARGET, control_hash: 'd'.repeat(64) } }),
  });
  t.like(await world.run({ target: {} }), { code: code('TARGET_INVALID') });
  t.like(await world.run({ appRoot: ' ' }), { code: code('JOURNAL_PATH_INVALID') });
  t.like(await world.run({ hooks: { ...OWN_LOCK, acquireLock: answer({ code: 'LOCK_HELD' }) } }), {
    code: code('BUSY'),
  });
  t.like(await world.run({ preAcquiredLock: { ok: true, token: 'x', file: 'y' } }), {
    code: code('LOCK_FAILED'),
  });
  t.like(await world.run(), { code: code('JOURNAL_IDENTITY_MISMATCH'), phase: 'planned' });
  const file = api.windowsSupervisorHandoffJournalPath(world.appRoot);
  writeFileSync(file, '{');
  t.like(await world.run(), { code: code('JOURNAL_MALFORMED') });
  t.is(readFileSync(file, 'utf8'), '{');
  t.deepEqual(world.calls, []);
  t.like(await makeWorld().run({ hooks: {} }), { code: code('HOOK_MISSING') });
  t.like(await makeWorld().run({ createLease: () => '' }), { code: code('PLAN_INVALID') });
});

test('it resumes from every phase, whichever watcher it finds', async (t) => {
  const respelt = { ...TARGET, helper_path: ' c:/APP/v2/helper.ps1/ ', helper_hash: 'B'.repeat(64) };
  const situations = [
    ['planned', {}],
    ['planned', { watcher: null }],
    ['planned', { watcher: null, lease: 'lease' }],
    ['planned', { watcher: NEW }],
    ['planned', { watcher: NEW, isServing: false }],
    ['backend-stopped', { isServing: false, lease: 'lease' }],
    ['backend-stopped', { watcher: null, lease: 'lease' }],
    ['old-watcher-stopped', { watcher: NEW, isServing: false }],
    ['new-watcher-started', { watcher: NEW }],
    ['verified', { watcher: NEW }],
  ];
  for (const [phase, setting] of situations) {
    const world = makeWorld({ ...setting, journal: journalAt(phase) });
    t.like(
      await world.run({ target: respelt }),
      { ok: true, handoff_id: 'handoff', resumed: true, watcher: NEW },
      phase,
    );
    t.is(world.names().includes('launchTargetWatcher'), setting.watcher !== NEW, phase);
    t.is(world.journal(), null);
  }
});

test('only rebinds are limited, never forward steps', async (t) => {
  const changing = (times) => ({
    maintenanceStop({ count, ordinary, world }) {
      if (count <= times) world.runtimeId = `crash-${count}`;
      return ordinary();
    },
  });
  for (const times of [1, 2, 6]) {
    let leases = 0;
    t.like(await makeWorld({ hooks: changing(times) }).run({ createLease: () => `lease-${++leases}` }), {
      ok: true,
    });
    t.is(leases, times + 1);
  }
  t.like(await makeWorld({ hooks: changing(Infinity) }).run(), {
    code: code('TRANSITION_LIMIT'),
    phase: 'planned',
  });
});

test('a new watcher that dies is relaunched, a bounded number of times', async (t) => {
  const dying = (times) => ({
    launchTargetWatcher({ count, ordinary, world }) {
      const reply = ordinary();
      if (count <= times) world.watcher = null;
      return reply;
    },
  });
  t.like(await makeWorld({ hooks: dying(2) }).run(), { ok: true });
  const hopeless = makeWorld({ hooks: dying(Infinity) });
  t.like(await hopeless.run(), { code: code('TARGET_IDENTITY_MISMATCH') });
  t.is(hopeless.names().filter((name) => name === 'launchTargetWatcher').length, 4);
});

test("a stranger with the old watcher's pid is left alone", async (t) => {
  const stranger = { ok: true, watcher: { ...OLD, process_started_at_utc_ticks: '639000000000000000' } };
  const hooks = {
    verifyExactWatcher: ({ payload, ordinary }) => (payload.role === 'old' ? stranger : ordinary()),
  };
  for (const phase of ['planned', 'backend-stopped']) {
    const world = makeWorld({ ...gone(phase), hooks });
    t.like(await world.run(), { ok: true });
    t.false(world.names().includes('stopExactWatcher'));
  }
});

test('an old version that respawns is proved, then stopped, in any phase', async (t) => {
  for (const phase of api.WINDOWS_SUPERVISOR_HANDOFF_PHASES) {
    const stopped = [];
    const hooks = {
      stopExactWatcher: ({ payload, ordinary }) => stopped.push(payload.expected) && ordinary(),
    };
    t.like(
      await makeWorld({ watcher: RESPAWNED, journal: journalAt(phase), hooks }).run(),
      { ok: true, watcher: NEW },
      phase,
    );
    t.deepEqual(stopped, [RESPAWNED]);
  }
});

test('a verified journal with nothing running is checked again', async (t) => {
  const world = makeWorld(gone('verified'));
  t.like(await world.run(), { ok: true, resumed: true, watcher: NEW });
  t.true(world.isServing);
});

test('a watcher that is still starting is waited for', async (t) => {
  const hooks = {
    verifyReady: ({ world, ordinary }) => Object.assign(world, { isServing: true }) && ordinary(),
  };
  t.like(await makeWorld({ watcher: NEW, isServing: false, hooks }).run(), { ok: true, idempotent: true });
});

test('a hook that hangs meets a deadline, and every exit releases a pre-acquired lock', async (t) => {
  const world = makeWorld({
    hooks: { maintenanceStop: () => new Promise(() => {}), releaseLock: () => t.fail() },
  });
  const exits = [
    [{ target: {} }, 'TARGET_INVALID'],
    [{ appRoot: '' }, 'JOURNAL_PATH_INVALID'],
    [{ hookTimeoutMs: 50 }, 'STOP_RECEIPT_MISMATCH'],
  ];
  for (const [options, short] of exits) {
    const preAcquiredLock = api.acquireWindowsSupervisorHandoffLock({ appRoot: world.appRoot });
    t.true(preAcquiredLock.ok);
    t.like(await world.run({ ...options, preAcquiredLock }), { code: code(short) });
    t.false(existsSync(preAcquiredLock.file));
  }
});
