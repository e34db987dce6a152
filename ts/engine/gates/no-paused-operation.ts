import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { rootRefsInReftable } from '../../git/head.js';
import { toBytes } from '../../system/path-bytes.js';
import { suggestedCommand } from '../../system/text.js';
import type { Gate } from '../gate.js';
import type { WorktreeTarget } from '../target.js';
import { allow, refuse } from '../verdict.js';

// `REBASE_HEAD` and `AUTO_MERGE` outlive their operations, so they are not here.
const OPERATIONS = new Map([
  ['rebase-merge', 'a rebase'],
  ['rebase-apply', 'a rebase or `git am`'],
  ['MERGE_HEAD', 'a merge'],
  ['MERGE_AUTOSTASH', 'a merge'],
  ['CHERRY_PICK_HEAD', 'a cherry-pick'],
  ['REVERT_HEAD', 'a revert'],
  ['sequencer', 'a cherry-pick or revert'],
  ['BISECT_START', 'a bisect'],
  ['BISECT_LOG', 'a bisect'],
  ['NOTES_MERGE_PARTIAL', 'a notes merge'],
  ['NOTES_MERGE_REF', 'a notes merge'],
]);

export const noPausedOperation: Gate<WorktreeTarget> = {
  id: 'no-paused-operation',
  async check({ checkout }, pass) {
    const names = await readdir(toBytes(checkout.gitFolder));
    const refs = await rootRefsInReftable(checkout.gitFolder, pass.abortable);
    const operation = [...names, ...refs.keys()].map((name) => OPERATIONS.get(name)).find(Boolean);
    if (operation) {
      const status = suggestedCommand('git', '-C', checkout.path, 'status');
      return refuse('operation_paused', `${operation} is in progress`, `Finish or abort it: ${status}`);
    }
    const lockFile = names.find((name) => name.endsWith('.lock'));
    if (lockFile === undefined) return allow();
    const removal = suggestedCommand('rm', path.join(checkout.gitFolder, lockFile));
    return refuse('git_busy', `git holds ${lockFile}`, `If no git is running there: ${removal}`);
  },
};
