import path from 'node:path';
import { treeOf } from '../engine/evidence/tree.js';
import type { Pass } from '../engine/pass.js';
import { type Checkout, worktreeTarget } from '../engine/target.js';
import { type Reason, reasonFromError } from '../engine/verdict.js';
import type { Context } from './context.js';
import { branchesOf } from './evidence.js';
import { findPointers, hooksPointers, type Pointer } from './pointers.js';

/** For each scanned checkout, the things elsewhere that point into it. */
export class PointerIndex {
  readonly #checkouts: ReadonlyMap<string, Checkout>;
  readonly #into = new Map<Checkout, Pointer[]>();
  readonly #failures = new Map<string, Reason>();

  constructor(checkouts: readonly Checkout[]) {
    this.#checkouts = new Map(checkouts.map((checkout) => [checkout.path, checkout]));
  }

  async addFrom(context: Context, pass: Pass, checkout: Checkout): Promise<void> {
    try {
      const pointers = [
        ...(await findPointers(checkout, await treeOf(pass, worktreeTarget(checkout)))),
        ...(await hooksPointers(checkout, (await branchesOf(context, pass, checkout)).config)),
      ];
      for (const pointer of pointers) {
        const target = this.#innermostAround(pointer.target);
        if (target) this.into(target).push(pointer);
      }
    } catch (error) {
      context.signal?.throwIfAborted();
      this.#failures.set(checkout.repository.path, reasonFromError(error));
    }
  }

  into(checkout: Checkout): Pointer[] {
    const pointers = this.#into.get(checkout) ?? [];
    this.#into.set(checkout, pointers);
    return pointers;
  }

  /** A checkout of the same repository that could not be read may point anywhere. */
  failureBeside({ repository }: Checkout): Reason | undefined {
    return this.#failures.get(repository.path);
  }

  #innermostAround(target: string): Checkout | undefined {
    let folder = target;
    while (!this.#checkouts.has(folder) && folder !== path.dirname(folder)) folder = path.dirname(folder);
    return this.#checkouts.get(folder);
  }
}
