import type { Gate } from '../../engine/gate.js';
import type { Candidate } from '../target.js';
import { cacheGitignoredAndUntracked } from './cache-gitignored-and-untracked.js';
import { cacheImmediateParentManifest } from './cache-immediate-parent-manifest.js';
import { canonicalShape } from './canonical-shape.js';
import { clean } from './clean.js';
import { currentUseScan } from './current-use-scan.js';
import { durablePreservationAndPr } from './durable-preservation-and-pr.js';
import { filesystemOwnership } from './filesystem-ownership.js';
import { nonPrimary } from './non-primary.js';
import { notSymlink } from './not-symlink.js';
import { ownership } from './ownership.js';
import { protectedTask } from './protected-task.js';
import { recursiveBoundary } from './recursive-boundary.js';
import { registration } from './registration.js';
import { retentionAge } from './retention-age.js';
import { sameFilesystem } from './same-filesystem.js';
import { workspaceScope } from './workspace-scope.js';

/** Gates 1 to 10, which look no further than the candidate and its task. */
export function cheapGates({ kind }: Candidate): Gate<Candidate>[] {
  return [
    workspaceScope,
    canonicalShape,
    nonPrimary,
    ownership,
    filesystemOwnership,
    protectedTask,
    retentionAge,
    notSymlink,
    sameFilesystem,
    ...(kind === 'tree' ? [cacheImmediateParentManifest as Gate<Candidate>] : []),
  ];
}

/** Gates 11 to 16. */
export function costlyGates({ kind }: Candidate): Gate<Candidate>[] {
  const contents = (kind === 'tree' ? cacheGitignoredAndUntracked : clean) as Gate<Candidate>;
  return [registration, contents, durablePreservationAndPr, currentUseScan, recursiveBoundary];
}
