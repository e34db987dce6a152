// A reflog in the form of a file in `logs`, out of and into a repository that may keep it in a reftable.
import { mkdir, readFile, stat, unlink } from 'node:fs/promises';
import path from 'node:path';
import { publish } from '../durable/publish.js';
import { unlessMissing } from '../system/errors.js';
import { toBytes } from '../system/path-bytes.js';
import { SYNCED, syncRefs } from './changes.js';
import { hasReftable } from './ref-storage.js';
import { openReflogs, type ReadReflog, readReflogFile, type ReflogEntry } from './reflogs.js';
import { git, gitLines, gitTest } from './run.js';

const USAGE_EXIT_CODE = 129;

/** Null if the ref has none. `read` spares a git for each ref of a reftable. */
export async function exportReflog(
  commonFolder: string,
  ref: string,
  read?: ReadReflog,
): Promise<Buffer | null> {
  if (!(await hasReftable(commonFolder))) {
    return unlessMissing(readFile(path.join(commonFolder, 'logs', ref)));
  }
  const entries = await (read ?? (await openReflogs(commonFolder)))(ref);
  const lines = entries.map((entry, index) => {
    const { commit, mover, message } = entry;
    return `${commitBefore(entries, index)} ${commit} ${mover} ${dateOf(entry)}\t${message}\n`;
  });
  return lines.length > 0 ? toBytes(lines.join('')) : null;
}

/** Replaces the ref's reflog, durably. False, with nothing changed, if git is too old to write to a reftable's. */
export async function importReflog(commonFolder: string, ref: string, file: string): Promise<boolean> {
  if (await hasReftable(commonFolder)) {
    return replaceReftableLog(commonFolder, ref, await readReflogFile(file));
  }
  await replaceReflogFile(commonFolder, path.join(commonFolder, 'logs', ref), await readFile(file));
  return true;
}

export async function replaceReflogFile(gitFolder: string, file: string, content: Buffer): Promise<void> {
  // In `logs`, git would take a file that a crash left for a reflog.
  const staging = path.join(gitFolder, 'coppice-reflog');
  await unlessMissing(unlink(staging));
  await mkdir(path.dirname(file), { recursive: true });
  await publish(file, content, { mode: (await stat(path.join(gitFolder, 'HEAD'))).mode & 0o666, staging });
}

export async function replaceReftableLog(
  commonFolder: string,
  ref: string,
  all: ReflogEntry[],
): Promise<boolean> {
  const reflog = ['--git-dir=.', ...SYNCED, 'reflog'];
  const usage = await git(commonFolder, [...reflog, '-h'], { accept: [USAGE_EXIT_CODE] });
  if (!usage.stdout.includes('reflog write')) return false;
  // Git refuses an entry whose commit has gone, and hides such a one in a file.
  const found = await gitLines(commonFolder, ['--git-dir=.', 'cat-file', '--batch-check=%(objectname)'], {
    input: all.map(({ commit }) => `${commit}\n`).join(''),
  });
  const entries = all.filter(({ commit }, index) => found[index] === commit);
  if (await gitTest(commonFolder, [...reflog, 'exists', ref])) {
    await git(commonFolder, [...reflog, 'drop', ref]);
  }
  for (const [index, entry] of entries.entries()) {
    const { commit, mover, message } = entry;
    const [name, address] = mover.slice(0, -1).split(' <');
    // An argument must be UTF-8, and a commit's subject need not be.
    const words = ['--', ref, commitBefore(entries, index), commit, toBytes(message).toString()];
    await git(commonFolder, [...reflog, 'write', ...words], {
      env: {
        GIT_COMMITTER_NAME: name,
        GIT_COMMITTER_EMAIL: address,
        GIT_COMMITTER_DATE: `@${dateOf(entry)}`,
      },
    });
  }
  await syncRefs(commonFolder, [ref]);
  return true;
}

function commitBefore(entries: readonly ReflogEntry[], index: number): string {
  return entries[index - 1]?.commit ?? '0'.repeat(entries[index]?.commit.length ?? 0);
}

function dateOf({ atMs, zone }: ReflogEntry): string {
  return `${atMs / 1000} ${zone}`;
}
