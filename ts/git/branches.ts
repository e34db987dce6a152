import path from 'node:path';
import { type GitConfig, readConfig, remoteNames } from './config.js';
import { readHead } from './head.js';
import { type BranchRefs, listBranchRefs, readRefCommit, readRefTarget } from './refs.js';
import { type GitOptions, gitText } from './run.js';
import type { Repository } from './worktrees.js';

const PREFERRED_REMOTES = ['origin', 'upstream'];
const USUAL_DEFAULTS = ['main', 'master', 'trunk'];

export interface Tip {
  /** As a person writes it: `main` or `origin/main`. */
  name: string;
  commit: string;
}

export interface Branches {
  /** Where to run git for this repository. */
  folder: string;
  config: GitConfig;
  /** The preferred remote comes first. */
  remotes: string[];
  /** Read at the first call. */
  allRefs: () => Promise<BranchRefs>;
  /** Where one local branch stands. It seldom needs the whole list. */
  tipOf: (branch: string) => Promise<string | undefined>;
  defaultBranch: string | null;
  /** Where the default branch stands, on each remote and here. */
  defaultTips: Tip[];
}

type Home = Pick<Branches, 'defaultBranch' | 'defaultTips'>;

/** Asks no remote. */
export async function readBranches(
  repository: Repository,
  options?: GitOptions,
  known?: GitConfig,
): Promise<Branches> {
  const folder = repository.commonFolder;
  const config = known ?? (await readConfig(repository.path, options));
  let listed: Promise<BranchRefs> | undefined;
  const allRefs = (): Promise<BranchRefs> => (listed ??= listBranchRefs(folder, options));
  const named = remoteNames(config);
  const remotes = [...new Set([...PREFERRED_REMOTES.filter((name) => named.includes(name)), ...named])];

  const firstPresent = async (names: (string | null | undefined)[]): Promise<Home | null> => {
    for (const defaultBranch of names) {
      if (!defaultBranch) continue;
      const defaultTips: Tip[] = [];
      for (const ref of prefixesOf(remotes).map((prefix) => prefix + defaultBranch)) {
        const commit = await readRefCommit(folder, ref, allRefs);
        if (commit) defaultTips.push(toTip(ref, commit));
      }
      if (defaultTips.length > 0) return { defaultBranch, defaultTips };
    }
    return null;
  };
  const ownBranch = async (): Promise<Home | null> =>
    firstPresent([(await readHead(folder, options)).branch]);
  const remoteHeads = remotes.map(async (remote) => {
    const prefix = `refs/remotes/${remote}/`;
    const target = await readRefTarget(folder, `${prefix}HEAD`, allRefs);
    // Git lists no symbolic ref that leads nowhere.
    return target && (await readRefCommit(folder, target, allRefs)) && target.slice(prefix.length);
  });

  // A bare repository's HEAD is its default. A checkout's is only where someone happens to be working.
  const home =
    (await firstPresent(await Promise.all(remoteHeads))) ??
    (config.get('core.bare') === 'true' ? await ownBranch() : null) ??
    (await firstPresent([...USUAL_DEFAULTS, config.get('init.defaultbranch')])) ??
    (await ownBranch());
  const tipOf: Branches['tipOf'] = (branch) => readRefCommit(folder, `refs/heads/${branch}`, allRefs);
  return { folder, config, remotes, allRefs, tipOf, defaultBranch: null, defaultTips: [], ...home };
}

/** What stands for a branch in a plan, in the journal and in a pin. There need be no such file. */
export function branchPath({ commonFolder }: Repository, name: string): string {
  return path.join(commonFolder, 'refs/heads', name);
}

/** The reverse of `branchPath`. */
export function branchAt(place: string): { commonFolder: string; name: string } | null {
  const marker = path.normalize('/refs/heads/');
  const at = place.indexOf(marker);
  if (at < 0) return null;
  return {
    commonFolder: place.slice(0, at),
    name: place.slice(at + marker.length).replaceAll(path.sep, '/'),
  };
}

/** Where the long-lived branches stand, on each remote and then here. */
export async function longLivedTips(
  { allRefs, remotes }: Branches,
  isLongLived: (branch: string) => boolean,
): Promise<Tip[]> {
  const { commits, targets } = await allRefs();
  return prefixesOf(remotes).flatMap((prefix) =>
    [...commits]
      .filter(([ref]) => ref.startsWith(prefix) && !targets.has(ref) && isLongLived(ref.slice(prefix.length)))
      .map(([ref, commit]) => toTip(ref, commit)),
  );
}

/** Where a branch would have been pushed, and under which names. Null with no remote. */
export function pushTarget(
  { config, remotes, defaultBranch }: Branches,
  branch: string,
): { remote: string; names: string[] } | null {
  const keys = [`branch.${branch}.pushremote`, 'remote.pushdefault', `branch.${branch}.remote`];
  const remote =
    keys.map((key) => config.get(key)).find((name) => name && remotes.includes(name)) ?? remotes[0];
  // A branch that was cut from `origin/main` has that as its upstream, which is not its own.
  const upstream = config.get(`branch.${branch}.merge`)?.replace(/^refs\/heads\//, '');
  const names = upstream && upstream !== defaultBranch && upstream !== branch ? [branch, upstream] : [branch];
  return remote === undefined ? null : { remote, names };
}

function prefixesOf(remotes: readonly string[]): string[] {
  return [...remotes.map((remote) => `refs/remotes/${remote}/`), 'refs/heads/'];
}

function toTip(ref: string, commit: string): Tip {
  return { name: ref.replace(/^refs\/\w+\//, ''), commit };
}

export async function readTip({ commonFolder }: Repository, branch: string): Promise<string | null> {
  const args = ['--git-dir=.', 'rev-parse', '--quiet', '--verify', `refs/heads/${branch}`];
  return (await gitText(commonFolder, args, { accept: [1] })) || null;
}
