// What a repository's own refs and their reflogs hold: branches, tags, stashes, notes and any tool's refs.
import { asLines, SLOW } from '../../store/history.js';
import { listReflogs } from '../../../git/reflogs.js';
import type { HeldObjects } from '../../../git/rescue.js';
import { gitLines } from '../../../git/run.js';

const OWN_REFS = ['--exclude=refs/remotes/*', '--exclude=refs/prefetch/*', '--glob=refs/*'];

interface HeldByRefs extends Pick<HeldObjects, 'commits' | 'others'> {
  /** Every tag object, since nothing here shows which of them a remote has. */
  tags: string[];
  /** The user has made one of them. */
  hasOwnTag: boolean;
}

export async function findHeldByRefs(gitFolder: string): Promise<HeldByRefs> {
  const ask = (args: string[], options = {}): Promise<string[]> =>
    gitLines(gitFolder, ['--git-dir=.', ...args], { ...SLOW, ...options });
  const format = '--format=%(objecttype)%09%(objectname)%09%(taggeremail)';
  const [rows, branches, unpushed, logs, configured] = await Promise.all([
    ask(['for-each-ref', format]).then((lines) => lines.map((line) => line.split('\t'))),
    ask(['rev-list', '--no-walk', '--branches']),
    ask(['rev-list', ...OWN_REFS, '--not', '--remotes']),
    listReflogs(gitFolder, OWN_REFS, SLOW),
    ask(['config', '--get', 'user.email'], { accept: [1] }),
  ]);
  const logged = [...logs.values()].flat();
  // An address that comes from a variable shows only in the reflogs.
  const addresses = new Set([
    ...configured.map((address) => `<${address}>`),
    ...logged.map(({ mover }) => mover.slice(mover.lastIndexOf('<'))),
  ]);
  const named = rows.flatMap(([type, object = '']) => (type === 'tag' ? object : []));
  // A tag may be of another tag, or of a file.
  const onlyTags = [
    '--objects',
    '--no-object-names',
    '--filter=object:type=tag',
    '--filter-provided-objects',
  ];
  const tags = await ask(['rev-list', '--no-walk', ...onlyTags, '--stdin'], { input: asLines(named) });
  const peeled = await ask(['cat-file', '--batch-check=%(objecttype) %(objectname)'], {
    input: asLines(named.map((tag) => `${tag}^{}`)),
  });
  return {
    commits: [...branches, ...unpushed, ...logged.map(({ commit }) => commit)],
    others: [...rows, ...peeled.map((line) => line.split(' '))].flatMap(([type = '', object = '']) =>
      ['tree', 'blob'].includes(type) ? { type, object } : [],
    ),
    tags,
    hasOwnTag: rows.some(([, , tagger = '']) => tagger !== '' && addresses.has(tagger)),
  };
}
