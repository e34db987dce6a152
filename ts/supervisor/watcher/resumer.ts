import { tryLock } from '../../durable/lock.js';
import type { Detached } from '../../system/detached.js';
import { launchHelper } from '../launch.js';
import type { Layout } from '../layout.js';
import { remark } from '../log.js';
import { readOrders } from '../orders.js';

const FIRST_DELAY_MS = 1000;
const LONGEST_DELAY_MS = 5 * 60_000;

/** Has an abandoned handoff finished. Another process must do that, since a handoff ends this watcher. */
export class Resumer {
  #helper: Detached | null = null;
  #failures = 0;
  #nextTryMs = 0;

  constructor(private readonly layout: Layout) {}

  /** Whether a helper has come and gone, and left the work unfinished. */
  get isStuck(): boolean {
    return this.#failures > 0;
  }

  async attend(isUnfinished: boolean): Promise<void> {
    if (this.#helper) {
      if (!this.#helper.hasExited()) return;
      this.#helper = null;
      this.#nextTryMs =
        performance.now() + Math.min(FIRST_DELAY_MS * 2 ** this.#failures++, LONGEST_DELAY_MS);
    }
    if (!isUnfinished) [this.#failures, this.#nextTryMs] = [0, 0];
    else if (performance.now() >= this.#nextTryMs && this.#isAbandoned()) {
      remark(this.layout.log, 'Resuming a handoff that nobody is working on.');
      this.#helper = await launchHelper(this.layout, 'resume');
    }
  }

  #isAbandoned(): boolean {
    const lock = tryLock(this.layout.commandLock);
    try {
      // The command that held the lock may have finished since the watcher last looked.
      return lock !== null && readOrders(this.layout).isUnfinished;
    } finally {
      lock?.release();
    }
  }
}
