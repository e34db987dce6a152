// An editor need not work in the folder of its window, nor hold a file there. Its person is still looking at it.
import { AGENTS, processState } from '../../agents/index.js';
import { readRecords, type Unreadable } from '../../agents/records.js';
import { isWithin } from '../../system/paths.js';
import { listProcesses } from '../../system/process-identity.js';
import { isOpenAsProject, watchesOf } from '../../system/watches.js';
import { folderOf, readDetails } from './processes/details.js';

/** Those of these real paths that an editor has open, or may have. The processes in `agentPids` are no editors. */
export async function openInEditors(
  folders: readonly string[],
  agentPids: readonly number[],
): Promise<Set<string>> {
  if (folders.length === 0) return new Set();
  return new Set([
    ...(await announced(folders)),
    ...(await watched(folders, agentPids).catch(() => folders)),
  ]);
}

async function announced(folders: readonly string[]): Promise<readonly string[]> {
  const unreadable: Unreadable[] = [];
  const windows = await Promise.all(
    AGENTS.map((agent) => readRecords(agent, agent.editorWindows, unreadable)),
  );
  if (unreadable.length > 0) return folders;
  const open = windows.flat().flatMap((each) => (processState(each.process) === 'gone' ? [] : each.folders));
  return folders.filter((folder) => open.some((each) => isWithin(each, folder)));
}

async function watched(folders: readonly string[], agentPids: readonly number[]): Promise<string[]> {
  const found: string[] = [];
  for (const each of (await listProcesses()).filter(({ pid }) => !agentPids.includes(pid))) {
    const watches = await watchesOf(each.pid);
    if (watches.size === 0) continue;
    const [own] = (await readDetails([each])).map(folderOf);
    // A watcher that works in the folder, such as a dev server, is for the gates to judge.
    for (const folder of folders.filter((other) => !own || !isWithin(own, other))) {
      if (await isOpenAsProject(folder, watches).catch(() => true)) found.push(folder);
    }
  }
  return found;
}
