// Makes the copy of a stored registration one that git can use in this repository, whatever is damaged or missing.
import { rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { dropDanglingEntries, dropDanglingRefs } from '../../git/dangling.js';
import { adoptRefFormat } from '../../git/ref-migration.js';
import { PRIVATE_REFS } from '../../git/rescue.js';
import { git } from '../../git/run.js';
import { toBytes } from '../../system/path-bytes.js';
import { SLOW } from './history.js';
import type { Backup } from './store.js';

export interface Fitting {
  commonFolder: string;
  /** The checkout that it registers, as it was when it went. */
  worktree: { path: string; head: string | null; branch: string | null };
  hasLostObjects: boolean;
}

/** Returns the stored refs that lead nowhere in this repository, and were left out. */
export async function fitRegistration(
  { lost, filesFolder }: Backup,
  adminFolder: string,
  { commonFolder, worktree: { path: folder, head, branch }, hasLostObjects }: Fitting,
): Promise<string[]> {
  const isLost = (names: RegExp): boolean => lost.some((file) => names.test(file.path));
  const write = (name: string, line: string): Promise<void> =>
    writeFile(path.join(adminFolder, name), toBytes(`${line}\n`));
  const drop = (name: string): Promise<void> =>
    rm(path.join(adminFolder, name), { recursive: true, force: true });

  if (isLost(/^commondir$/)) await write('commondir', '../..');
  if (isLost(/^gitdir$/)) await write('gitdir', path.join(folder, '.git').replaceAll(path.sep, '/'));
  if (isLost(/^reftable\//)) for (const name of ['reftable', 'refs']) await drop(name);
  if (isLost(/^HEAD$|^reftable\//)) {
    await write('HEAD', branch === null ? `${head}` : `ref: refs/heads/${branch}`);
  }
  await adoptRefFormat(adminFolder, commonFolder);

  const mayLackParts = hasLostObjects || isLost(/^sharedindex\./);
  if (isLost(/^index$/) || (mayLackParts && !(await isIndexWhole(adminFolder, head)))) {
    await drop('index');
    await git(adminFolder, ['--git-dir=.', 'read-tree', head ?? '--empty'], SLOW);
  }
  const dangling = await dropDanglingRefs(adminFolder, PRIVATE_REFS);
  await dropDanglingEntries(adminFolder, 'HEAD');
  return dangling.map((ref) => path.join(filesFolder, ref));
}

async function isIndexWhole(adminFolder: string, head: string | null): Promise<boolean> {
  const walk = ['--git-dir=.', 'rev-list', '--single-worktree', '--quiet', '--objects', '--indexed-objects'];
  const { exitCode } = await git(adminFolder, [...walk, ...(head ? [`^${head}^{tree}`] : [])], {
    ...SLOW,
    accept: [128],
  });
  return exitCode === 0;
}
