import { classifyConversions } from '../../git/conversions.js';
import { stagedPaths } from '../../git/listing.js';
import type { FileEntry } from '../../system/tree.js';
import { judge } from '../gate.js';
import { cacheUntracked } from '../gates/cache-untracked.js';
import { noNestedWork } from '../gates/no-nested-work.js';
import { evidence } from '../pass.js';
import { type Checkout, worktreeTarget } from '../target.js';
import { type Cache, cachesIn } from './caches.js';
import { headOf, listingOf } from './git-state.js';
import { treeOf } from './tree.js';

/** Every entry of a worktree that is not tracked and unchanged, and not in an expendable cache. */
export interface Contents {
  /** Edited, staged, deleted or given another mode. */
  changed: string[];
  untracked: string[];
  repositories: string[];
  /** Not tracked, and not shown by git. Sockets and FIFOs hold nothing, and are left out. */
  ignored: FileEntry[];
  /** Tracked and unchanged to git, with bytes that a checkout would not bring back. */
  stripped: FileEntry[];
}

/** The caches that hold nothing of git's or the user's. The files of any other count like all files. */
export const expendableCachesIn = evidence(
  'expendable-caches',
  async (pass, checkout: Checkout): Promise<Cache[]> => {
    const expendable: Cache[] = [];
    for (const cache of await cachesIn(pass, checkout)) {
      if ((await judge([[cacheUntracked], [noNestedWork]], cache.target, pass)).cleared) {
        expendable.push(cache);
      }
    }
    return expendable;
  },
);

export const contentsOf = evidence('contents', async (pass, checkout: Checkout): Promise<Contents> => {
  const [tree, listing, staged] = await Promise.all([
    treeOf(pass, worktreeTarget(checkout)),
    listingOf(pass, checkout),
    headOf(pass, checkout).then(({ commit }) => (commit ? stagedPaths(checkout, pass.abortable) : null)),
  ]);
  const caches = (await expendableCachesIn(pass, checkout)).map(({ relativePath }) => relativePath);
  const found = await tree.compareTracked(listing.raw, caches, pass.abortable);
  const { edited, stripped } = await classifyConversions(checkout, listing, found.differing, pass.abortable);
  const untracked = new Set(listing.untracked);
  return {
    changed: [
      ...new Set([...edited, ...(staged ?? listing.tracked.keys()), ...found.missing, ...found.modeChanged]),
    ].toSorted(),
    untracked: listing.untracked,
    // A bare repository that is tracked is a fixture, whose files count like any others.
    repositories: (await tree.findRepositories('', caches)).filter(
      (folder) => !listing.tracked.has(`${folder}/HEAD`),
    ),
    ignored: found.notTracked.filter(({ path, kind }) => kind !== 'special' && !untracked.has(path)),
    stripped,
  };
});
