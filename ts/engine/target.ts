import type { Registration, Repository } from '../git/worktrees.js';
import { isWithin } from '../system/paths.js';
import { relativeTo } from '../system/tree.js';

export interface Checkout {
  repository: Repository;
  path: string;
  /** A linked worktree's admin folder, or the common folder for the primary. */
  gitFolder: string;
  isPrimary: boolean;
  /** Relative paths that are not this checkout's to account for: other worktrees, and the primary's `.git`. */
  foreignFolders: readonly string[];
}

interface Place {
  /** A real path, as is `root`. */
  path: string;
  /** The folder that a pass walks: `path`, or one around it that several targets share. */
  root: string;
}

export interface WorktreeTarget extends Place {
  kind: 'worktree';
  checkout: Checkout;
}

/** Any folder that is deleted whole. A cache has a checkout; a scratch folder needs none. */
export interface TreeTarget extends Place {
  kind: 'tree';
  checkout: Checkout | null;
}

export type CacheTarget = TreeTarget & { checkout: Checkout };
export type Target = WorktreeTarget | TreeTarget;
export type CheckoutTarget = WorktreeTarget | CacheTarget;

/** `own` is null for the primary checkout. `all` is every registration of the repository. */
export function toCheckout(
  repository: Repository,
  own: Registration | null,
  all: readonly Registration[],
): Checkout {
  const root = own?.path ?? repository.path;
  const nested = all.filter(
    ({ path, state }) => state === 'present' && path !== root && isWithin(path, root),
  );
  return {
    repository,
    path: root,
    gitFolder: own?.adminFolder ?? repository.commonFolder,
    isPrimary: own === null,
    foreignFolders: [...(own ? [] : ['.git']), ...nested.map(({ path }) => relativeTo(root, path))],
  };
}

export function worktreeTarget(checkout: Checkout): WorktreeTarget {
  return { kind: 'worktree', path: checkout.path, root: checkout.path, checkout };
}

/** Where the target stands in the walk of its root. */
export function placeInRoot({ root, path }: Place): string {
  return relativeTo(root, path);
}
