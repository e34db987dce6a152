// The undo of a checkout for which no repository has the history that it was built on.
import { mkdir } from 'node:fs/promises';
import path from 'node:path';
import { rebuildSubmodulesAlone } from '../../store/checkouts.js';
import { HISTORY_BACKUP, openHistory } from '../../store/history.js';
import { damagedFilesOf } from '../../store/mend.js';
import { type Remains, writeStoredVersions } from '../../store/plain-files.js';
import { REGISTRATION_BACKUP } from '../../store/registration.js';
import { copyFiles } from '../../store/restore.js';
import { publish } from '../../../durable/publish.js';
import { syncTree } from '../../../durable/sync.js';
import type { LoggedAttempt } from '../../../engine/journal/attempts.js';
import type { Undoing } from '../../../engine/kind.js';
import type { UndoResult } from '../../../engine/types.js';
import { toBytes } from '../../../system/path-bytes.js';
import { isWithin } from '../../../system/paths.js';
import { Tree } from '../../../system/tree.js';
import type { WholeIntent } from './intent.js';
import { PLAIN_FILES_MARK, rebuildCheckout } from './undo.js';

/** Everything that existed only there comes back as plain files. The removal stays open to a whole undo. */
export async function undoAsPlainFiles(
  attempt: LoggedAttempt<WholeIntent>,
  undoing: Undoing,
  remains: Omit<Remains, 'taken'>,
): Promise<Partial<UndoResult>> {
  const { id, container } = attempt.intent;
  const [folder, history] = [undoing.locate(container), await openHistory(id)];
  let versions: string[] = [];
  const undone = await rebuildCheckout(attempt, undoing, {
    async build(staging, backup) {
      await mkdir(toBytes(staging));
      const saved = backup.intact.filter((file) => !/^\.git(?:\/|$)/.test(file.path));
      await copyFiles(backup.filesFolder, staging, saved);
      return [
        '.git',
        ...(await rebuildSubmodulesAlone({ path: staging, gitFolder: remains.gitFolder }, backup)),
      ];
    },
    async seal(staging, backup) {
      const taken = await Tree.with(staging, async (tree) =>
        (await tree.listFiles()).map((file) => file.path),
      );
      versions = await writeStoredVersions(staging, { ...remains, history, taken });
      await syncTree(staging);
      await publish(path.join(backup.folder, PLAIN_FILES_MARK), (await Tree.summarize(staging)).fingerprint);
    },
  });
  return {
    ...undone,
    rebuild: undone.rebuild.map((each) => ({ ...each, command: null })),
    restored: [
      ...undone.restored.filter((file) => !isWithin(file, path.join(folder, '.git'))),
      ...versions.map((name) => path.join(folder, name)),
    ],
    lost: [...undone.lost, ...(await damagedFilesOf(id, [HISTORY_BACKUP, REGISTRATION_BACKUP]))],
  };
}
