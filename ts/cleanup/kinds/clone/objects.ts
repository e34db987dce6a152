// A clone's objects are split in two. The history that it shares with its home is stored as a worktree's would be: all
// but what the default branch holds. Every other object, reachable or not, is stored in one more pack.
import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { asLines, borrowing, SLOW, storedObjectFolders, storeHistory } from '../../store/history.js';
import { copyFolder } from '../../store/restore.js';
import { backupFolder } from '../../store/store.js';
import { publish } from '../../../durable/publish.js';
import { syncTree } from '../../../durable/sync.js';
import { evidence } from '../../../engine/pass.js';
import type { WorkingTree } from '../../../git/listing.js';
import { git, gitLines } from '../../../git/run.js';
import type { Repository } from '../../../git/worktrees.js';
import { stateFolder } from '../../../system/folders.js';
import { unlessMissing } from '../../../system/errors.js';
import { exists } from '../../../system/paths.js';
import type { CloneItem } from '../../discovery/clones.js';

export const OBJECTS_BACKUP = 'objects';

export interface Split {
  home: Repository;
  /** The commits that reach all that the home keeps. */
  shared: string[];
  own: string[];
  ownBytes: number;
}

/** Null if its object folder must be stored as it is. */
export const splitOf = evidence(
  'clone-objects',
  async (pass, { home, checkout }: CloneItem): Promise<Split | null> => {
    const { gitFolder } = checkout;
    if (!home || !(await isComplete(gitFolder)) || !(await isComplete(home.commonFolder))) return null;
    const ask = (folder: string, args: string[], input: string[] = [], env = {}): Promise<string[]> =>
      gitLines(folder, ['--git-dir=.', ...args], { ...SLOW, ...pass.abortable, env, input: asLines(input) });
    const homeTips = await ask(home.commonFolder, [
      'rev-list',
      '--no-walk',
      '--branches',
      '--tags',
      '--remotes',
    ]);
    const tips = await ask(gitFolder, ['rev-list', '--no-walk', '--all']);
    const walked = await ask(
      gitFolder,
      ['rev-list', '--boundary', '--stdin'],
      [...tips, ...homeTips.map((tip) => `^${tip}`)],
      borrowing([path.join(home.commonFolder, 'objects')]),
    );
    const beyond = new Set(walked);
    const common = [
      ...new Set([
        ...tips.filter((tip) => !beyond.has(tip)),
        ...walked.flatMap((line) => /^-(.+)/.exec(line)?.[1] ?? []),
      ]),
    ];
    if (common.length === 0) return null;
    const history = await ask(gitFolder, ['rev-list', '--parents', '--stdin'], common);
    const parents = new Set(history.flatMap((line) => line.split(' ').slice(1)));
    const shared = common.filter((commit) => !parents.has(commit));

    // Asked of the home, so this also shows that it has every one of them.
    const kept = new Set(
      await ask(home.commonFolder, ['rev-list', '--objects', '--no-object-names', '--stdin'], shared),
    );
    const all = await ask(gitFolder, [
      'cat-file',
      '--batch-all-objects',
      '--unordered',
      '--batch-check=%(objectname) %(objectsize:disk)',
    ]);
    const own = all.map((line) => line.split(' ')).filter(([object = '']) => !kept.has(object));
    return {
      home,
      shared,
      own: own.map(([object = '']) => object),
      ownBytes: own.reduce((sum, [, size]) => sum + Number(size), 0),
    };
  },
);

export async function storeObjects(
  id: string,
  gitFolder: string,
  { home, shared, own }: Split,
): Promise<void> {
  await storeHistory(id, home, { head: null, commits: shared, others: [] });
  const pack = ownPack(id);
  const { stdout } = await git(gitFolder, ['--git-dir=.', 'pack-objects', '--quiet', '--stdout'], {
    ...SLOW,
    input: asLines(own),
  });
  await publish(pack, stdout);
  await git(gitFolder, ['--git-dir=.', 'index-pack', pack], SLOW);
  await syncTree(storedObjects(id));
}

export async function restoreObjects(
  id: string,
  { gitFolder }: WorkingTree,
  home: Repository,
  shared: string[],
): Promise<void> {
  await copyFolder(storedObjects(id), path.join(gitFolder, 'objects'));
  const args = [
    '--git-dir=.',
    'pack-objects',
    '--quiet',
    '--revs',
    '--delta-base-offset',
    'objects/pack/pack',
  ];
  await git(gitFolder, args, { ...SLOW, env: await borrowingFrom(id, home), input: asLines(shared) });
}

/** Indexes the stored pack again if need be, and returns it if it is damaged itself. Git keeps its hashes in it. */
export async function mendObjects(id: string, isSha256: boolean): Promise<string[]> {
  if (!(await exists(storedObjects(id)))) return [];
  for (const flags of [['--verify'], []]) {
    const args = ['index-pack', `--object-format=${isSha256 ? 'sha256' : 'sha1'}`, ...flags, ownPack(id)];
    if ((await git(storedObjects(id), args, { ...SLOW, accept: [128] })).exitCode === 0) return [];
  }
  return [ownPack(id)];
}

/** Whether the repository and the store have these commits, and all that they reach. */
export async function hasHistory(id: string, home: Repository, commits: string[]): Promise<boolean> {
  const [{ commonFolder }, env] = [home, await borrowingFrom(id, home)];
  const args = ['--git-dir=.', 'rev-list', '--quiet', '--objects', '--stdin'];
  const { exitCode } = await git(commonFolder, args, {
    ...SLOW,
    env,
    input: asLines(commits),
    accept: [128],
  });
  return exitCode === 0 && (await isComplete(commonFolder));
}

/** The variables with which git finds the objects of a stored clone. */
export async function storedObjectVariables(id: string, home: Repository): Promise<NodeJS.ProcessEnv> {
  return { GIT_OBJECT_DIRECTORY: storedObjects(id), ...(await borrowingFrom(id, home)) };
}

export function storedObjects(id: string): string {
  return backupFolder(stateFolder(), id, OBJECTS_BACKUP);
}

function ownPack(id: string): string {
  return path.join(storedObjects(id), 'pack', 'pack-own.pack');
}

async function borrowingFrom(id: string, { commonFolder }: Repository): Promise<NodeJS.ProcessEnv> {
  return borrowing([path.join(commonFolder, 'objects'), ...(await storedObjectFolders(id))]);
}

/** It is neither shallow nor partial, and borrows nothing. */
async function isComplete(gitFolder: string): Promise<boolean> {
  for (const sign of ['shallow', 'objects/info/alternates']) {
    if (await exists(path.join(gitFolder, sign))) return false;
  }
  const packs = (await unlessMissing(readdir(path.join(gitFolder, 'objects', 'pack')))) ?? [];
  return !packs.some((name) => name.endsWith('.promisor'));
}
