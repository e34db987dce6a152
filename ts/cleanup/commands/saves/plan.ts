// Works out what exists only in a checkout, as a removal would, but for its caches. Changes nothing.
import { baseTipsOf, listOwnHistory, type OwnHistory } from '../../store/history.js';
import { describeLayout } from '../../store/layout.js';
import type { Layout } from '../../store/manifest.js';
import type { FileToSave } from '../../store/save.js';
import type { Gap } from '../../store/saves/shelf.js';
import type { Pass } from '../../../engine/pass.js';
import { contentsOf, expendableCachesIn, isDisposable } from '../../facts/contents.js';
import { listingOf } from '../../facts/git-state.js';
import { nestedIn } from '../../facts/nested.js';
import { stagedIn } from '../../facts/staged.js';
import type { Checkout } from '../../facts/target.js';
import { readBranches } from '../../../git/branches.js';
import { findHeldObjects } from '../../../git/rescue.js';
import { gitText } from '../../../git/run.js';
import { checkoutFactsOf } from '../../removal/checkout/save.js';
import { type Summary, Tree } from '../../../system/tree.js';
import { findHeldByRefs } from './held-by-refs.js';
import { digestOf } from './look.js';

const IN_GIT_FOLDER = /(^|\/)\.git(\/|$)/;
const NOT_WALKED = new Set(['mount', 'unreadable', 'in_cloud']);

export interface SavePlan {
  skip: string[];
  summary: Summary;
  /** Edited and untracked files, and then ignored ones. Those that matter most come first in each. */
  work: FileToSave[];
  ignored: FileToSave[];
  layout: Layout;
  gaps: Gap[];
  staged: string[];
  indexDigest: string;
  /** It has a file of its own, or a submodule has work. */
  hasFiles: boolean;
}

export async function planSave(pass: Pass, checkout: Checkout): Promise<SavePlan> {
  const { maxEntries, signal } = pass.run;
  // The walk that the facts would make also maps shared blocks, for which it opens every file.
  const tree = await pass.once('tree', checkout.path, () =>
    Tree.walk(checkout.path, { skip: checkout.foreignFolders, maxEntries, signal }),
  );
  pass.onEnd(() => tree.dispose());
  const caches = (await expendableCachesIn(pass, checkout)).map(({ relativePath }) => relativePath);
  const skip = [...checkout.foreignFolders, ...caches];
  const facts = await checkoutFactsOf(pass, checkout);
  const files = (await tree.listFiles('', skip)).filter((file) => file.path !== '.git');
  const { toSave, layout } = describeLayout(
    { files, folders: await tree.listFolders('', skip) },
    facts,
    (name) => !IN_GIT_FOLDER.test(name) && isDisposable(pass.run)(name),
  );
  const inWhole = (top: string, name: string): string => (top === '' ? name : `${top}/${name}`);
  const links = new Set(facts.map((each) => inWhole(each.path, '.git')));
  const shown = new Set(
    facts.flatMap((each) => each.listing.untracked.map((name) => inWhole(each.path, name))),
  );
  const isWork = (file: FileToSave): boolean =>
    file.role === 'stripped' || shown.has(file.path) || links.has(file.path);
  const depthOf = (file: FileToSave): number => file.path.split('/').length;
  const ordered = toSave.toSorted(
    (left, right) =>
      Number(right.role === 'stripped') - Number(left.role === 'stripped') ||
      depthOf(left) - depthOf(right) ||
      left.size - right.size,
  );
  const summary = await tree.summarize('', skip);
  const { raw } = await listingOf(pass, checkout);
  const tracked = raw.toString('latin1').replaceAll(/(?<=^|\0)\? [^\0]*\0/g, '');
  return {
    skip,
    summary,
    work: ordered.filter(isWork),
    ignored: ordered.filter((file) => !isWork(file)),
    layout,
    gaps: summary.obstacles
      .filter(({ kind, path }) => path !== '' && NOT_WALKED.has(kind))
      .map(({ path }) => ({ path, why: 'unreadable' })),
    staged: await stagedIn(pass, checkout),
    indexDigest: digestOf(tracked),
    hasFiles: toSave.some((file) => !links.has(file.path)) || (await hasWorkInSubmodules(pass, checkout)),
  };
}

/**
 * A worktree's history stands on its repository's default branch. A primary checkout takes its repository with it
 * when it goes, so its history stands only on a remote, and has all that its refs and their reflogs hold.
 */
export async function ownHistoryOf({
  repository,
  gitFolder,
  isPrimary,
}: Checkout): Promise<OwnHistory & { hasWork: boolean; commits: number; subject: string | null }> {
  const [held, baseTips] = await Promise.all([
    findHeldObjects(gitFolder),
    readBranches(repository).then((branches) => baseTipsOf(branches, { mayBeLocal: !isPrimary })),
  ]);
  const byRefs = isPrimary ? await findHeldByRefs(gitFolder) : null;
  const commits = [...new Set([...held.commits, ...(byRefs?.commits ?? [])])];
  const others = [...held.others, ...(byRefs?.others ?? [])];
  // A whole repository is worth more than a paused operation in it, so it never waits for that one's commits.
  const needed = isPrimary ? [] : (held.needed ?? []);
  const found = await listOwnHistory(repository, { ...held, commits, others, needed }, baseTips);
  const own = new Set(found.own);
  // Git gives a name, which may be empty, after each tree and blob.
  const loose = new Set(found.loose);
  const [newest, ...older] = [...own].filter((line) => !line.includes(' ') && !loose.has(line));
  const log = ['--git-dir=.', 'log', '-1', '--no-show-signature', '--format=%s'];
  return {
    ...found,
    own: [...found.own, ...(byRefs?.tags ?? [])],
    hasWork: own.size > 0 || byRefs?.hasOwnTag === true,
    commits: newest ? older.length + 1 : 0,
    subject: newest ? await gitText(gitFolder, [...log, newest, '--']) : null,
  };
}

async function hasWorkInSubmodules(pass: Pass, checkout: Checkout): Promise<boolean> {
  for (const submodule of (await nestedIn(pass, checkout)).submodules) {
    const unpushed = ['--git-dir=.', 'rev-list', '--max-count=1', 'HEAD', '--branches', '--not', '--remotes'];
    if ((await contentsOf(pass, submodule)).changed.length > 0) return true;
    if ((await gitText(submodule.gitFolder, unpushed, { accept: [128] })) !== '') return true;
  }
  return false;
}
