import path from 'node:path';
import pMap from 'p-map';
import { readHead } from './head.js';
import { readLine } from './read-line.js';
import { listRegistrations, type Repository } from './worktrees.js';

const READS_AT_ONCE = 16;
// Each names the branch that its operation will return to. `update-refs` lists more that a rebase will move.
const OPERATION_FILES = [
  'rebase-merge/head-name',
  'rebase-merge/update-refs',
  'rebase-apply/head-name',
  'BISECT_START',
];

export interface BranchUser {
  /** The checkout, which may be missing. */
  path: string;
  /** A paused rebase or bisect will return to the branch. */
  isPaused: boolean;
}

/** By short name, the branches that a checkout is on or will return to. */
export async function busyBranches(repository: Repository): Promise<Map<string, BranchUser[]>> {
  const primary = { path: repository.path, adminFolder: repository.commonFolder };
  const checkouts = [...(repository.hasCheckout ? [primary] : []), ...(await listRegistrations(repository))];
  const busy = new Map<string, BranchUser[]>();
  const add = (branch: string, user: BranchUser): unknown =>
    busy.set(branch, [...(busy.get(branch) ?? []), user]);
  const read = async ({ path: folder, adminFolder }: typeof primary): Promise<void> => {
    const { branch } = await readHead(adminFolder);
    if (branch !== null) add(branch, { path: folder, isPaused: false });
    for (const paused of await pausedBranches(adminFolder)) add(paused, { path: folder, isPaused: true });
  };
  await pMap(checkouts, read, { concurrency: READS_AT_ONCE });
  return busy;
}

/** The branches that a paused rebase or bisect in this git folder will return to. */
export async function pausedBranches(gitFolder: string): Promise<string[]> {
  const texts = await Promise.all(OPERATION_FILES.map((name) => readLine(path.join(gitFolder, name))));
  return texts.flatMap((text) => text?.split('\n') ?? []).map((line) => line.replace(/^refs\/heads\//, ''));
}

/** The branches that a paused rebase in this git folder will move, each with the commit at which it stood. */
export async function rebasedBranches(gitFolder: string): Promise<{ branch: string; commit: string }[]> {
  const read = async (name: string): Promise<string> => (await readLine(path.join(gitFolder, name))) ?? '';
  const names = ['rebase-merge', 'rebase-apply'].flatMap((each) => [
    `${each}/head-name`,
    `${each}/orig-head`,
  ]);
  const lines = await Promise.all([...names, 'rebase-merge/update-refs'].map(read));
  return [...lines.join('\n').matchAll(/^refs\/heads\/(.+)\n([\da-f]+)$/gm)].flatMap(
    ([, branch = '', commit = '']) => (/^0+$/.test(commit) ? [] : { branch, commit }),
  );
}
