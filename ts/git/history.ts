// One repository's commits and what each of them changed. All of it is asked by commit id, and so never goes stale:
// what one branch's proof has read serves the next.
import path from 'node:path';
import { exists } from '../system/paths.js';
import type { Objects } from './objects.js';
import { git, gitLines } from './run.js';
import { type Changes, changesUpTo, DIFF_PAIRS, parseDiffs } from './tree-diff.js';

// Comparing a few paths is several times cheaper than comparing all, so the whole pays only when many will ask.
const QUESTIONS_BEFORE_WHOLE = 2;
const MOST_WHOLE_COMMITS = 10_000;
const MOST_WHOLE_BYTES = 8 * 1024 * 1024;

export interface Commit {
  id: string;
  parents: string[];
  seconds: number;
}

/** Parents come before their children. */
export type Graph = ReadonlyMap<string, Commit>;

interface Range {
  base: string;
  commits: readonly Commit[];
}

export class History {
  readonly objects: Objects;
  commitsWalked = 0;
  readonly #readExpectedHeads: () => Promise<string[]>;
  #expectedHeads: Promise<ReadonlySet<string>> | undefined;
  #firstHead: string | undefined;
  readonly #ahead = new Map<string, Promise<Graph>>();
  readonly #widest = new Map<string, Range>();
  readonly #changes = new Map<string, Changes>();
  #questions = 0;
  #wholeReads: Promise<unknown> = Promise.resolve();
  #isWholeTooMuch = false;

  /** Once a second head is asked about, one walk answers for all the expected ones. */
  constructor(objects: Objects, readExpectedHeads = async (): Promise<string[]> => []) {
    this.objects = objects;
    this.#readExpectedHeads = readExpectedHeads;
  }

  async walk(from: Iterable<string>, excluding: readonly string[]): Promise<Graph> {
    const { folder, signal } = this.objects;
    const args = ['rev-list', '--timestamp', '--parents', '--topo-order', '--reverse', '--stdin'];
    const input = [...from, ...excluding.map((commit) => `^${commit}`), ''].join('\n');
    const rows = (await gitLines(folder, args, { signal, input })).map((line) => line.split(' '));
    this.commitsWalked += rows.length;
    return new Map(
      rows.map(([seconds, id = '', ...parents]) => [id, { id, parents, seconds: Number(seconds) }]),
    );
  }

  /** False in a shallow clone, and once an object has been found missing. */
  async isComplete(): Promise<boolean> {
    return !this.objects.hasMissedOne && !(await exists(path.join(this.objects.folder, 'shallow')));
  }

  /** The commits of `head` that `tip` lacks, parents first. */
  async ahead(head: string, tip: string): Promise<Commit[]> {
    if (head === tip) return [];
    const isExpected = head !== (this.#firstHead ??= head) && (await this.#expected()).has(head);
    const graph = isExpected ? this.expectedAhead(tip) : this.#walkOnce(`${head} ${tip}`, [head], tip);
    return ancestry(await graph, head);
  }

  /** The commits of all the expected heads that `tip` lacks, or with no tip, all that they have. */
  async expectedAhead(tip?: string): Promise<Graph> {
    const heads = await this.#expected();
    return tip === undefined ? this.walk(heads, []) : this.#walkOnce(tip, heads, tip);
  }

  #expected(): Promise<ReadonlySet<string>> {
    return (this.#expectedHeads ??= this.#readExpectedHeads().then((heads) => new Set(heads)));
  }

  #walkOnce(key: string, heads: Iterable<string>, tip: string): Promise<Graph> {
    const graph = this.#ahead.get(key) ?? this.walk(heads, [tip]);
    this.#ahead.set(key, graph);
    return graph;
  }

  /** The commits of `tip` since `base`, parents first. */
  async since(base: string, tip: string): Promise<readonly Commit[]> {
    const widest = this.#widest.get(tip);
    const known = widest && narrow(base, widest);
    if (known) return known;
    const commits = [...(await this.walk([tip], [base])).values()];
    if (commits.length > (this.#widest.get(tip)?.commits.length ?? 0)) {
      this.#widest.set(tip, { base, commits });
    }
    return commits;
  }

  /** What each commit changed in its first parent: all that is in `paths`, and perhaps more. A root has no entry. */
  async changesIn(
    commits: readonly Commit[],
    paths: readonly string[],
  ): Promise<ReadonlyMap<string, Changes>> {
    const unread = (): Commit[] => commits.filter(({ id, parents }) => parents[0] && !this.#changes.has(id));
    if (++this.#questions > QUESTIONS_BEFORE_WHOLE && commits.length <= MOST_WHOLE_COMMITS) {
      // In turn, so that two questions do not both read the same commits.
      await (this.#wholeReads = this.#wholeReads.then(() => this.#readWhole(unread())));
    }
    if (unread().length === 0) return this.#changes;
    return this.#read(
      commits.filter(({ parents }) => parents[0]),
      paths.map((file) => `:(literal)${file}`),
    );
  }

  async #readWhole(commits: readonly Commit[]): Promise<void> {
    if (commits.length === 0 || this.#isWholeTooMuch) return;
    try {
      for (const [id, changes] of await this.#read(commits, [], MOST_WHOLE_BYTES)) {
        this.#changes.set(id, changes);
      }
    } catch {
      // Any failure but the size happens again, in the read of a few paths.
      this.#isWholeTooMuch = true;
    }
  }

  async #read(
    commits: readonly Commit[],
    pathspecs: string[],
    maxOutputBytes?: number,
  ): Promise<Map<string, Changes>> {
    const { folder, signal } = this.objects;
    const input = commits.map(({ id, parents }) => `${id} ${parents[0]}\n`).join('');
    const args = [...DIFF_PAIRS, '--no-renames', '--', ...pathspecs];
    // Git would otherwise write to the pipe once for each commit.
    const env = { GIT_FLUSH: '0' };
    const diffs = parseDiffs((await git(folder, args, { signal, input, env, maxOutputBytes })).stdout);
    return new Map(commits.map(({ id }) => [id, changesUpTo(diffs, id)]));
  }
}

/** The range without `base` and its ancestors. Null unless `base` descends from the range's own. */
function narrow(base: string, range: Range): Commit[] | null {
  const open = new Set([base]);
  const kept: Commit[] = [];
  for (const commit of range.commits.toReversed()) {
    if (!open.delete(commit.id)) kept.push(commit);
    else for (const parent of commit.parents) open.add(parent);
  }
  return open.has(range.base) ? kept.toReversed() : null;
}

/** `head` and its ancestors, as far as the graph has them and `isKnown` does not, parents first. */
export function ancestry(graph: Graph, head: string, isKnown?: (id: string) => boolean): Commit[] {
  const found: Commit[] = [];
  const seen = new Set<string>();
  // A commit is on the stack twice: by its id, to be opened, and below its parents as itself, to be listed.
  const stack: (string | Commit)[] = [head];
  for (let next = stack.pop(); next !== undefined; next = stack.pop()) {
    if (typeof next !== 'string') found.push(next);
    else if (!seen.has(next) && !isKnown?.(next)) {
      seen.add(next);
      const commit = graph.get(next);
      if (commit) stack.push(commit, ...commit.parents.toReversed());
    }
  }
  return found;
}

/** For each of a branch's commits, the commit outside the branch that it builds on. A merge moves that forward. */
export function forksOf(commits: readonly Commit[]): Map<string, string | undefined> {
  const forks = new Map<string, string | undefined>();
  const rank = new Map<string | undefined, number>([[undefined, -1]]);
  for (const { id, parents } of commits) {
    const choices = parents.map((parent) => (forks.has(parent) ? forks.get(parent) : parent));
    for (const choice of choices) if (!rank.has(choice)) rank.set(choice, rank.size);
    forks.set(id, choices.toSorted((left, right) => (rank.get(left) ?? 0) - (rank.get(right) ?? 0)).at(-1));
  }
  return forks;
}
