import { setTimeout as sleep } from 'node:timers/promises';

const SHORTEST_PAUSE_MS = 5;
const LONGEST_PAUSE_MS = 250;

/**
 * Asks until there is an answer, eagerly at first. Null if time runs out. The last question is put after the
 * limit, so a machine that stalls or sleeps cannot turn an old answer into a time-out.
 */
export async function poll<T>(
  limitMs: number,
  ask: () => T | null | false | Promise<T | null | false>,
  signal?: AbortSignal,
): Promise<T | null> {
  const startedMs = performance.now();
  for (;;) {
    const waitedMs = performance.now() - startedMs;
    const answer = await ask();
    if (answer !== null && answer !== false) return answer;
    if (waitedMs >= limitMs) return null;
    signal?.throwIfAborted();
    await sleep(Math.min(SHORTEST_PAUSE_MS + waitedMs / 20, LONGEST_PAUSE_MS));
  }
}
