import { stat } from 'node:fs/promises';
import path from 'node:path';
import { CoppiceError, unlessMissing } from '../system/errors.js';
import { toBytes } from '../system/path-bytes.js';
import { readLine } from './read-line.js';
import { hasReftable } from './ref-storage.js';
import { gitLines, gitText, type GitOptions } from './run.js';

export const OBJECT_ID = /^(?:[\da-f]{40}|[\da-f]{64})$/;

export interface Head {
  /** Null on a branch with no commits yet. */
  commit: string | null;
  /** The short name, or null when detached. */
  branch: string | null;
}

/** `gitFolder` is a worktree's admin folder, which answers even when the worktree is missing. */
export async function readHead(gitFolder: string, options?: GitOptions): Promise<Head> {
  const plain = await readPlainHead(gitFolder);
  if (plain) return plain;
  const args = ['--git-dir=.', 'rev-parse', 'HEAD', '--symbolic-full-name', 'HEAD', '--'];
  const [commit = '', name = ''] = await gitLines(gitFolder, args, { ...options, accept: [128] });
  if (OBJECT_ID.test(commit)) return { commit, branch: branchName(name) };
  // This fails in turn unless the branch is merely unborn.
  const unborn = await gitText(gitFolder, ['--git-dir=.', 'symbolic-ref', 'HEAD'], options);
  return { commit: null, branch: branchName(unborn) };
}

/** The time written in HEAD's last reflog entry. The file's own mtime moves with `git gc`. */
export async function lastHeadMoveMs(gitFolder: string, options?: GitOptions): Promise<number | null> {
  if (await hasReftable(gitFolder)) {
    const args = [
      '--git-dir=.',
      'log',
      '-g',
      '-1',
      '--no-show-signature',
      '--date=unix',
      '--format=%gd',
      'HEAD',
      '--',
    ];
    // Git shows no reflog for a HEAD that has no commit.
    const entry = await gitText(gitFolder, args, options).catch(async (error: unknown) =>
      (await readHead(gitFolder, options)).commit === null ? '' : Promise.reject(error),
    );
    const timeMs = secondsToMs(/\{(\d+)\}/.exec(entry));
    return timeMs && notInFuture(timeMs, path.join(gitFolder, 'reftable', 'tables.list'));
  }
  const file = path.join(gitFolder, 'logs', 'HEAD');
  const log = await readLine(file);
  if (!log) return null;
  const timeMs = secondsToMs(/> (\d+) [+-]\d+(?:\t|$)/.exec(log.slice(log.lastIndexOf('\n') + 1)));
  if (timeMs !== null) return notInFuture(timeMs, file);
  // Taking it for no entry would make the worktree look older than it is.
  throw new CoppiceError('reflog_damaged', `the last line of ${file} has no time in it`, {
    hint: 'Delete that line.',
  });
}

/** Our own fetches write no `FETCH_HEAD`, and neither do those of `git maintenance`. */
export async function lastFetchMs(gitFolder: string): Promise<number | null> {
  const file = path.join(gitFolder, 'FETCH_HEAD');
  const stats = await unlessMissing(stat(toBytes(file)));
  return stats && notInFuture(Math.floor(stats.mtimeMs), file);
}

/** Under reftable, refs such as `ORIG_HEAD` and `REVERT_HEAD` are not files. Returns each one's object; none otherwise. */
export async function rootRefsInReftable(
  gitFolder: string,
  options?: GitOptions,
): Promise<Map<string, string>> {
  if (!(await hasReftable(gitFolder))) return new Map();
  const args = [
    '--git-dir=.',
    'for-each-ref',
    '--include-root-refs',
    '--format=%(refname) %(objectname)',
    '[A-Z]*',
  ];
  const rows = (await gitLines(gitFolder, args, options)).map((line) => line.split(' '));
  return new Map(rows.map(([name = '', object = '']) => [name, object]));
}

/** Avoids starting git in the usual case, where HEAD is detached or names a branch that has a file of its own. */
async function readPlainHead(gitFolder: string): Promise<Head | null> {
  const [head, common] = await Promise.all(
    ['HEAD', 'commondir'].map((name) => readLine(path.join(gitFolder, name))),
  );
  if (head && OBJECT_ID.test(head)) return { commit: head, branch: null };
  const ref = /^ref: (refs\/heads\/.+)$/.exec(head ?? '')?.[1];
  const commit = ref && (await readLine(path.resolve(gitFolder, common ?? '', ref)).catch(() => null));
  return ref && commit && OBJECT_ID.test(commit) ? { commit, branch: branchName(ref) } : null;
}

function branchName(ref: string): string | null {
  return ref.startsWith('refs/heads/') ? ref.slice('refs/heads/'.length) : null;
}

/** A wrong clock must not keep a worktree young for ever, so a future time counts as when its file was written. */
async function notInFuture(timeMs: number, file: string): Promise<number> {
  return timeMs > Date.now() ? Math.floor((await stat(toBytes(file))).ctimeMs) : timeMs;
}

function secondsToMs(match: RegExpExecArray | null): number | null {
  return match && Number(match[1]) * 1000;
}
