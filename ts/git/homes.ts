// The branches in which work counts as landed: the default one, and the long-lived ones. There may be hundreds of
// those, so they are walked together, once, and only a few are ever searched for one branch's squash.
import { createHash } from 'node:crypto';
import { mayAbsorbFile, watchedPaths } from './absorbs.js';
import type { Tip } from './branches.js';
import { ancestry, type Commit, forksOf, type Graph, type History } from './history.js';

const MOST_NOMINATED_TIPS = 8;
const CLOCK_SKEW_SECONDS = 86_400;

/** The commits that only long-lived branches have, and for each the first of them that has it. */
interface Beside {
  graph: Graph;
  owners: ReadonlyMap<string, Tip>;
}

export class Homes {
  readonly history: History;
  readonly #defaults: readonly Tip[];
  readonly #readLongLived: () => Promise<Tip[]>;
  #fingerprint: Promise<string> | undefined;
  #beside: Promise<Beside> | undefined;

  constructor(history: History, defaults: readonly Tip[], readLongLived = async (): Promise<Tip[]> => []) {
    this.history = history;
    this.#defaults = defaults.filter(
      (tip, index) => defaults.findIndex(({ commit }) => commit === tip.commit) === index,
    );
    this.#readLongLived = readLongLived;
  }

  /** Changes when any of the branches moves, comes or goes. */
  fingerprint(): Promise<string> {
    return (this.#fingerprint ??= this.#readLongLived().then((longLived) =>
      createHash('sha256')
        .update(JSON.stringify([this.history.objects.folder, this.#defaults, longLived]))
        .digest('hex'),
    ));
  }

  /** A branch that has the commit itself. */
  async containing(commit: string): Promise<Tip | null> {
    for (const tip of this.#defaults) {
      if ((await this.history.ahead(commit, tip.commit)).length === 0) return tip;
    }
    return (await this.#readBeside()).owners.get(commit) ?? null;
  }

  /** All that the expected heads have and no default branch has. */
  async unmerged(): Promise<Commit[]> {
    const [first = await this.history.expectedAhead(), ...others] = await Promise.all(
      this.#defaults.map(({ commit }) => this.history.expectedAhead(commit)),
    );
    return [...first.values()].filter(({ id }) => others.every((graph) => graph.has(id)));
  }

  /** The branches that may have the changes of `head`: the default one, and those where a commit looks like them. */
  async *worthSearching(head: string): AsyncGenerator<Tip> {
    yield* this.#defaults;
    yield* await this.#nominate(head);
  }

  async #nominate(head: string): Promise<Tip[]> {
    const { history } = this;
    const { graph, owners } = await this.#readBeside();
    if (graph.size === 0) return [];
    const fork = forksOf(await this.#ownCommits(head, graph)).get(head);
    if (fork === undefined) return [];
    const own = await history.objects.diff(fork, head);
    const paths = watchedPaths(own.keys());
    if (paths.length === 0) return [];
    const header = (await history.objects.read(fork))?.toString('latin1') ?? '';
    const earliest = Number(/^committer .*> (\d+) /m.exec(header)?.[1] ?? 0) - CLOCK_SKEW_SECONDS;
    const before = new Set(ancestry(graph, fork));
    const later = [...graph.values()].filter((commit) => commit.seconds >= earliest && !before.has(commit));
    const changes = await history.changesIn(later, paths);

    const scores = new Map<Tip, number>();
    for (const { id } of later) {
      const [tip, made] = [owners.get(id), changes.get(id)];
      const touched = paths.filter((file) => made?.has(file));
      if (!tip || touched.length <= (scores.get(tip) ?? 0)) continue;
      let isLike = true;
      for (const file of touched) {
        const change = own.get(file);
        if (isLike && change) {
          isLike = await mayAbsorbFile(history.objects, made?.get(file)?.after ?? null, change);
        }
      }
      if (isLike) scores.set(tip, touched.length);
    }
    const ranked = [...scores].toReversed().toSorted(([, left], [, right]) => right - left);
    return ranked.slice(0, MOST_NOMINATED_TIPS).map(([tip]) => tip);
  }

  /** Those that no default or long-lived branch has. */
  async #ownCommits(head: string, beside: Graph): Promise<Commit[]> {
    const [first, ...others] = await Promise.all(
      this.#defaults.map(({ commit }) => this.history.ahead(head, commit)),
    );
    const alsoAhead = others.map((commits) => new Set(commits.map(({ id }) => id)));
    const ahead = first ?? [...(await this.history.walk([head], [])).values()];
    return ahead.filter(({ id }) => !beside.has(id) && alsoAhead.every((ids) => ids.has(id)));
  }

  #readBeside(): Promise<Beside> {
    const read = async (): Promise<Beside> => {
      const [owners, longLived] = [new Map<string, Tip>(), await this.#readLongLived()];
      if (longLived.length === 0) return { graph: new Map(), owners };
      const graph = await this.history.walk(
        longLived.map(({ commit }) => commit),
        this.#defaults.map(({ commit }) => commit),
      );
      for (const tip of longLived) {
        for (const { id } of ancestry(graph, tip.commit, (each) => owners.has(each))) owners.set(id, tip);
      }
      return { graph, owners };
    };
    return (this.#beside ??= read());
  }
}
