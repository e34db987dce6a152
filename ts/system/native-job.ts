import type { Control } from './addon-api.js';
import { addon } from './addon.js';

const PROGRESS_INTERVAL_MS = 100;

export interface Counts {
  entries: number;
  bytes: number;
}

export interface JobOptions {
  signal?: AbortSignal | undefined;
  onCounts?: ((counts: Counts) => void) | undefined;
}

/** Ties a job in the addon to an `AbortSignal` and a progress callback. */
export async function runNativeJob<T>(
  start: (control: Control) => Promise<T>,
  { signal, onCounts }: JobOptions = {},
): Promise<T> {
  signal?.throwIfAborted();
  const control = new (addon().Control)();
  const cancel = (): void => control.cancel();
  const report = (): void => onCounts?.({ entries: control.entries, bytes: control.bytes });
  const timer = onCounts && setInterval(report, PROGRESS_INTERVAL_MS);
  signal?.addEventListener('abort', cancel);
  try {
    return await start(control);
  } catch (error) {
    signal?.throwIfAborted();
    throw error;
  } finally {
    signal?.removeEventListener('abort', cancel);
    clearInterval(timer);
    report();
  }
}
