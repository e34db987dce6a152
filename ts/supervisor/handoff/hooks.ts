import { failure } from './results.js';
import type { Target, Watcher } from './values.js';

interface Lease {
  lease: string;
  runtime_id: string;
}

export interface Payloads {
  acquireLock: { appRoot: string | undefined; journalFile: string };
  releaseLock: { appRoot: string | undefined; journalFile: string; lock: unknown };
  classifyHeartbeat: { target: Target; expect_target?: true };
  verifyExactWatcher: { expected: Watcher; role: 'old' | 'target' };
  maintenanceStop: Lease & { handoff_id: string; old: Watcher; target: Target };
  maintenanceStatus: Lease;
  verifyPortFree: { port: number };
  stopExactWatcher: { expected: Watcher };
  launchTargetWatcher: { target: Target };
  maintenanceStart: Lease & { handoff_id: string; target: Target };
  verifyReady: { handoff_id: string | null; target: Target; previous_runtime_id: string | null };
}

export type HandoffHooks = { [Name in keyof Payloads]?: (payload: Payloads[Name]) => unknown };

/** Whatever a hook answered. Nothing in it is trusted until it has been checked. */
export type Reply = Record<string, unknown>;
export type CallHook = <Name extends keyof Payloads>(name: Name, payload: Payloads[Name]) => Promise<Reply>;

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A hook that is missing, throws or outlasts its deadline becomes a reply that says so. */
export function hookCaller(hooks: HandoffHooks, timeoutMs: number): CallHook {
  return async (name, payload) => {
    const hook = hooks[name];
    if (typeof hook !== 'function') return { ...failure('HOOK_MISSING', `There is no ${name} hook.`) };
    let timer: NodeJS.Timeout | undefined;
    const deadline = new Promise((_, reject) => {
      const expire = (): void => reject(new Error(`${name} gave no answer in ${timeoutMs} ms.`));
      timer = setTimeout(expire, Math.min(timeoutMs, LONGEST_TIMER_MS));
    });
    try {
      const reply = await Promise.race([hook.call(hooks, payload), deadline]);
      return name === 'verifyPortFree' && reply === true ? { ok: true, free: true } : toReply(reply);
    } catch (error) {
      return { ...failure('HOOK_FAILED', error) };
    } finally {
      clearTimeout(timer);
    }
  };
}

export function toReply(value: unknown): Reply {
  return typeof value === 'object' && value !== null ? (value as Reply) : {};
}
