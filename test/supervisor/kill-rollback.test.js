import test from 'ava';
import { makeSite } from './harness.js';

const STRIDE = 7;

test('SIGKILL in a rollback, and then the same command, ends with the last good version', async (t) => {
  const site = await makeSite(t);
  await site.install();
  const folder = site.release('v2', { crashes: true });
  let at = 0;
  for (; ; at += STRIDE) {
    const fault = { victims: ['upgrader'], from: 'after verifyReady', at };
    const { stdout: point } = await site.upgradeWithFault(folder, fault);
    if (!point) break;
    t.is((await site.upgrade(folder)).exitCode, 1, point);
    await site.expectServing('v1', point);
  }
  t.true(at > 3 * STRIDE);
});
