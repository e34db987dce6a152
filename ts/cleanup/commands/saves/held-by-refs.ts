// What a repository's own refs and their reflogs hold: branches, tags, stashes, notes and any tool's refs.
import { SLOW } from '../../store/history.js';
import { listReflogs } from '../../../git/reflogs.js';
import type { HeldObjects } from '../../../git/rescue.js';
import { gitLines } from '../../../git/run.js';

const OWN_REFS = ['--exclude=refs/remotes/*', '--exclude=refs/prefetch/*', '--glob=refs/*'];
// A crash or a file sync can leave a ref that git cannot read, and then the rest needs a save more than ever.
const OPTIONS = { ...SLOW, env: { GIT_REF_PARANOIA: '0' } };
const FIELDS = ['objecttype', 'objectname', 'type', 'object', 'taggeremail'];

interface HeldByRefs extends Pick<HeldObjects, 'commits' | 'others'> {
  /** Every tag object, since nothing here shows which of them a remote has. */
  tags: string[];
  /** The user has made one of them. */
  hasOwnTag: boolean;
}

export async function findHeldByRefs(gitFolder: string): Promise<HeldByRefs> {
  const ask = (args: string[], accept: number[] = []): Promise<string[]> =>
    gitLines(gitFolder, ['--git-dir=.', ...args], { ...OPTIONS, accept });
  const format = `--format=${FIELDS.map((field) => `%(${field})`).join('%09')}`;
  const [rows, branches, unpushed, logs, configured] = await Promise.all([
    ask(['for-each-ref', format]).then((lines) => lines.map((line) => line.split('\t'))),
    ask(['rev-list', '--no-walk', '--branches']),
    ask(['rev-list', '--ignore-missing', ...OWN_REFS, '--not', '--remotes']),
    listReflogs(gitFolder, ['--ignore-missing', ...OWN_REFS], OPTIONS),
    ask(['config', '--get', 'user.email'], [1]),
  ]);
  const logged = [...logs.values()].flat();
  // An address that comes from a variable shows only in the reflogs.
  const addresses = new Set([
    ...configured.map((address) => `<${address}>`),
    ...logged.map(({ mover }) => mover.slice(mover.lastIndexOf('<'))),
  ]);
  const named = rows.map(([type = '', object = '']) => ({ type, object }));
  const tagged = rows.map(([, , type = '', object = '']) => ({ type, object }));
  for (const { type, object } of tagged) {
    if (type !== 'tag') continue;
    const header = (await ask(['cat-file', 'tag', object])).map((line) => line.split(' ')[1]);
    tagged.push({ object: header[0] ?? '', type: header[1] ?? '' });
  }
  const all = [...named, ...tagged];
  return {
    commits: [...branches, ...unpushed, ...logged.map(({ commit }) => commit)],
    others: all.filter(({ type }) => type === 'tree' || type === 'blob'),
    tags: all.flatMap(({ type, object }) => (type === 'tag' ? object : [])),
    hasOwnTag: rows.some(([, , , , tagger = '']) => tagger !== '' && addresses.has(tagger)),
  };
}
