// Makes the copy of a stored registration one that git can use in this repository, whatever is damaged or missing.
import { rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { dropDanglingEntries, dropDanglingRefs } from '../../git/dangling.js';
import { adoptRefFormat } from '../../git/ref-migration.js';
import { PRIVATE_REFS } from '../../git/rescue.js';
import { toBytes } from '../../system/path-bytes.js';
import { mendIndex, mendRefs } from './mend-git-folder.js';
import type { Backup } from './store.js';

export interface Fitting {
  commonFolder: string;
  /** The checkout that it registers, as it was when it went. */
  worktree: { path: string; head: string | null; branch: string | null };
  hasLostObjects: boolean;
}

/** Returns the stored refs that lead nowhere in this repository, and were left out. */
export async function fitRegistration(
  backup: Backup,
  adminFolder: string,
  { commonFolder, worktree: { path: folder, head: commit, branch }, hasLostObjects }: Fitting,
): Promise<string[]> {
  const lost = backup.lost.map((file) => file.path);
  const links = { commondir: '../..', gitdir: path.join(folder, '.git').replaceAll(path.sep, '/') };
  for (const [name, target] of Object.entries(links)) {
    if (lost.includes(name)) await writeFile(path.join(adminFolder, name), toBytes(`${target}\n`));
  }
  // Its tables are of no use without each other, so it starts again from a plain HEAD.
  if (lost.some((name) => name.startsWith('reftable/'))) {
    for (const name of ['reftable', 'refs']) {
      await rm(path.join(adminFolder, name), { recursive: true, force: true });
    }
    lost.push('HEAD');
  }
  await mendRefs(adminFolder, lost, { commit, branch });
  await adoptRefFormat(adminFolder, commonFolder);
  await mendIndex(adminFolder, lost, { commit, hasLostObjects });
  const dangling = await dropDanglingRefs(adminFolder, PRIVATE_REFS);
  await dropDanglingEntries(adminFolder, ['HEAD']);
  return dangling.map((ref) => path.join(backup.filesFolder, ref));
}
