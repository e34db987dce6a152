// The personal policy's recovery rule, for one attempt whose process is dead.
import { insist, Refusal } from '../engine/actions/attempt.js';
import { putBack, removeIsolationFolder } from '../engine/actions/isolation.js';
import { isWhole } from '../engine/actions/remove-worktree.js';
import { requireTrustedDeleter } from '../engine/deleter-self-test.js';
import { useVerdict } from '../engine/gates/unused.js';
import { exists, identityOf } from '../system/paths.js';
import { type Summary, Tree } from '../system/tree.js';
import { claimsOn, readClaims } from '../tasks/claims.js';
import { type Context, passOptions } from './context.js';
import { claimsVerdict } from './gates/unclaimed.js';
import { holdsNothingNew, wasNotRenamed } from './half-removed.js';
import type { LoggedAttempt } from './log/attempts.js';
import type { IntentRecord, RemovedWorktree } from './log/records.js';

/** Gives the paths that are now gone. The rest are whole, or it throws. */
export async function mend(context: Context, { intent, steps }: LoggedAttempt): Promise<string[]> {
  const removed: string[] = [];
  for (const tree of intent.trees) {
    if (await mendTree(context, intent, tree, steps.includes('deleting'))) removed.push(tree.path);
  }
  await removeIsolationFolder(intent.isolationFolder);
  if (
    intent.worktree &&
    steps.includes('removing') &&
    (await mendWorktree(context, intent, intent.worktree))
  ) {
    removed.push(intent.worktree.path);
  }
  return removed;
}

async function mendTree(
  context: Context,
  intent: IntentRecord,
  tree: IntentRecord['trees'][number],
  hadBegun: boolean,
): Promise<boolean> {
  if (await exists(tree.isolatedPath)) {
    // One that has been installed again meanwhile cannot go back, and is no longer needed.
    const isFinishing = hadBegun || (await exists(tree.path));
    await (isFinishing
      ? finishDeleting(context, intent, tree.isolatedPath, tree.identity, byModification)
      : putBack(tree));
    return isFinishing;
  }
  if (!hadBegun) return false;
  if ((await identityOf(tree.path)) !== tree.identity) return true;

  // It was being deleted in place; or it is gone, and a new folder has been given its inode number.
  const summary = await Tree.with(tree.path, (left) => left.summarize());
  if (summary.fingerprint === tree.fingerprint) return false;
  if ((byModification(summary) ?? 0) <= intent.atMs) {
    await finishDeleting(context, intent, tree.path, tree.identity, byModification);
  }
  return true;
}

async function mendWorktree(
  context: Context,
  intent: IntentRecord,
  worktree: RemovedWorktree,
): Promise<boolean> {
  if (await isWhole(worktree)) return false;
  const hasRegistration = await exists(worktree.gitFolder);
  // A commit, a staged file or a lock since then shows in the admin folder.
  if (hasRegistration) {
    const summary = await Tree.with(worktree.gitFolder, (tree) => tree.summarize());
    refuseIfNewer(intent, worktree.gitFolder, byChange(summary));
  }
  if (await exists(worktree.path)) {
    await insist(() => holdsNothingNew(context, intent, worktree));
    await finishDeleting(context, intent, worktree.path, worktree.identity, byChange);
  } else {
    await insist(() => wasNotRenamed(intent, worktree));
  }
  if (hasRegistration) await finishDeleting(context, intent, worktree.gitFolder, null, byChange);
  return true;
}

async function finishDeleting(
  context: Context,
  intent: IntentRecord,
  folder: string,
  identity: string | null,
  newestMsOf: (summary: Summary) => number | undefined,
): Promise<void> {
  await requireTrustedDeleter();
  await insist(async () => claimsVerdict(claimsOn(await readClaims(), intent.container)));
  await insist(async () => useVerdict(await passOptions(context).checkUse(folder)));
  await Tree.with(folder, async (tree) => {
    const summary = await tree.summarize();
    const isOurs = identity === null || summary.identity === identity;
    refuseIfNewer(intent, folder, isOurs ? newestMsOf(summary) : Infinity);
    await tree.delete('', { onCounts: (counts) => context.progress('deleting', folder, counts) });
  });
}

function refuseIfNewer({ atMs }: IntentRecord, folder: string, newestMs: number | undefined): void {
  if ((newestMs ?? 0) <= atMs) return;
  const detail = `something in ${folder} is newer than the removal`;
  throw new Refusal([{ code: 'newer_than_intent', detail, hint: 'Move out what you want to keep.' }]);
}

// Caches are full of hard links, whose change time moves whenever another of their names goes.
function byModification({ newestFileMs }: Summary): number | undefined {
  return newestFileMs;
}

function byChange({ newestChangeMs }: Summary): number | undefined {
  return newestChangeMs;
}
