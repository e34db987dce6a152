import test from 'ava';
import { makeSite } from './harness.js';

/** Kills at every point of an upgrade in turn. The points are dealt among `parts` files, to run side by side. */
export function sweep(victim, part, parts) {
  test(`SIGKILL of the ${victim} at every point ends in one watcher and one service (${part} of ${parts})`, async (t) => {
    const site = await makeSite(t);
    await site.install();
    let at = part - 1;
    for (; ; at += parts) {
      const version = `v2-${at}`;
      const folder = site.release(version);
      const {
        stdout: point,
        exitCode,
        stderr,
      } = await site.upgradeWithFault(folder, { victims: [victim], at });
      if (!point) {
        t.is(exitCode, 0, stderr);
        break;
      }
      if (victim === 'watcher') t.is(exitCode, 0, `${point}: ${stderr}`);
      else {
        const again = await site.upgrade(folder);
        t.is(again.exitCode, 0, `${point}: ${again.stderr}`);
      }
      // A watcher that is killed once it has been verified comes back with the next command.
      if (!site.hasWatcher()) t.is((await site.run('start')).exitCode, 0, point);
      await site.expectServing(version, point);
    }
    t.true(at >= 30, 'it reached the last points');
  });
}
