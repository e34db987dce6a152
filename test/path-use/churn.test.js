import { readFileSync, writeFileSync } from 'node:fs';
import { checkPathUse } from '../../dist/index.js';
import { testNeeding } from '../support/needs.js';
import { mount } from '../support/programs.js';
import { makeTree } from './support/ask.js';
import { hold } from './support/holder.js';

const test = testNeeding('sandbox');
const LAST_PID = '/proc/sys/kernel/ns_last_pid';

async function statesOf(tree, tries, beforeEach = () => {}) {
  const states = { clear_observation: 0, blocked: 0, unknown: 0 };
  for (let count = 0; count < tries; count++) {
    beforeEach();
    states[(await checkPathUse(tree)).state] += 1;
  }
  return states;
}

/** Bystanders make the first pass long enough for a holder to move on many times. */
const addBystanders = (t) => hold(t, ['copies:', 60]);

for (const lifeMicroseconds of [0, 1000]) {
  test(`a holder that forks and exits every ${lifeMicroseconds} µs is never missed`, async (t) => {
    const { tree } = makeTree();
    await addBystanders(t);
    const holder = await hold(t, ['chdir:', tree, 'keep-forking:', lifeMicroseconds]);
    const states = await statesOf(tree, 100);
    t.is(states.clear_observation, 0);
    t.true(states.blocked > 0);
    await holder.stop();
    t.is((await checkPathUse(tree)).state, 'clear_observation');
  });
}

test('a holder that moves from thread to thread is never missed', async (t) => {
  const { tree, file } = makeTree();
  await addBystanders(t);
  await hold(t, ['map:', file, 'keep-hopping']);
  t.is((await statesOf(tree, 100)).clear_observation, 0);
});

test('1,000 unrelated new processes a second leave at most 1 in 100 unknown', async (t) => {
  const { tree } = makeTree();
  await addBystanders(t);
  await hold(t, ['churn:', 1000]);
  const states = await statesOf(tree, 100);
  t.is(states.blocked, 0);
  t.true(states.unknown <= 1, `${states.unknown} were unknown`);
});

test('a forking holder is not missed while the ids wrap', async (t) => {
  const { tree } = makeTree();
  const pidMax = Number(readFileSync('/proc/sys/kernel/pid_max', 'utf8'));
  await addBystanders(t);
  await hold(t, ['chdir:', tree, 'keep-forking:', 200]);
  let wraps = 0;
  const nearTheEnd = () => {
    wraps += Number(readFileSync(LAST_PID, 'utf8')) < pidMax / 2;
    // Only forwards, as the kernel itself moves.
    if (Number(readFileSync(LAST_PID, 'utf8')) < pidMax - 100) writeFileSync(LAST_PID, String(pidMax - 8));
  };
  t.is((await statesOf(tree, 40, nearTheEnd)).clear_observation, 0);
  t.true(wraps > 1);
});

for (const fake of ['0.00 0.00 0.00 0/0 0\n', '0.10 0.10 0.10 1/9 4000\n', 'nonsense']) {
  test(`a loadavg that always reads ${JSON.stringify(fake)} hides nothing`, async (t) => {
    const { tree, elsewhere } = makeTree();
    writeFileSync(`${elsewhere}/loadavg`, fake);
    mount(t, '--bind', `${elsewhere}/loadavg`, '/proc/loadavg');
    await addBystanders(t);
    t.is((await checkPathUse(tree)).state, 'clear_observation');
    await hold(t, ['chdir:', tree, 'keep-forking:', 200]);
    t.is((await statesOf(tree, 30)).clear_observation, 0);
  });
}

test('running out of passes is unknown', async (t) => {
  const { tree } = makeTree();
  await addBystanders(t);
  await hold(t, ['keep-forking:', 0]);
  const reasons = new Set();
  for (let count = 0; count < 200 && reasons.size === 0; count++) {
    for (const reason of (await checkPathUse(tree, { maxEnumPasses: 1 })).reasons) reasons.add(reason);
  }
  t.deepEqual([...reasons], ['enumeration_churn']);
});
