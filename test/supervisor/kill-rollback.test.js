import test from 'ava';
import { makeSite } from './harness.js';

// An upgrade has about 45 points before its failure, so these lie in the rollback.
const FIRST_POINT = 46;
const STRIDE = 9;

test('SIGKILL in a rollback, and then the same command, ends with the last good version', async (t) => {
  const site = await makeSite(t);
  await site.install();
  const folder = site.release('v2', { crashes: true });
  let at = FIRST_POINT;
  for (; ; at += STRIDE) {
    const { stdout: point } = await site.upgradeWithFault(folder, { victims: ['upgrader'], at });
    if (!point) break;
    t.is((await site.upgrade(folder)).exitCode, 1, point);
    await site.expectServing('v1', point);
  }
  t.true(at > FIRST_POINT + 3 * STRIDE);
});
