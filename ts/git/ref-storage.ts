import path from 'node:path';
import { CoppiceError } from '../system/errors.js';
import { exists } from '../system/paths.js';
import { readLine } from './read-line.js';

// Git reads its extensions from this one file, and from no file that it includes.
const ELSEWHERE = /^[ \t]*refstorage[ \t]*=[ \t]*"?(\w+:\/\/[^"\r\n]*)/im;

/** Whether a common folder or an admin folder keeps its refs in a reftable, and not in files. */
export function hasReftable(gitFolder: string): Promise<boolean> {
  return exists(path.join(gitFolder, 'reftable'));
}

/**
 * With a URI for `extensions.refStorage`, each worktree's HEAD and reflog lie outside its git folder, and what we
 * store of that folder would not bring them back. `gitFolder` is a common folder or an admin folder.
 */
export async function requireRefsInPlace(gitFolder: string): Promise<void> {
  const commonFolder = path.resolve(gitFolder, (await readLine(path.join(gitFolder, 'commondir'))) ?? '');
  const place = ELSEWHERE.exec((await readLine(path.join(commonFolder, 'config'))) ?? '')?.[1];
  if (place === undefined) return;
  throw new CoppiceError(
    'refs_elsewhere',
    `its repository keeps its refs in ${place}, which undo cannot restore`,
    {
      hint: 'Remove it with git. Caches still go.',
    },
  );
}
