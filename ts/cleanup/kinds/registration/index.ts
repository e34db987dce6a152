// A worktree that git has registered, but whose folder is gone. Its registration is all there is to store.
import { mkdir } from 'node:fs/promises';
import path from 'node:path';
import * as v from 'valibot';
import { restoreHistory } from '../../store/history.js';
import {
  dropAside,
  forgetGitState,
  REGISTRATION_BACKUP,
  restoreRegistration,
  storeHeldObjects,
  storeSetAside,
  takeRegistration,
} from '../../store/registration.js';
import { openBackup } from '../../store/store.js';
import { syncEntries, syncTree } from '../../../durable/sync.js';
import { files } from '../../../durable/file-layer.js';
import { mustPass } from '../../../engine/attempt.js';
import { INTENT_ENTRIES, RepositoryRecord } from '../../../engine/journal/records.js';
import type { Item } from '../../../engine/kind.js';
import type { Pass } from '../../../engine/pass.js';
import { claimsOf, lastUndoMs, latestOf } from '../../facts/activity.js';
import { orUndefined } from '../../facts/describe.js';
import { fitRegistration } from '../../store/fit-registration.js';
import { branchObstacle, leaveBranch } from '../../../git/branch-return.js';
import { makeMissingBranch } from '../../../git/changes.js';
import { lastHeadMoveMs, readHead } from '../../../git/head.js';
import { asideFolder, freeAdminFolder } from '../../../git/registration.js';
import { listRegistrations, type Registration, type Repository } from '../../../git/worktrees.js';
import { CoppiceError } from '../../../system/errors.js';
import { exists } from '../../../system/paths.js';
import { Tree } from '../../../system/tree.js';
import type { PersonalKind } from '../../removal/kind.js';

export interface RegistrationItem extends Item, Registration {
  repository: Repository;
}

const RegistrationIntent = v.object({
  ...INTENT_ENTRIES,
  repository: RepositoryRecord,
  adminName: v.pipe(v.string(), v.regex(/^(?!\.\.?$)[^/\\]+$/)),
  commit: v.nullable(v.string()),
  branch: v.nullable(v.string()),
});

export const registration: PersonalKind<RegistrationItem, v.InferOutput<typeof RegistrationIntent>> = {
  name: 'registration',
  includeWords: ['registrations'],
  find: ({ repositories, orphans }) =>
    repositories.map(({ repository, registrations }) => ({
      place: repository.commonFolder,
      find: () =>
        registrations
          .filter(({ state }) => state !== 'present')
          // A swept folder goes first, as an orphan, and leaves its registration to the next run.
          .filter((each) => !orphans.some((orphan) => orphan.isSwept && orphan.path === each.path))
          .map((each) => ({ ...each, kind: 'registration', repository })),
    })),
  describe: async (item, pass) => ({
    repository: item.repository.path,
    branch: (await orUndefined(readHead(item.adminFolder, pass.abortable)))?.branch,
    idleSinceMs: await orUndefined(lastUsedMs(pass, item)),
  }),
  stateOf: async ({ adminFolder }) =>
    (await exists(adminFolder))
      ? (await Tree.with(adminFolder, (tree) => tree.summarize())).fingerprint
      : null,
  lockOf: ({ repository }) => repository.commonFolder,
  async prepare([{ path: container, adminFolder, repository }], pass, stamp) {
    const head = await readHead(adminFolder, pass.abortable);
    return {
      intent: { ...stamp, container, repository, adminName: path.basename(adminFolder), ...head },
      async run(steps) {
        await mustPass(() => storeHeldObjects(stamp.id, repository, adminFolder));
        await steps.confirm();
        await takeRegistration(stamp.id, repository, adminFolder);
        steps.removed.push(container);
      },
    };
  },

  intent: RegistrationIntent,
  parts: ({ container, commit, branch }) => [
    { kind: 'registration', path: container, name: path.basename(container), commit, branch },
  ],
  async recover({ intent: { id, repository, container } }) {
    const wasSetAside = await exists(asideFolder(repository.commonFolder, id));
    await storeSetAside(id, repository);
    return wasSetAside || (await openBackup(id, REGISTRATION_BACKUP)) ? [container] : [];
  },
  async undo({ intent, steps }, { repository: moved, record }) {
    const { id, container, adminName, commit, branch } = intent;
    const repository = moved ?? intent.repository;
    const { commonFolder } = repository;
    const backup = await openBackup(id, REGISTRATION_BACKUP, { verify: true });
    const isThere = (await listRegistrations(repository)).some((each) => each.path === container);
    if (!backup || (isThere && steps.includes('undone'))) {
      throw new CoppiceError(
        'nothing_to_undo',
        `The registration of ${container} is back already, or no longer stored.`,
      );
    }
    if (isThere && !steps.includes('undoing')) {
      throw new CoppiceError('in_the_way', `${container} is registered again.`, {
        hint: 'Move that worktree with `git worktree move`, and undo again.',
      });
    }
    await record('undoing');
    const lost = await restoreHistory(id, repository);
    // Its HEAD holds its commits only through that branch.
    if (branch !== null && commit !== null) await makeMissingBranch(commonFolder, branch, commit);
    const detachedBecause = await branchObstacle(repository, container, { commit, branch });
    if (!isThere) {
      const [staged, adminFolder] = [
        asideFolder(commonFolder, `undo-${id}`),
        await freeAdminFolder(commonFolder, adminName),
      ];
      await dropAside(commonFolder, `undo-${id}`);
      const worktree = { path: container, head: commit, branch };
      const fitting = { commonFolder, worktree, hasLostObjects: lost.length > 0 };
      lost.push(...(await restoreRegistration(backup, staged)));
      lost.push(...(await fitRegistration(backup, staged, fitting)));
      if (detachedBecause !== null) await leaveBranch(staged, { commit, branch }, id);
      await syncTree(staged);
      await mkdir(path.dirname(adminFolder), { recursive: true });
      await files.rename(staged, adminFolder);
    }
    await syncEntries(commonFolder, ['worktrees']);
    await dropAside(commonFolder, `undo-${id}`);
    await record('undone');
    return { commit, branch: detachedBecause === null ? branch : null, detachedBecause, lost };
  },
  discard: ({ id, repository }) => forgetGitState(id, repository),
};

/** With no reflog, the files of the admin folder date it. */
export async function lastUsedMs(pass: Pass, item: RegistrationItem): Promise<number | null> {
  const { adminFolder } = item;
  const movedMs =
    (await lastHeadMoveMs(adminFolder, pass.abortable)) ??
    (await Tree.with(adminFolder, (tree) => tree.summarize())).newestFileMs;
  return latestOf(movedMs, (await claimsOf(pass, item)).lastEndedAtMs, await lastUndoMs(pass, item));
}
