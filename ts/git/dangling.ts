// A clone that is shallow, behind or rewritten may lack commits that stored refs and reflogs name.
// `git fsck` fails on such an entry, and `git gc` and `git fetch` on such a ref.
import { toBytes } from '../system/path-bytes.js';
import { HOUR_MS } from '../system/units.js';
import { changeRefs, SYNCED } from './changes.js';
import { git, gitLines } from './run.js';

const OPTIONS = { timeoutMs: HOUR_MS, env: { GIT_REF_PARANOIA: '1' } };

/** Of all refs, or of those that the patterns match. Returns their names. */
export async function dropDanglingRefs(
  gitFolder: string,
  patterns: readonly string[] = [],
): Promise<string[]> {
  const list = ['--git-dir=.', 'for-each-ref', '--format=%(objectname) %(refname)', ...patterns];
  const refs = await gitLines(gitFolder, list, OPTIONS);
  if (refs.length === 0) return [];
  const found = await gitLines(
    gitFolder,
    ['--git-dir=.', 'cat-file', '--batch-check=%(objectname) %(rest)'],
    {
      input: toBytes(`${refs.join('\n')}\n`),
    },
  );
  const dangling = refs
    .filter((line, at) => found[at] !== line)
    .map((line) => line.slice(line.indexOf(' ') + 1));
  await changeRefs(
    gitFolder,
    dangling.map((ref) => ({ ref, to: null })),
  );
  return dangling;
}

/** Of all reflogs, or of one ref's. The caller syncs them. */
export async function dropDanglingEntries(gitFolder: string, ref?: string): Promise<void> {
  // To mend a reflog git walks every object, so it is first asked whether one needs it.
  const probe = ['--git-dir=.', 'rev-list', '--single-worktree', '--no-walk', '--quiet', '--reflog'];
  // Without `--stdin`, a repository that has no reflog would be a usage error.
  const { stderr } = await git(gitFolder, [...probe, '--stdin'], { ...OPTIONS, input: '' });
  if (!stderr.includes(ref === undefined ? 'reflog of' : `reflog of '${ref}'`)) return;
  const expire = ['reflog', 'expire', '--stale-fix', '--expire=never', '--expire-unreachable=never'];
  await git(gitFolder, ['--git-dir=.', ...SYNCED, ...expire, ref ?? '--all'], OPTIONS);
}
