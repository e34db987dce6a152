// The watcher takes no requests. It reads what should be so from the state and the lease, and makes it so.
import { tryLock } from '../../durable/lock.js';
import { errorMessage } from '../../system/errors.js';
import { poll } from '../../system/poll.js';
import type { Target } from '../handoff/values.js';
import type { Layout } from '../layout.js';
import { remark, rotateIfLarge } from '../log.js';
import { type Orders, readOrders } from '../orders.js';
import { readControl } from '../records.js';
import { Alarm } from './alarm.js';
import { heartbeatWriter } from './heartbeat.js';
import { Resumer } from './resumer.js';
import { Service } from './service.js';

const IDLE_TICK_MS = 1000;
const HANDOFF_TICK_MS = 200;
// Commands take the lock for a moment, to learn whether a watcher has it.
const LOCK_WAIT_MS = 300;

/** Returns at once if the service has a watcher already. The lock is held until the process ends. */
export async function watch(layout: Layout, target: Target): Promise<void> {
  if (!(await poll(LOCK_WAIT_MS, () => tryLock(layout.watcherLock)))) return;
  const service = new Service(layout, readControl(layout, target), target.control_hash);
  const [alarm, resumer, beat] = [new Alarm(layout), new Resumer(layout), heartbeatWriter(layout, target)];
  const attempt = faultTolerant(layout.log);
  let orders: Orders = { active: target, pending: null, lease: null, isUnfinished: false };
  // A generation that is being replaced is not started again, unless the replacement is stuck.
  const mayStart = (): boolean =>
    (orders.pending ?? target).control_hash === target.control_hash || resumer.isStuck;

  await attempt(() => beat({ ...service.report(), lease: null }));
  for (;;) {
    await attempt(() => (orders = readOrders(layout)));
    if (alarm.isToldToStop || orders.active === null) break;
    await attempt(async () => {
      await (orders.lease === null ? service.keepRunning({ mayStart }) : service.stop());
      beat({ ...service.report(), lease: orders.lease });
    });
    await attempt(() => resumer.attend(orders.isUnfinished));
    await attempt(() => rotateIfLarge(layout.log));
    await alarm.sleep(Math.min(orders.isUnfinished ? HANDOFF_TICK_MS : IDLE_TICK_MS, service.msUntilStart()));
  }
  alarm.close();
  await service.stop();
}

/** A damaged file or a full disk is reported once, and never takes the watcher away from its service. */
function faultTolerant(log: string): (step: () => unknown) => Promise<void> {
  const reported = new Set<string | undefined>();
  return async (step) => {
    try {
      await step();
    } catch (error) {
      // Node ends its messages with a path, and a staging file has a new name each time.
      const gist = errorMessage(error).split("'")[0];
      if (!reported.has(gist)) remark(log, errorMessage(error));
      reported.add(gist);
    }
  };
}
