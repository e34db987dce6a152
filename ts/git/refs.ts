// To list one branch, git reads every loose ref beside it. A pass that acts needs only the default branch, once for
// each of perhaps a thousand worktrees, so single refs are read from their files where those are plain.
import path from 'node:path';
import { exists } from '../system/paths.js';
import { OBJECT_ID } from './head.js';
import { readLine } from './read-line.js';
import { hasReftable } from './ref-storage.js';
import { gitLines, type GitOptions } from './run.js';

export interface BranchRefs {
  /** The commit of every local and remote-tracking branch, by full name. */
  commits: ReadonlyMap<string, string>;
  /** What each symbolic one stands for. */
  targets: ReadonlyMap<string, string>;
}

export async function listBranchRefs(commonFolder: string, options?: GitOptions): Promise<BranchRefs> {
  const list = ['for-each-ref', '--format=%(refname) %(objectname) %(symref)', 'refs/heads', 'refs/remotes'];
  const rows = (await gitLines(commonFolder, list, options)).map((line) => line.split(' '));
  return {
    commits: new Map(rows.map(([name = '', commit = '']) => [name, commit])),
    targets: new Map(rows.flatMap(([name = '', , target]) => (target ? [[name, target] as const] : []))),
  };
}

/** `listAll` answers whatever the files do not. */
export async function readRefCommit(
  commonFolder: string,
  ref: string,
  listAll: () => Promise<BranchRefs>,
): Promise<string | undefined> {
  // In this order, a ref that is being packed is seen at least once.
  const text = await readLoose(commonFolder, ref);
  if (text === null) {
    const packed = `${await readLine(path.join(commonFolder, 'packed-refs'))}\n`;
    const end = packed.indexOf(` ${ref}\n`);
    if (end < 0) return undefined;
    const commit = packed.slice(packed.lastIndexOf('\n', end) + 1, end);
    if (OBJECT_ID.test(commit)) return commit;
  }
  return text !== null && OBJECT_ID.test(text) ? text : (await listAll()).commits.get(ref);
}

/** A symbolic ref is never packed. */
export async function readRefTarget(
  commonFolder: string,
  ref: string,
  listAll: () => Promise<BranchRefs>,
): Promise<string | undefined> {
  const text = await readLoose(commonFolder, ref);
  if (text === null) return undefined;
  return /^ref: (\S+)$/.exec(text)?.[1] ?? (await listAll()).targets.get(ref);
}

/** False only if the files show that there is no ref below this name, such as `refs/notes`. */
export async function mayHaveRefsBelow(commonFolder: string, name: string): Promise<boolean> {
  if ((await readLoose(commonFolder, name)) !== null || (await exists(path.join(commonFolder, name)))) {
    return true;
  }
  return (await readLine(path.join(commonFolder, 'packed-refs')))?.includes(` ${name}/`) ?? false;
}

/** Null if it has no file, and empty if its file cannot say. */
async function readLoose(commonFolder: string, ref: string): Promise<string | null> {
  if (await hasReftable(commonFolder)) return '';
  return readLine(path.join(commonFolder, ref)).catch(() => '');
}
