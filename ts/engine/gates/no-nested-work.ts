import path from 'node:path';
import { findOwnWork } from '../../git/own-work.js';
import { treeOf } from '../evidence/tree.js';
import type { Gate } from '../gate.js';
import { placeInRoot } from '../target.js';
import { allow, refuse } from '../verdict.js';

/** Installers clone repositories into caches, and people then work in them. */
export const noNestedWork: Gate = {
  id: 'no-nested-work',
  check: (target, pass) =>
    pass.once('nested-work', target.path, async () => {
      const tree = await treeOf(pass, target);
      for (const relativePath of await tree.findRepositories(placeInRoot(target))) {
        const repository = path.join(target.root, relativePath);
        const work = await findOwnWork(repository, pass.abortable);
        if (work) {
          return refuse(
            'nested_repository',
            `${repository} has ${work}`,
            'Push that work, or move the repository out.',
          );
        }
      }
      return allow();
    }),
};
