import path from 'node:path';
import { headOf } from '../../engine/evidence/git-state.js';
import type { Gate } from '../../engine/gate.js';
import type { WorktreeTarget } from '../../engine/target.js';
import { allow, doNotKnow, refuse } from '../../engine/verdict.js';
import { errorMessage } from '../../system/errors.js';
import { exists } from '../../system/paths.js';
import type { Context } from '../context.js';
import { branchesOf } from '../evidence.js';
import { PROOFS, shortId } from '../proofs.js';

export function preserved(context: Context): Gate<WorktreeTarget> {
  return {
    id: 'preserved',
    async check({ checkout }, pass) {
      const { commit, branch } = await headOf(pass, checkout);
      if (commit === null) {
        return refuse(
          'no_commit',
          'its branch has no commit yet',
          'Remove it yourself, with `git worktree remove`.',
        );
      }
      const branches = await branchesOf(context, pass, checkout);

      const doubts: string[] = [];
      for (const prove of PROOFS) {
        try {
          const proof = await prove({ context, pass, checkout, branches, commit, branch });
          if (proof) return allow({ ...proof, hint: null });
        } catch (error) {
          context.signal?.throwIfAborted();
          doubts.push(errorMessage(error));
        }
      }

      const home = branches.defaultBranch ?? 'a default branch (none was found)';
      const detail = `${branch ?? shortId(commit)} is not merged into ${home}`;
      if (await exists(path.join(checkout.repository.commonFolder, 'shallow'))) {
        return doNotKnow(
          'not_merged',
          `${detail}, as far as this shallow clone shows`,
          'Merge or push it, or run: git fetch --unshallow',
        );
      }
      const hint = `Merge it, or push it ${branch === null ? 'from a branch of its own' : 'to its own branch'}; if that is done, run: git fetch`;
      return doubts.length > 0
        ? doNotKnow('not_merged', `${detail}, and ${doubts.join('; ')}`, hint)
        : refuse('not_merged', `${detail}, nor pushed to a branch of its own`, hint);
    },
  };
}
