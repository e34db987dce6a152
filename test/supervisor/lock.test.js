import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import test from 'ava';
import * as api from 'coppice/supervisor';
import { root } from '../support/locations.js';
import { background, eventually } from '../support/programs.js';
import { scratchFolder, writeFiles } from '../support/scratch.js';

const { acquireWindowsSupervisorHandoffLock: acquire, releaseWindowsSupervisorHandoffLock: release } = api;
const DEAD = { schema_version: 1, token: 'token', pid: 2_147_483_647, acquired_at: 1 };

function plant(owner, appRoot = scratchFolder()) {
  const content = typeof owner === 'string' ? owner : JSON.stringify(owner);
  return writeFiles(appRoot, { 'supervisor/handoff.json.lock/owner.json': content });
}

async function startContender(t) {
  const script = path.join(root, 'test/supervisor/lock-contender.js');
  const child = await background(t, process.execPath, [script], {
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  await once(child, 'message');
  child.ask = async (message) => child.send(message) && (await once(child, 'message'))[0];
  return child;
}

test('the lock is a folder while it is held, and only its token releases it', (t) => {
  const appRoot = scratchFolder();
  const lock = acquire({ appRoot, now: 7 });
  t.is(lock.file, api.windowsSupervisorHandoffLockPath(appRoot));
  const owner = JSON.parse(readFileSync(path.join(lock.file, 'owner.json'), 'utf8'));
  t.like(owner, { schema_version: 1, token: lock.token, pid: process.pid, acquired_at: 7 });
  t.like(release({ ...lock, token: 'other' }), { code: 'LOCK_IDENTITY_MISMATCH' });
  t.like(release({}), { code: 'LOCK_IDENTITY_INCOMPLETE' });
  t.like(acquire({ appRoot }), { ok: false, code: 'LOCK_HELD' });
  t.deepEqual(release(lock), { ok: true });
  t.false(existsSync(lock.file));
});

test('a dead owner, a reused pid and a blank record are reclaimed', (t) => {
  const living = { ...DEAD, pid: process.pid, acquired_at: Date.now() };
  const reused = [
    { ...living, acquired_at: Date.now() - 86_400_000 },
    { ...living, kernel_lock: true },
  ];
  for (const owner of [DEAD, { ...DEAD, pid: 'junk' }, ...reused, '', '\0\0\0']) {
    t.deepEqual(release(acquire({ appRoot: plant(owner) })), { ok: true }, JSON.stringify(owner));
  }
  t.like(acquire({ appRoot: plant(living) }), { code: 'LOCK_HELD' });
  t.like(acquire({ appRoot: plant({ ...DEAD, token: '' }) }), { code: 'LOCK_HELD' });
  t.like(acquire({ appRoot: plant('{"token') }), { code: 'LOCK_FAILED' });
});

test('the lock of a killed holder is free', async (t) => {
  const [holder, appRoot] = [await startContender(t), scratchFolder()];
  t.true((await holder.ask({ appRoot })).ok);
  t.like(acquire({ appRoot }), { code: 'LOCK_HELD' });
  await holder.stop();
  await eventually(() => release(acquire({ appRoot })).ok);
});

test("four processes contend for a dead owner's lock 500 times, and exactly one gets it each time", async (t) => {
  const contenders = await Promise.all([1, 2, 3, 4].map(() => startContender(t)));
  const appRoot = scratchFolder();
  for (let round = 0; round < 500; round++) {
    plant(DEAD, appRoot);
    const outcomes = await Promise.all(contenders.map((each) => each.ask({ appRoot })));
    const holders = contenders.filter((_, index) => outcomes[index].ok);
    t.is(holders.length, 1, JSON.stringify(outcomes));
    t.deepEqual(await holders[0].ask({}), { ok: true });
  }
});
