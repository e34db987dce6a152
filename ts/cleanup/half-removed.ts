// Times cannot show all that happens to a worktree after a crash: a folder that is moved keeps its files' times.
import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { matcherFor } from '../engine/patterns.js';
import { allow, nameSome, refuse, type Verdict } from '../engine/verdict.js';
import { classifyConversions } from '../git/conversions.js';
import { readListing } from '../git/listing.js';
import { readGitLink } from '../git/worktrees.js';
import { unlessMissing } from '../system/errors.js';
import { identityOf } from '../system/paths.js';
import { suggestedCommand } from '../system/text.js';
import { Tree } from '../system/tree.js';
import type { Context } from './context.js';
import type { IntentRecord, RemovedWorktree } from './log/records.js';
import { readManifest } from './saved/manifest.js';
import { findParcel, WORKTREE_PARCEL } from './saved/parcels.js';

/** Passes if each file that is left is committed, saved or disposable. */
export async function holdsNothingNew(
  { settings }: Context,
  { id, repository }: IntentRecord,
  worktree: RemovedWorktree,
): Promise<Verdict> {
  const parcel = await findParcel(id, WORKTREE_PARCEL);
  const savedSizes = new Map(
    (parcel ? (await readManifest(parcel)).files : []).map((file) => [file.path, file.size]),
  );
  const listing = await readListing(worktree);
  const found = await Tree.with(worktree.path, (tree) => tree.compareTracked(listing.raw, []));
  const { edited, stripped } = await classifyConversions(
    { ...worktree, repository },
    listing,
    found.differing,
  );
  const isDisposable = matcherFor(settings.disposable);
  const unsaved = [...found.notTracked, ...stripped]
    .filter(
      (file) =>
        file.kind !== 'special' && !isDisposable(file.path) && savedSizes.get(file.path) !== file.size,
    )
    .map((file) => file.path);
  if (edited.length + unsaved.length === 0) return allow();
  return refuse(
    'newer_than_intent',
    `neither committed nor saved: ${nameSome([...edited, ...unsaved])}`,
    'Move out what you want to keep.',
  );
}

/** For a worktree whose folder is missing: git may have deleted it, or someone may have renamed it. */
export async function wasNotRenamed(
  { repository }: IntentRecord,
  worktree: RemovedWorktree,
): Promise<Verdict> {
  const parent = path.dirname(worktree.path);
  for (const name of (await unlessMissing(readdir(parent))) ?? []) {
    const folder = path.join(parent, name);
    if (
      (await identityOf(folder)) !== worktree.identity ||
      (await readGitLink(folder)) !== worktree.gitFolder
    ) {
      continue;
    }
    const repair = suggestedCommand('git', '-C', repository.path, 'worktree', 'repair', folder);
    return refuse('moved', `it has been moved to ${folder}`, `Reconnect it: ${repair}`);
  }
  return allow();
}
