// A registration's HEAD, reflogs, private refs, index and paused operation all keep objects from git's collection.
// A rescue ref keeps those objects once the registration has gone. The cutover writes one, as cleanup did before 0.3.0.
import { readdir, rmdir } from 'node:fs/promises';
import path from 'node:path';
import { syncEntries } from '../durable/sync.js';
import { unlessMissing } from '../system/errors.js';
import { isWithin } from '../system/paths.js';
import { changeRefs, SYNCED } from './changes.js';
import { readHead, rootRefsInReftable } from './head.js';
import { readLine } from './read-line.js';
import { requireRefsInPlace } from './ref-storage.js';
import { mayHaveRefsBelow } from './refs.js';
import { gitLines, gitText, type GitOptions } from './run.js';

export const PRIVATE_REFS = ['refs/worktree', 'refs/bisect', 'refs/rewritten'];
// `FETCH_HEAD` names another repository's commits.
const ROOT_REFS = /^(?!FETCH_HEAD$)[A-Z_]+$/;
// Git works on without the commits that a reflog, a message or a finished operation names.
const ONLY_REMEMBERS = /^logs[/\\]|^(?:ORIG|REBASE)_HEAD$|MSG$/;
const OPERATION_FOLDERS = ['rebase-merge', 'rebase-apply', 'sequencer'];
const FULL_ID = /\b(?:[\da-f]{40}|[\da-f]{64})\b/g;
// A list of commits to pick may have them abbreviated.
const FULL_OR_SHORT_ID = /\b[\da-f]{4,64}\b/g;

const RESCUE_SUBJECT = 'Hold what only a removed worktree held';
const AUTHOR = {
  GIT_AUTHOR_NAME: 'coppice',
  GIT_AUTHOR_EMAIL: 'coppice@localhost',
  GIT_COMMITTER_NAME: 'coppice',
  GIT_COMMITTER_EMAIL: 'coppice@localhost',
};

export interface HeldObjects {
  head: string | null;
  /** Commits that HEAD does not reach. */
  commits: string[];
  /** Tags, trees and blobs: what is staged, and what a private ref names. */
  others: { type: string; object: string }[];
  /** The commits that a private ref or a paused operation names, even if HEAD reaches them. */
  needed?: string[];
}

/** A ref or a file of a git folder, and an object that it names. */
interface Holder {
  name: string;
  object: string;
}

export function rescueRef(name: string): string {
  return `refs/coppice/${name}`;
}

export async function listPrivateRefs(gitFolder: string, options?: GitOptions): Promise<Holder[]> {
  const files = await Promise.all(['refs', 'reftable'].map((name) => filesBelow(gitFolder, name)));
  if (files.flat().length === 0) return [];
  const args = ['--git-dir=.', 'for-each-ref', '--format=%(objectname) %(refname)', ...PRIVATE_REFS];
  const rows = (await gitLines(gitFolder, args, options)).map((line) => line.split(' '));
  return rows.map(([object = '', name = '']) => ({ name, object }));
}

/** What this git folder holds, but for the commits that `homes` reach. Changes nothing. */
export async function findHeldObjects(
  gitFolder: string,
  homes: readonly string[] = [],
): Promise<HeldObjects> {
  await requireRefsInPlace(gitFolder);
  const { commit: head } = await readHead(gitFolder);
  const ask = (args: string[], input?: string[]): Promise<string[]> =>
    input?.length === 0
      ? Promise.resolve([])
      : gitLines(gitFolder, ['--git-dir=.', ...args], {
          input: input && `${input.join('\n')}\n`,
        });
  const indexed = ['rev-list', '--single-worktree', '--objects', '--no-object-names', '--missing=allow-any'];
  const [refs, mentions, staged] = await Promise.all([
    listPrivateRefs(gitFolder),
    idsInFiles(gitFolder),
    ask([...indexed, '--indexed-objects', ...(head ? [`^${head}^{tree}`] : [])]),
  ]);
  const holders = [...refs, ...mentions];
  const needed = new Set(holders.flatMap(({ name, object }) => (ONLY_REMEMBERS.test(name) ? [] : object)));
  const named = [...new Set([...holders.map(({ object }) => object), ...staged])].filter(
    (id) => id !== head && !/^0+$/.test(id),
  );
  const described = await ask(
    ['cat-file', '--batch-check=%(objectname) %(objecttype)'],
    named.flatMap((id) => [id, `${id}^{}`]),
  );
  const objects = [...new Set(described)]
    .map((line) => line.split(' '))
    .map(([object = '', type = '']) => ({ object, type }));
  const commits = objects.filter(({ type }) => type === 'commit').map(({ object }) => object);

  const strays = ['rev-list', '--parents', '--stdin', '--not', ...(head ? [head] : []), ...homes];
  const rows = (await ask(strays, commits)).map((line) => line.split(' '));
  const parents = new Set(rows.flatMap((row) => row.slice(1)));
  return {
    head,
    commits: rows.map(([commit = '']) => commit).filter((commit) => !parents.has(commit)),
    others: objects.filter(({ type }) => ['tag', 'tree', 'blob'].includes(type)),
    needed: commits.filter((commit) => needed.has(commit)),
  };
}

/** Makes `ref` reach all the objects. No commit can reach a tag, so each of those gets a ref of its own beside it. */
export async function writeRescueRef(commonFolder: string, ref: string, held: HeldObjects): Promise<void> {
  const tags = held.others.filter(({ type }) => type === 'tag');
  const others = held.others.filter(({ type }) => type !== 'tag');
  const isHeadAlone = held.commits.length === 0 && others.length === 0;
  const tip = isHeadAlone ? held.head : await commitAll(commonFolder, { ...held, others });
  await changeRefs(commonFolder, [
    ...(tip ? [{ ref, to: tip }] : []),
    ...tags.map(({ object }) => ({ ref: `${ref}-tags/${object}`, to: object })),
  ]);
}

/** Those of one name, or all of them. */
export async function readRescueRefs(
  commonFolder: string,
  name?: string,
): Promise<{ refs: string[]; held: HeldObjects }> {
  const patterns = name === undefined ? ['refs/coppice'] : [rescueRef(name), `${rescueRef(name)}-tags`];
  const format = '--format=%(refname)%09%(objecttype)%09%(objectname)%09%(parent)%09%(subject)';
  const list = ['--git-dir=.', 'for-each-ref', format, ...patterns];
  const lines = (await mayHaveRefsBelow(commonFolder, 'refs/coppice'))
    ? await gitLines(commonFolder, list)
    : [];
  const rows = lines.map((line) => line.split('\t'));
  const [, , tip, parents, subject] = rows.find(([, type]) => type === 'commit') ?? [];
  const head = subject === RESCUE_SUBJECT ? parents?.split(' ')[0] : tip;
  return {
    refs: rows.map(([ref = '']) => ref),
    held: {
      head: head || null,
      commits: tip ? [tip] : [],
      others: rows.flatMap(([, type, object = '']) => (type === 'tag' ? { type, object } : [])),
    },
  };
}

export async function dropRescueRefs(commonFolder: string, refs: readonly string[]): Promise<void> {
  await changeRefs(
    commonFolder,
    refs.map((ref) => ({ ref, to: null })),
  );
  // Git leaves this folder, even when it is empty.
  if (refs.length > 0) await rmdir(path.join(commonFolder, rescueRef(''))).catch(() => {});
}

async function idsInFiles(gitFolder: string): Promise<Holder[]> {
  const top = await readdir(gitFolder, { withFileTypes: true });
  const below = await Promise.all(['logs', ...OPERATION_FOLDERS].map((name) => filesBelow(gitFolder, name)));
  const rootRefs = top.filter((entry) => entry.isFile() && ROOT_REFS.test(entry.name));
  const ids: Holder[] = [];
  for (const file of [...rootRefs.map(({ name }) => path.join(gitFolder, name)), ...below.flat()]) {
    // A primary checkout's git folder also logs where the branches of its remotes stood.
    if (isWithin(file, path.join(gitFolder, 'logs/refs/remotes'))) continue;
    const [name, text] = [path.relative(gitFolder, file), (await readLine(file)) ?? ''];
    for (const [object] of text.matchAll(file.endsWith('todo') ? FULL_OR_SHORT_ID : FULL_ID)) {
      ids.push({ name, object });
    }
  }
  if (!top.some(({ name }) => name === 'reftable')) return ids;
  const reflog = ['--git-dir=.', 'rev-list', '--walk-reflogs', 'HEAD', '--'];
  const tabled = [...(await rootRefsInReftable(gitFolder))].filter(([name]) => ROOT_REFS.test(name));
  const logged = await gitLines(gitFolder, reflog, { accept: [128] });
  return [
    ...ids,
    ...logged.map((object) => ({ name: 'logs/HEAD', object })),
    ...tabled.map(([name, object]) => ({ name, object })),
  ];
}

async function filesBelow(gitFolder: string, name: string): Promise<string[]> {
  const entries = await unlessMissing(
    readdir(path.join(gitFolder, name), { withFileTypes: true, recursive: true }),
  );
  return (entries ?? [])
    .filter((entry) => entry.isFile())
    .map((entry) => path.join(entry.parentPath, entry.name));
}

async function commitAll(commonFolder: string, { head, commits, others }: HeldObjects): Promise<string> {
  const entries = others.map(
    ({ type, object }) => `${type === 'tree' ? '040000' : '100644'} ${type} ${object}\t${object}\n`,
  );
  const tree = await gitText(commonFolder, ['--git-dir=.', ...SYNCED, 'mktree'], { input: entries.join('') });
  // `mktree` syncs nothing, whatever the settings say.
  await syncEntries(commonFolder, [looseFileOf(tree)]);
  const parents = [...(head ? [head] : []), ...commits].flatMap((commit) => ['-p', commit]);
  const args = ['--git-dir=.', ...SYNCED, 'commit-tree', '--no-gpg-sign', ...parents, tree];
  const commit = await gitText(commonFolder, args, { env: AUTHOR, input: `${RESCUE_SUBJECT}\n` });
  await syncEntries(commonFolder, [looseFileOf(commit)]);
  return commit;
}

function looseFileOf(object: string): string {
  return `objects/${object.slice(0, 2)}/${object.slice(2)}`;
}
