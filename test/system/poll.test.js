import { setTimeout as sleep } from 'node:timers/promises';
import test from 'ava';
import { poll } from '../../dist/system/poll.js';

test('a question that outlasts the limit is put once more', async (t) => {
  const answers = [null, 'yes'];
  t.is(await poll(100, () => sleep(150, answers.shift())), 'yes');
  t.is(await poll(1, () => false), null);
});
