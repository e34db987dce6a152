// The reflogs of a repository's branches. No branch costs a git of its own.
import path from 'node:path';
import { readLine } from './read-line.js';
import { hasReftable } from './ref-storage.js';
import { gitLines, type GitOptions } from './run.js';

// The reflog's words for a commit that was made here, and not merely moved to.
const MADE_HERE =
  /^(?:commit|cherry-pick|revert|am|(?:rebase|pull)[^:]*\((?:pick|reword|squash|fixup|continue)\))[^:]*:/;
const IN_FILE = /^[\da-f]+ ([\da-f]+) ([^\t]*>) (\d+) ([+-]\d+)(?:\t(.*))?$/s;
const FROM_GIT = /^(\S+)@\{(\d+) ([+-]\d+)\} ([\da-f]+) ([^>]*>) (.*)$/s;

export interface ReflogEntry {
  /** Where the ref stood afterwards. */
  commit: string;
  /** As `NAME <ADDRESS>`. */
  mover: string;
  atMs: number;
  zone: string;
  message: string;
}

/** Takes the full name of a local or remote-tracking branch, and gives its entries, oldest first. */
export type ReadReflog = (ref: string) => Promise<ReflogEntry[]>;

export async function openReflogs(commonFolder: string, options?: GitOptions): Promise<ReadReflog> {
  if (!(await hasReftable(commonFolder))) {
    return (ref) => readReflogFile(path.join(commonFolder, 'logs', ref));
  }
  const logs = await listReflogs(commonFolder, ['--glob=refs/heads', '--glob=refs/remotes'], options);
  return async (ref) => logs.get(ref) ?? [];
}

export function isMadeHere(message: string): boolean {
  return MADE_HERE.test(message);
}

/** Like git, it passes over a damaged line. */
export async function readReflogFile(file: string): Promise<ReflogEntry[]> {
  return ((await readLine(file)) ?? '').split('\n').flatMap((line) => {
    const [, commit, mover = '', seconds, zone = '', message = ''] = IN_FILE.exec(line) ?? [];
    return commit ? { commit, mover, atMs: Number(seconds) * 1000, zone, message } : [];
  });
}

export async function listReflogs(
  commonFolder: string,
  revisions: readonly string[],
  options?: GitOptions,
): Promise<Map<string, ReflogEntry[]>> {
  const format = ['--no-show-signature', '--date=raw', '--format=%gD %H %gn <%ge> %gs'];
  const args = ['--git-dir=.', 'log', '--walk-reflogs', ...format, ...revisions, '--'];
  const logs = new Map<string, ReflogEntry[]>();
  for (const line of (await gitLines(commonFolder, args, options)).toReversed()) {
    const [, ref = '', seconds, zone = '', commit = '', mover = '', message = ''] = FROM_GIT.exec(line) ?? [];
    const entries = logs.get(ref) ?? [];
    entries.push({ commit, mover, atMs: Number(seconds) * 1000, zone, message });
    logs.set(ref, entries);
  }
  return logs;
}
