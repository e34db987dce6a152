import { suggestedCommand } from '../../system/text.js';
import { contentsOf } from '../evidence/contents.js';
import type { Gate } from '../gate.js';
import type { WorktreeTarget } from '../target.js';
import { nameSome, refuseFor } from '../verdict.js';

/** Judged by our own walk and hashes, since flags and settings can hide things from `git status`. */
export const clean: Gate<WorktreeTarget> = {
  id: 'clean',
  async check({ checkout }, pass) {
    const { changed, untracked, repositories } = await contentsOf(pass, checkout);
    const status = suggestedCommand('git', '-C', checkout.path, 'status', '-unormal');
    const findings = [
      {
        paths: changed,
        code: 'uncommitted_changes',
        label: 'changed',
        hint: `Commit, stash or discard them: ${status}`,
      },
      {
        paths: untracked,
        code: 'untracked_files',
        label: 'untracked',
        hint: `Commit, ignore or delete them: ${status}`,
      },
      {
        paths: repositories,
        code: 'nested_repository',
        label: 'holds a repository',
        hint: 'Move it out, or delete it.',
      },
    ];
    return refuseFor(
      findings
        .filter(({ paths }) => paths.length > 0)
        .map(({ paths, code, label, hint }) => ({ code, detail: `${label}: ${nameSome(paths)}`, hint })),
    );
  },
};
