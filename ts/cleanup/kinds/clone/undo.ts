// Brings a clone back, from its stored `.git` and the objects that its home has kept.
import { mkdir } from 'node:fs/promises';
import path from 'node:path';
import * as v from 'valibot';
import { checkOutAll } from '../../store/checkouts.js';
import { mendAllRefs, mendIndex, writeNamelessFiles } from '../../store/mend-git-folder.js';
import { openBackup } from '../../store/store.js';
import type { LoggedAttempt } from '../../../engine/journal/attempts.js';
import type { Undoing } from '../../../engine/kind.js';
import type { UndoResult } from '../../../engine/types.js';
import { OBJECT_ID, readHead } from '../../../git/head.js';
import { toBytes } from '../../../system/path-bytes.js';
import { WholeIntent } from '../../removal/checkout/intent.js';
import { WORKTREE_BACKUP } from '../../removal/checkout/save.js';
import { undoStandalone } from '../../removal/checkout/standalone.js';
import { undoAsPlainFiles } from '../../removal/checkout/undo-plain.js';
import { mendObjects, restoreObjects, storedObjects } from './objects.js';

const SHA256_OBJECT = /^\.git\/objects\/.*[\da-f]{62}/;

/** Its `repository` is its home, if that keeps any of its objects, and `shared` reaches those. */
export const CloneIntent = v.object({
  ...WholeIntent.entries,
  shared: v.array(v.pipe(v.string(), v.regex(OBJECT_ID))),
});

export type CloneIntent = v.InferOutput<typeof CloneIntent>;

export async function undoClone(
  attempt: LoggedAttempt<CloneIntent>,
  undoing: Undoing,
): Promise<Partial<UndoResult>> {
  const { id, shared, container } = attempt.intent;
  const undone = await undoStandalone(attempt, undoing, async (staged, backup) => {
    const { gitFolder } = staged;
    // Git knows a repository by folders that may be empty.
    const folders = backup.manifest.folders.filter((each) => each.path.startsWith('.git/'));
    for (const each of folders) await mkdir(toBytes(path.join(staged.path, each.path)), { recursive: true });
    const lost = backup.lost.flatMap((file) => /^\.git\/(.+)/s.exec(file.path)?.[1] ?? []);
    await mendAllRefs(gitFolder, lost);
    const damaged = await mendObjects(id, shared[0]?.length === 64);
    if (undoing.repository) await restoreObjects(id, staged, undoing.repository, shared);
    if (lost.length > 0 && damaged.length === 0) {
      await mendIndex(gitFolder, lost, { ...(await readHead(gitFolder)), hasLostObjects: false });
      await writeNamelessFiles(staged, lost, [
        undoing.repository ? storedObjects(id) : path.join(gitFolder, 'objects'),
      ]);
    }
    // Files that only a damaged pack held cannot be written, which must not cost the saved ones.
    const different = await checkOutAll(staged, backup).catch((error: unknown) =>
      damaged.length > 0 ? [] : Promise.reject(error),
    );
    return [...damaged, ...different];
  });
  return { ...undone, ...(await readHead(path.join(undoing.locate(container), '.git'))) };
}

export async function undoCloneAsPlainFiles(
  attempt: LoggedAttempt<CloneIntent>,
  undoing: Undoing,
): Promise<Partial<UndoResult>> {
  const { id, shared } = attempt.intent;
  const backup = await openBackup(id, WORKTREE_BACKUP, { verify: true });
  const gitFolder = path.join(backup?.filesFolder ?? '', '.git');
  const isSha256 =
    shared[0]?.length === 64 || backup?.intact.some((file) => SHA256_OBJECT.test(file.path)) === true;
  const damaged = await mendObjects(id, isSha256);
  const isSound = damaged.length === 0 && !backup?.lost.some((file) => file.path.startsWith('.git/objects/'));
  // A clone with no home was stored with its object folder.
  const objectFolders = isSound
    ? [shared.length > 0 ? storedObjects(id) : path.join(gitFolder, 'objects')]
    : [];
  const undone = await undoAsPlainFiles(attempt, undoing, { gitFolder, head: null, isSha256, objectFolders });
  return { ...undone, lost: [...(undone.lost ?? []), ...damaged] };
}
