import { randomUUID } from 'node:crypto';
import type { HeldChild } from '../../system/addon-api.js';
import { addon } from '../../system/addon.js';
import { errorMessage } from '../../system/errors.js';
import { identifyProcess, identityOf } from '../../system/process-identity.js';
import type { Layout } from '../layout.js';
import { remark } from '../log.js';
import { isPortFree } from '../port.js';
import { type Control, type Heartbeat, readRuntime, type Runtime, writeRecord } from '../records.js';
import { isAlive, isHidden, RUNTIME_VARIABLE, stopService } from '../service-tree.js';

const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 30_000;
/** A run that lasts this long was no failure to boot, and the delay starts over. */
const STEADY_MS = 10_000;

/** The watcher's one service. A run is started only when nothing of the last one is left. */
export class Service {
  #runtime: Runtime | null;
  #child: HeldChild | null = null;
  #runtimeId: string;
  #startedMs = -Infinity;
  #nextStartMs = 0;
  #failures = 0;
  #lastEnding: string | null = null;

  /** Takes over whatever a dead watcher left running. */
  constructor(
    private readonly layout: Layout,
    private readonly control: Control,
    private readonly controlHash: string,
  ) {
    this.#runtime = readRuntime(layout);
    this.#runtimeId = this.#running()?.id ?? randomUUID();
  }

  report(): Pick<Heartbeat, 'runtimeId' | 'service' | 'failures' | 'lastEnding'> {
    const service = this.#running()?.process ?? null;
    if (service && performance.now() - this.#startedMs >= STEADY_MS) this.#failures = 0;
    return { runtimeId: this.#runtimeId, service, failures: this.#failures, lastEnding: this.#lastEnding };
  }

  /** Infinite unless a restart is waiting for its turn. */
  msUntilStart(): number {
    const remainingMs = this.#nextStartMs - performance.now();
    return remainingMs > 0 ? remainingMs : Infinity;
  }

  async keepRunning({ mayStart }: { mayStart: () => boolean }): Promise<void> {
    if (this.#running()) return;
    const wasOurs = this.#runtime?.id === this.#runtimeId;
    const ending = await this.#clear();
    if (wasOurs) this.#countFailure(ending ?? 'it is gone');
    if (this.msUntilStart() !== Infinity || !mayStart()) return;
    await this.#start().catch((error: unknown) => this.#countFailure(errorMessage(error)));
  }

  async stop(): Promise<void> {
    if (this.#running()) remark(this.layout.log, 'Stopping the service.');
    await this.#clear();
    [this.#failures, this.#nextStartMs] = [0, 0];
  }

  #running(): Runtime | null {
    return this.#runtime?.controlHash === this.controlHash && isAlive(this.#runtime.process)
      ? this.#runtime
      : null;
  }

  async #start(): Promise<void> {
    const { command, cwd, port, graceMs, searchPath, generation } = this.control;
    const [[program, ...args], id, portWasFree] = [command, randomUUID(), await isPortFree(port)];
    const env = { PATH: searchPath, ...this.control.env, [RUNTIME_VARIABLE]: id };
    remark(this.layout.log, `Starting generation ${generation}.`);
    const child = new (addon().HeldChild)({ program, args, cwd, env, log: this.layout.log });
    try {
      const started = identifyProcess(child.pid);
      if (!started) throw new Error('it was ended before it could run');
      const { controlHash } = this;
      const runtime: Runtime = {
        version: 1,
        id,
        process: identityOf(started),
        controlHash,
        graceMs,
        portWasFree,
      };
      writeRecord(this.layout.runtime, runtime, { durable: false });
      child.release();
      [this.#child, this.#runtime, this.#runtimeId, this.#startedMs] = [
        child,
        runtime,
        id,
        performance.now(),
      ];
    } catch (error) {
      child.close();
      throw error;
    }
  }

  /** Ends all that is left of the last run, and gives how its first process ended. */
  async #clear(): Promise<string | null> {
    if (!this.#runtime) return null;
    const survivors = await stopService(this.#runtime, { isUnreaped: this.#child !== null });
    if (survivors.length > 0) {
      throw new Error(`Cannot end process ${survivors.map(({ pid }) => pid).join(', ')}.`);
    }
    // A child that we may not look at has only seemed to be gone, and must not run beside the next.
    const wasHidden = this.#child !== null && isHidden(this.#runtime.process);
    const ending = this.#child?.end() ?? null;
    this.#child?.close();
    [this.#child, this.#runtime] = [null, null];
    return wasHidden ? `we may not look at it; ${ending}` : ending;
  }

  #countFailure(ending: string): void {
    const delayMs = Math.min(FIRST_DELAY_MS * 2 ** this.#failures++, LONGEST_DELAY_MS);
    [this.#lastEnding, this.#nextStartMs] = [ending, performance.now() + delayMs];
    remark(this.layout.log, `The service ended (${ending}). It starts again in ${delayMs} ms.`);
  }
}
