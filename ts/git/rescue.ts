// Removing a registration drops its HEAD, its reflogs and its private refs. One ref keeps what they held.
import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { unlessMissing } from '../system/errors.js';
import { readHead, rootRefsInReftable } from './head.js';
import { readLine } from './read-line.js';
import { git, gitLines, gitText, type GitOptions } from './run.js';
import type { Repository } from './worktrees.js';

const PRIVATE_REFS = ['refs/worktree', 'refs/bisect', 'refs/rewritten'];
// These name another repository's commits, or a scratch tree.
const NOT_WORK = new Set(['FETCH_HEAD', 'AUTO_MERGE']);
const ANY_OBJECT_ID = /\b(?:[\da-f]{40}|[\da-f]{64})\b/g;

const SYNCED = ['-c', 'core.fsync=loose-object,reference'];
const AUTHOR = {
  GIT_AUTHOR_NAME: 'coppice',
  GIT_AUTHOR_EMAIL: 'coppice@localhost',
  GIT_COMMITTER_NAME: 'coppice',
  GIT_COMMITTER_EMAIL: 'coppice@localhost',
};

export interface Holdings {
  head: string | null;
  privateRefs: { name: string; object: string }[];
  /** Commits that no branch or tag reaches, nor HEAD. */
  commits: string[];
  /** Tags, trees and blobs that a private ref names. */
  others: { type: string; object: string }[];
}

/** What only this registration holds. Changes nothing. */
export async function findHoldings(
  repository: Repository,
  adminFolder: string,
  options?: GitOptions,
): Promise<Holdings> {
  const { commit: head } = await readHead(adminFolder, options);
  const listRefs = ['--git-dir=.', 'for-each-ref', '--format=%(objectname) %(refname)', ...PRIVATE_REFS];
  const privateRefs = (await gitLines(adminFolder, listRefs, options)).map((line) => {
    const [object = '', name = ''] = line.split(' ');
    return { name, object };
  });
  const named = new Set([
    ...privateRefs.map((ref) => ref.object),
    ...(await idsInFiles(adminFolder, options)),
  ]);
  if (head) named.delete(head);
  const objects = await describeObjects(
    repository,
    [...named, ...[...named].map((id) => `${id}^{}`)],
    options,
  );
  const commits = objects.filter(({ type }) => type === 'commit').map(({ object }) => object);
  return {
    head,
    privateRefs,
    commits: await unreachable(repository, commits, head, options),
    others: objects.filter(({ type }) => type !== 'commit'),
  };
}

/** Makes `ref` (under `refs/coppice/`) reach all the holdings. Gives false if there was nothing to hold. */
export async function writeRescueRef(
  repository: Repository,
  ref: string,
  holdings: Holdings,
): Promise<boolean> {
  const isHeadAlone = holdings.commits.length === 0 && holdings.others.length === 0;
  const tip = isHeadAlone ? holdings.head : await commitHoldings(repository, holdings);
  if (tip) await git(repository.commonFolder, [...SYNCED, 'update-ref', ref, tip]);
  return tip !== null;
}

export async function deleteRescueRef(
  repository: Pick<Repository, 'commonFolder'>,
  ref: string,
): Promise<void> {
  await git(repository.commonFolder, ['update-ref', '-d', ref]);
}

async function idsInFiles(adminFolder: string, options?: GitOptions): Promise<string[]> {
  const names = await readdir(adminFolder, { withFileTypes: true });
  const logs = await unlessMissing(
    readdir(path.join(adminFolder, 'logs'), { withFileTypes: true, recursive: true }),
  );
  const pseudoRefs = names.filter(
    ({ name }) => /^[A-Z_]+_(HEAD|AUTOSTASH)$/.test(name) && !NOT_WORK.has(name),
  );
  const ids: string[] = [];
  for (const entry of [...pseudoRefs, ...(logs ?? [])].filter((candidate) => candidate.isFile())) {
    const text = await readLine(path.join(entry.parentPath, entry.name));
    for (const [id] of text?.matchAll(ANY_OBJECT_ID) ?? []) ids.push(id);
  }
  if (!names.some(({ name }) => name === 'reftable')) return ids;
  const reflog = ['--git-dir=.', 'rev-list', '--walk-reflogs', 'HEAD', '--'];
  const rootRefs = [...(await rootRefsInReftable(adminFolder, options))].filter(
    ([name]) => !NOT_WORK.has(name),
  );
  return [...ids, ...(await gitLines(adminFolder, reflog, options)), ...rootRefs.map(([, object]) => object)];
}

/** Leaves out the ones that the repository no longer has. */
async function describeObjects(
  repository: Repository,
  names: string[],
  options?: GitOptions,
): Promise<Holdings['others']> {
  const input = names.filter((name) => !/^0+(\^|$)/.test(name)).join('\n');
  if (input === '') return [];
  const args = ['cat-file', '--batch-check=%(objectname) %(objecttype)'];
  return [...new Set(await gitLines(repository.commonFolder, args, { ...options, input: `${input}\n` }))]
    .map((line) => line.split(' '))
    .map(([object = '', type = '']) => ({ object, type }))
    .filter(({ type }) => type !== 'missing');
}

/** Only the tips: the rest are their ancestors. A remote-tracking ref is no home, since a fetch can prune it. */
async function unreachable(
  repository: Repository,
  commits: string[],
  head: string | null,
  options?: GitOptions,
): Promise<string[]> {
  if (commits.length === 0) return [];
  const input = `${[...commits, ...(head ? [`^${head}`] : [])].join('\n')}\n`;
  const args = ['rev-list', '--parents', '--stdin', '--not', '--branches', '--tags'];
  const rows = (await gitLines(repository.commonFolder, args, { ...options, input })).map((line) =>
    line.split(' '),
  );
  const parents = new Set(rows.flatMap((row) => row.slice(1)));
  return rows.map(([commit = '']) => commit).filter((commit) => !parents.has(commit));
}

async function commitHoldings(
  { commonFolder }: Repository,
  { head, commits, others }: Holdings,
): Promise<string> {
  const entries: string[] = [];
  for (const { type, object } of others) {
    if (type === 'tree') entries.push(`040000 tree ${object}\t${object}\n`);
    else {
      entries.push(
        `100644 blob ${type === 'tag' ? await tagAsBlob(commonFolder, object) : object}\t${object}\n`,
      );
    }
  }
  const tree = await gitText(commonFolder, [...SYNCED, 'mktree'], { input: entries.join('') });
  const parents = [...(head ? [head] : []), ...commits].flatMap((commit) => ['-p', commit]);
  const args = [...SYNCED, 'commit-tree', '--no-gpg-sign', ...parents, tree];
  return gitText(commonFolder, args, { env: AUTHOR, input: 'Hold what only a removed worktree held\n' });
}

// A tree cannot name a tag object, so it gets the tag's text.
async function tagAsBlob(commonFolder: string, tag: string): Promise<string> {
  const { stdout } = await git(commonFolder, ['cat-file', 'tag', tag]);
  return gitText(commonFolder, [...SYNCED, 'hash-object', '-w', '--stdin'], { input: stdout });
}
