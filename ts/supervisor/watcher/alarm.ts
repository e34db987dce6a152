import { type FSWatcher, realpathSync, watch } from 'node:fs';
import path from 'node:path';
import type { Layout } from '../layout.js';

const STOP_SIGNALS = ['SIGTERM', 'SIGINT', 'SIGHUP'] as const;

/** Wakes the watcher early when it has something to do. Without it, the watcher is only slower. */
export class Alarm {
  isToldToStop = false;
  #hasRung = false;
  #wake = (): void => {};
  #changes: FSWatcher | undefined;

  constructor(layout: Layout) {
    process.on('SIGCHLD', () => this.#ring());
    for (const signal of STOP_SIGNALS) {
      process.on(signal, () => {
        this.isToldToStop = true;
        this.#ring();
      });
    }
    const orders = [layout.state, layout.lease].map((file) => path.basename(file));
    try {
      // On Windows, libuv can abort the process if it watches a path with a short name in it.
      this.#changes = watch(realpathSync.native(layout.folder), (_, name) => {
        if (name === null || orders.includes(name)) this.#ring();
      }).on('error', () => {});
    } catch {
      // The user has run out of inotify watches.
    }
  }

  async sleep(longestMs: number): Promise<void> {
    const woken = new Promise<void>((resolve) => (this.#wake = resolve));
    const timer = setTimeout(this.#wake, this.#hasRung ? 0 : longestMs);
    await woken;
    clearTimeout(timer);
    this.#hasRung = false;
  }

  close(): void {
    this.#changes?.close();
  }

  #ring(): void {
    this.#hasRung = true;
    this.#wake();
  }
}
