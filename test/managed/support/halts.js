import { existsSync } from 'node:fs';
import path from 'node:path';
import { runBatch } from '../../../dist/managed/batch/batch.js';
import { listProcesses, signalProcess } from '../../../dist/system/process-identity.js';
import { eventually } from '../../support/programs.js';
import { withFault } from './fault.js';
import { batchFiles, census, ledgerWorkspace, readRows } from './workspace.js';

/** Breaks a batch of two caches during its first row. Nothing of it may go on, then or in a resume. */
export async function haltedBatch(t, fault, flags = []) {
  const w = await ledgerWorkspace();
  const caches = [await w.addTask('TASK-1'), await w.addTask('TASK-2')].map((worktree) =>
    path.join(worktree, 'node_modules'),
  );
  const files = batchFiles(w, caches);
  const result = await w.managed(['batch', ...files.flags, ...flags], withFault(...fault));
  const sleepers = async () => (await listProcesses()).filter(({ name }) => name === 'sleep');
  const survivors = await sleepers();
  for (const survivor of survivors) signalProcess(survivor, 'kill');
  await eventually(async () => (await sleepers()).length === 0);
  t.is(survivors.length, fault[3]?.survivor ? 1 : 0);
  const before = census(w.workspace);
  t.like(await t.throwsAsync(runBatch(w.binding, files)), { code: 'evidence_invalid', exitCode: 2 });
  t.deepEqual(census(w.workspace), before);
  t.true(existsSync(caches[1]));
  return { w, caches, result, rows: readRows(files.journal) };
}
