import { randomBytes } from 'node:crypto';
import path from 'node:path';
import type { Summary } from '../../system/tree.js';
import { summaryOf } from '../evidence/tree.js';
import type { Pass } from '../pass.js';
import type { Doomed, Intent } from '../policy.js';
import type { TreeTarget } from '../target.js';

export async function describeIntent(
  pass: Pass,
  isolationPrefix: string,
  container: string,
  targets: readonly TreeTarget[],
): Promise<Intent> {
  const id = randomBytes(6).toString('hex');
  const isolationFolder = path.join(container, isolationPrefix + id);
  const trees = await Promise.all(
    targets.map(async (target, index) => ({
      ...doomed(target.path, await summaryOf(pass, target)),
      isolatedPath: path.join(isolationFolder, `${index}-${path.basename(target.path)}`),
    })),
  );
  return { id, atMs: Date.now(), container, isolationFolder, trees, worktree: null };
}

export function doomed(folder: string, { identity, fingerprint, bytes }: Summary): Doomed {
  return { path: folder, identity, fingerprint, bytes };
}
