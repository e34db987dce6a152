// The saves that nobody asks for: of one session's checkouts, and on the guard's timer, of all that agents use.
// A save that fails leaves its reason on its shelf, where `status` finds it.
import * as v from 'valibot';
import { checkoutOf } from '../agents/hooks/checkout-of.js';
import { readLiveSessions } from '../agents/live-sessions.js';
import { fixedPlaces, isInPool, placesNear } from '../agents/places.js';
import { openRun } from '../cleanup/commands/options.js';
import { save } from '../cleanup/commands/saves/save.js';
import { tidySaves } from '../cleanup/commands/saves/changed.js';
import { searchForRepositories } from '../cleanup/discovery/search.js';
import { readShelves } from '../cleanup/store/saves/shelf.js';
import { loadSettings } from '../settings/load.js';
import { errorCode } from '../system/errors.js';
import { variables, within } from '../system/surroundings.js';
import { isTaskAbandoned, readClaims, type Task } from '../tasks/claims.js';
import { SESSION_VARIABLE } from './auto-save-start.js';
import type { JobPlan } from './plan.js';
import { variablesFor } from './variables.js';

const Session = v.pipe(v.string(), v.parseJson(), v.object({ id: v.string(), folders: v.array(v.string()) }));

/** Where the session is now, and each other checkout that it has used. */
export async function saveSession(signal: AbortSignal): Promise<void> {
  const { id, folders } = v.parse(Session, variables()[SESSION_VARIABLE]);
  const tasks = (await runningTasks()).filter((task) => task.id === id || task.id.startsWith(`${id}.`));
  await saveEach([...folders, ...tasks.map(({ path }) => path)], signal);
}

export function saveOnTimer(plan: JobPlan, signal: AbortSignal): Promise<void> {
  return within({ env: variablesFor(plan.variables) }, async () => {
    // The nightly run says what is wrong with settings that cannot be read.
    const settings = await loadSettings().catch(() => null);
    if (!settings?.autoSave) return;
    const { sessions } = await readLiveSessions();
    const inUse = [
      ...sessions.flatMap(({ folders }) => folders),
      ...(await runningTasks()).map(({ path }) => path),
    ];
    await saveEach(inUse, signal);
    await saveEach(await agentsWorktrees([...plan.roots, ...settings.roots], inUse, signal), signal);
    await tidySaves(settings, signal);
  });
}

/** A search of the whole home folder is too dear for every few minutes, so only known repositories are looked at. */
async function agentsWorktrees(roots: string[], inUse: string[], signal: AbortSignal): Promise<string[]> {
  const run = await openRun({ signal });
  const search = async (folders: string[]): Promise<string[]> => {
    const listener = { onError() {}, onSkipped() {} };
    const found = [...new Set(folders)].map((top) =>
      searchForRepositories(run, top, listener).catch(() => []),
    );
    return (await Promise.all(found)).flat();
  };
  const repositories = new Set([
    ...(await search(roots)),
    ...inUse.flatMap((folder) => checkoutOf(folder) ?? []),
    ...(await readShelves()).map(({ path }) => path),
  ]);
  const places = [...fixedPlaces(), ...[...repositories].flatMap(placesNear)];
  // A bare repository has no work, and the checkout around it is not the agent's.
  return (await search(places.map(({ folder }) => folder))).filter(
    (folder) => !isInPool(folder) && checkoutOf(folder) === folder,
  );
}

async function runningTasks(): Promise<Task[]> {
  const claims = await readClaims().catch(() => null);
  return [...(claims?.tasks.values() ?? [])].filter(
    (task) => task.status === 'running' && !isTaskAbandoned(task),
  );
}

async function saveEach(folders: readonly string[], signal: AbortSignal): Promise<void> {
  for (const checkout of new Set(folders.flatMap((folder) => checkoutOf(folder) ?? []))) {
    await save({ paths: [checkout], signal }).catch((error: unknown) => {
      if (errorCode(error) !== 'path_missing') throw error;
    });
  }
}
