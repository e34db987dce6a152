import { existsSync } from 'node:fs';
import path from 'node:path';
import { runBatch } from '../../../dist/managed/batch/batch.js';
import { listProcesses } from '../../../dist/system/process-identity.js';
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
  t.false((await listProcesses()).some(({ name }) => name === 'sleep'));
  const before = census(w.workspace);
  t.like(await t.throwsAsync(runBatch(w.binding, files)), { code: 'evidence_invalid', exitCode: 2 });
  t.deepEqual(census(w.workspace), before);
  t.true(existsSync(caches[1]));
  return { w, caches, result, rows: readRows(files.journal) };
}
