import { existsSync } from 'node:fs';
import path from 'node:path';
import { sweep } from '../../dist/managed/index.js';
import { testNeeding } from '../support/needs.js';
import { attempt, ledgerWorkspace } from './support/workspace.js';

const test = testNeeding('root');

test('root removes nothing, even from a workspace of its own', async (t) => {
  const w = await ledgerWorkspace();
  const worktree = await w.addTask('TASK-1');
  t.like(await attempt(w, worktree), { outcome: 'gate:filesystem-ownership', cause: 'running_as_root' });
  t.like((await sweep({ mode: 'on' })).candidates, [{ reasons: [{ code: 'running_as_root' }] }]);
  t.true(existsSync(path.join(worktree, 'node_modules')));
});
