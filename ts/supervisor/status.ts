import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { autostart } from '../autostart/index.js';
import { CoppiceError, unlessMissing } from '../system/errors.js';
import { readJournal } from './handoff/journal.js';
import { entryName } from './installer/autostart.js';
import { requireReadableJournal } from './installer/preflight.js';
import { whyNotReady } from './installer/readiness.js';
import { requireState } from './installer/state.js';
import { liveHeartbeat } from './installer/watchers.js';
import { isServiceName, type Layout, layoutOf, servicesFolder } from './layout.js';
import { type Control, type Heartbeat, readControl, readRuntime, type State } from './records.js';
import { isAlive } from './service-tree.js';

export interface ServiceStatus {
  name: string;
  state: 'serving' | 'starting' | 'failing' | 'changing' | 'unwatched' | 'down' | 'stopped' | 'damaged';
  /** Why it is not serving, and what to do. */
  detail: string | null;
  generation: string | null;
  command: string[] | null;
  cwd: string | null;
  port: number | null;
  servicePid: number | null;
  watcherPid: number | null;
  /** Where it is registered. */
  autostart: string | null;
  /** Why the latest install, upgrade or start failed, until a new generation is verified. */
  lastFailure: string | null;
  log: string;
}

type Verdict = Pick<ServiceStatus, 'state' | 'detail'>;

export async function installedServices(): Promise<Layout[]> {
  const names = (await unlessMissing(readdir(servicesFolder()))) ?? [];
  return names
    .filter(isServiceName)
    .toSorted()
    .map(layoutOf)
    .filter(({ state }) => existsSync(state));
}

/** Takes no lock and changes nothing. */
export async function serviceStatus(layout: Layout): Promise<ServiceStatus> {
  const [heartbeat, runtime] = [liveHeartbeat(layout), readRuntime(layout)];
  const servicePid = runtime && isAlive(runtime.process) ? runtime.process.pid : null;
  let [state, control]: [State | null, Control | null] = [null, null];
  let verdict: Verdict;
  try {
    state = requireState(layout);
    const shown = state.active ?? state.good;
    control = shown && readControl(layout, shown);
    requireReadableJournal(layout);
    verdict = await judge(layout, { state, control, heartbeat, isRunning: servicePid !== null });
  } catch (error) {
    if (!(error instanceof CoppiceError) || !error.code.endsWith('_damaged')) throw error;
    verdict = { state: 'damaged', detail: `${error.message} ${error.hint}` };
  }
  return {
    name: layout.name,
    ...verdict,
    generation: control?.generation ?? null,
    command: control?.command ?? null,
    cwd: control?.cwd ?? null,
    port: control?.port ?? null,
    servicePid,
    watcherPid: heartbeat?.watcher.pid ?? null,
    autostart: state?.autostart ? await autostart().find(entryName(layout)) : null,
    lastFailure: state?.lastFailure ?? null,
    log: layout.log,
  };
}

async function judge(
  layout: Layout,
  facts: { state: State; control: Control | null; heartbeat: Heartbeat | null; isRunning: boolean },
): Promise<Verdict> {
  const { state, control, heartbeat, isRunning } = facts;
  const command = (verb: string): string => `coppice supervisor ${verb} ${layout.name}`;
  if (state.pending) {
    const phase = readJournal({ journalFile: layout.journal }).journal?.phase ?? 'observe';
    return {
      state: 'changing',
      detail: `A handoff is at "${phase}". If it stays there: ${command('resume')}`,
    };
  }
  if (!state.good || !control) return { state: 'stopped', detail: 'No version of it has started yet.' };
  if (!state.active) return { state: 'stopped', detail: `To run it: ${command('start')}` };
  if (!heartbeat) {
    return {
      state: isRunning ? 'unwatched' : 'down',
      detail: `It has no watcher. To run one: ${command('start')}`,
    };
  }
  const reason = await whyNotReady(layout, heartbeat, control);
  if (reason === null) return { state: 'serving', detail: null };
  if (heartbeat.failures === 0) return { state: 'starting', detail: `It is not ready: ${reason}.` };
  return { state: 'failing', detail: `It ended (${heartbeat.lastEnding}). To see why: ${command('logs')}` };
}
