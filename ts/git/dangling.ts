// A clone that is shallow, behind or rewritten may lack commits that stored refs and reflogs name.
// `git fsck` fails on such an entry, and `git gc` and `git fetch` on such a ref.
import path from 'node:path';
import { toBytes } from '../system/path-bytes.js';
import { HOUR_MS } from '../system/units.js';
import { changeRefs } from './changes.js';
import { readLine } from './read-line.js';
import { hasReftable } from './ref-storage.js';
import { replaceReflogFile, replaceReftableLog } from './reflog-files.js';
import { listReflogs } from './reflogs.js';
import { git, gitLines } from './run.js';

const MOVE = /^([\da-f]+) ([\da-f]+) /;
const OPTIONS = { timeoutMs: HOUR_MS, env: { GIT_REF_PARANOIA: '1' } };

/** Of all refs, or of those that the patterns match. Returns their names. */
export async function dropDanglingRefs(
  gitFolder: string,
  patterns: readonly string[] = [],
): Promise<string[]> {
  const list = ['--git-dir=.', 'for-each-ref', '--format=%(objectname) %(refname) %(symref)', ...patterns];
  const refs = (await gitLines(gitFolder, list, OPTIONS)).map((line) => line.split(' '));
  const missing = await missingOf(
    gitFolder,
    refs.map(([object = '']) => object),
  );
  const dangling = refs.flatMap(([object = '', ref = '']) => (missing.has(object) ? ref : []));
  // A reftable keeps the reflog of a deleted ref if that was symbolic, so each is made a plain one first.
  const [sound] = refs.find(([object = '']) => !missing.has(object)) ?? [];
  await changeRefs(
    gitFolder,
    refs.flatMap(([object = '', ref = '', target]) =>
      sound && target && missing.has(object) ? { ref, to: sound } : [],
    ),
  );
  await changeRefs(
    gitFolder,
    dangling.map((ref) => ({ ref, to: null })),
  );
  return dangling;
}

/**
 * Of these refs' reflogs, durably. Git's own `reflog expire --stale-fix` will not do, since in a partial
 * clone it also drops each commit whose files are yet to be downloaded.
 */
export async function dropDanglingEntries(gitFolder: string, refs: readonly string[]): Promise<void> {
  if (await hasReftable(gitFolder)) return dropFromReftable(gitFolder, refs);
  const logs = new Map<string, string[]>();
  for (const file of refs.map((ref) => path.join(gitFolder, 'logs', ref))) {
    logs.set(file, (await readLine(file))?.split('\n') ?? []);
  }
  const named = new Set([...logs.values()].flat().flatMap((line) => MOVE.exec(line)?.slice(1) ?? []));
  const missing = await missingOf(
    gitFolder,
    [...named].filter((object) => !/^0+$/.test(object)),
  );
  for (const [file, lines] of logs) {
    const kept = lines.flatMap((line) => {
      const [, from = '', to = ''] = MOVE.exec(line) ?? [];
      if (missing.has(to)) return [];
      return missing.has(from) ? line.replace(from, '0'.repeat(from.length)) : line;
    });
    if (kept.join('\n') === lines.join('\n')) continue;
    await replaceReflogFile(gitFolder, file, toBytes(kept.map((line) => `${line}\n`).join('')));
  }
}

/** Git does not show such entries, but warns of them. */
async function dropFromReftable(gitFolder: string, refs: readonly string[]): Promise<void> {
  // Without `--stdin`, a repository that has no reflog would be a usage error.
  const probe = ['rev-list', '--single-worktree', '--no-walk', '--quiet', '--reflog', '--stdin'];
  const { stderr } = await git(gitFolder, ['--git-dir=.', ...probe], { ...OPTIONS, input: '' });
  for (const ref of refs.filter((each) => stderr.includes(`reflog of '${each}'`))) {
    const shown = await listReflogs(gitFolder, [ref]);
    await replaceReftableLog(gitFolder, ref, [...shown.values()].flat());
  }
}

async function missingOf(gitFolder: string, objects: readonly string[]): Promise<Set<string>> {
  if (objects.length === 0) return new Set();
  const found = await gitLines(gitFolder, ['--git-dir=.', 'cat-file', '--batch-check=%(objectname)'], {
    // A tag leads nowhere without its commit.
    input: objects.map((object) => `${object}^{}\n`).join(''),
  });
  return new Set(objects.filter((_, at) => found[at]?.endsWith(' missing')));
}
