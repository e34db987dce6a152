import type { UseReport } from '../path-use/check.js';
import type { Counts } from '../system/native-job.js';
import type { CacheRule } from './cache-table.js';

export interface PassOptions {
  /** How this policy looks for processes. */
  checkUse(path: string): Promise<UseReport>;
  extraCaches?: readonly CacheRule[] | undefined;
  maxEntries?: number | undefined;
  signal?: AbortSignal | undefined;
  onWalk?: ((root: string, counts: Counts) => void) | undefined;
  /** Receives each piece of evidence as it was fetched, for a policy that must keep its inputs. */
  onEvidence?: ((name: string, subject: string, value: unknown) => void) | undefined;
}

/** One look at the world. Its gates share what they fetch, and nothing outlives it. */
export class Pass {
  readonly options: PassOptions;
  readonly #fetched = new Map<string, Promise<unknown>>();
  readonly #cleanups: (() => void)[] = [];
  #ended = false;

  constructor(options: PassOptions) {
    this.options = options;
  }

  static async with<T>(options: PassOptions, use: (pass: Pass) => Promise<T>): Promise<T> {
    const pass = new Pass(options);
    try {
      return await use(pass);
    } finally {
      pass.end();
    }
  }

  /** For a git or native call. */
  get abortable(): { signal: AbortSignal | undefined } {
    return { signal: this.options.signal };
  }

  once<T>(name: string, subject: string, fetch: () => Promise<T>): Promise<T> {
    const key = `${name}\0${subject}`;
    const fetched =
      (this.#fetched.get(key) as Promise<T> | undefined) ??
      fetch().then((value) => {
        this.options.onEvidence?.(name, subject, value);
        return value;
      });
    this.#fetched.set(key, fetched);
    return fetched;
  }

  onEnd(cleanup: () => void): void {
    if (this.#ended) cleanup();
    else this.#cleanups.push(cleanup);
  }

  end(): void {
    this.#ended = true;
    this.#fetched.clear();
    for (const cleanup of this.#cleanups.splice(0)) cleanup();
  }
}

/** Declares a piece of evidence, which a pass fetches at most once for each path. */
export function evidence<S extends { path: string }, T>(
  name: string,
  fetch: (pass: Pass, subject: S) => Promise<T>,
): (pass: Pass, subject: S) => Promise<T> {
  return (pass, subject) => pass.once(name, subject.path, () => fetch(pass, subject));
}
