import { identifyProcess } from '../../dist/system/process-identity.js';
import { testNeeding } from '../support/needs.js';
import { background } from '../support/programs.js';
import { scratchFolder } from '../support/scratch.js';
import { alive, cutover, pointAt, workerFolder } from './fleet.js';

testNeeding('root')("another user's process is not signalled, even by root", async (t) => {
  const root = scratchFolder();
  const theirs = identifyProcess((await background(t, 'sleep', ['600'], { uid: 12_345, cwd: '/' })).pid);
  pointAt(workerFolder(root, 'w1', 1), theirs.pid);
  const result = await cutover(root);
  t.is(result.exitCode, 1);
  t.regex(result.stdout, /belongs to another user \(uid 12345\)/);
  t.deepEqual(alive([theirs]), [theirs.pid]);
});
