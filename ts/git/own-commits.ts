import path from 'node:path';
import { isAncestor } from './ancestry.js';
import { hasReftable } from './ref-storage.js';
import { isMadeHere, readReflogFile } from './reflogs.js';
import { gitLines, type GitOptions } from './run.js';

/** Whether `head` holds the last commit that was made in this checkout. A new worktree has made none. */
export async function hasOwnCommits(gitFolder: string, head: string, options?: GitOptions): Promise<boolean> {
  const made = await lastCommitMadeIn(gitFolder, options);
  return made !== undefined && isAncestor(gitFolder, made, head, options);
}

/** Whether any commit was ever made in this checkout, whose HEAD must be at one. */
export async function hasMadeCommits(gitFolder: string, options?: GitOptions): Promise<boolean> {
  if (await hasReftable(gitFolder)) {
    return (await lastCommitMadeIn(gitFolder, options)) !== undefined;
  }
  const entries = await readReflogFile(path.join(gitFolder, 'logs', 'HEAD'));
  // With reflogs turned off, nothing shows that none was.
  return entries.length === 0 || entries.some(({ message }) => isMadeHere(message));
}

async function lastCommitMadeIn(gitFolder: string, options?: GitOptions): Promise<string | undefined> {
  const args = [
    '--git-dir=.',
    'log',
    '--walk-reflogs',
    '--no-show-signature',
    '--format=%H %gs',
    'HEAD',
    '--',
  ];
  const entries = (await gitLines(gitFolder, args, options)).map((line) => line.split(/ (.*)/s));
  return entries.find(([, message = '']) => isMadeHere(message))?.[0];
}
