import { hasCommit, isAncestor } from '../git/ancestry.js';
import { type Branches, pushTarget } from '../git/branches.js';
import { Network } from '../git/network.js';
import { everyUrl, parseAddress } from '../git/remote-urls.js';
import type { Settings } from '../settings/settings.js';
import { CoppiceError, errorCode } from '../system/errors.js';
import { type Ask, askOnce } from './client.js';
import type { Description, Forge, PullRequest, Requests } from './forge.js';
import { type Located, Locator } from './locate.js';

const MOST_FAILURES = 3;

type Test = (forge: Forge, request: PullRequest) => boolean | Promise<boolean>;

/** The forges of one run. A reply is remembered for as long as its `Branches`, so fresh ones get a fresh answer. */
export class Forges {
  /** Git's own calls go through this, so that a host that is dead for one is dead for the other. */
  readonly network: Network;
  readonly #withoutForge: readonly string[];
  readonly #locator: Locator;
  readonly #signal: AbortSignal | undefined;
  readonly #replies = new WeakMap<Branches, Map<string, Promise<unknown>>>();
  readonly #descriptions = new Map<string, Description>();
  readonly #failures = new Map<string, { count: number; error: unknown }>();

  constructor(settings: Pick<Settings, 'remotesWithoutForge' | 'forges'>, signal: AbortSignal | undefined) {
    this.network = new Network(signal);
    this.#withoutForge = settings.remotesWithoutForge;
    this.#locator = new Locator(settings.forges, signal);
    this.#signal = signal;
  }

  /** Its name, such as `acme/app#7`. Where it cannot tell, it throws a `CoppiceError` with a hint. */
  async openRequest(branches: Branches, branch: string): Promise<string | null> {
    const remote = pushTarget(branches, branch)?.remote;
    if (!remote || this.#hasNoForge(branches, remote)) return null;
    const open = await this.#search(branches, branch, 'open', null, (_, { state }) => state === 'open');
    if (open !== null || (await this.#forgesOf(branches, remote)).length > 0) return open;
    const address = everyUrl(branches.config, remote).map(parseAddress).findLast(Boolean);
    if (!address) return null;
    throw new CoppiceError(
      'forge_unknown',
      `${remote} is on ${address.host}, which is no forge that we know`,
      {
        hint: 'Log in there with gh, glab or tea, or add it to forges or to remotes_without_forge in the settings.',
      },
    );
  }

  /** The name of one whose head contains the commit. */
  mergedRequest(branches: Branches, branch: string | null, commit: string): Promise<string | null> {
    const test: Test = (forge, { state, head }) =>
      state === 'merged' && this.#contains(branches, async () => forge, head, commit);
    return this.#search(branches, branch, 'merged', commit, test);
  }

  /** The remote's forge is asked only about a tip that has not been fetched. */
  remoteContains(branches: Branches, remote: string, tip: string, commit: string): Promise<boolean> {
    const forge = async (): Promise<Forge | null> => {
      const [located] = await this.#forgesOf(branches, remote);
      return located ? this.#open(branches, located) : null;
    };
    return this.#contains(branches, forge, tip, commit);
  }

  async #contains(
    { folder }: Branches,
    forge: () => Promise<Forge | null>,
    tip: string,
    commit: string,
  ): Promise<boolean> {
    const options = { signal: this.#signal };
    const isHere = tip === commit || (await hasCommit(folder, tip, options));
    return isHere
      ? isAncestor(folder, commit, tip, options)
      : ((await forge())?.contains(tip, commit) ?? false);
  }

  /**
   * A fork's pull requests are in another repository than its branch, so we ask every remote and then the parent
   * of each. A forge that fails must not hide what another knows: its error counts only if nothing is found.
   */
  async #search(
    branches: Branches,
    branch: string | null,
    wanted: 'open' | 'merged',
    commit: string | null,
    test: Test,
  ): Promise<string | null> {
    const target = branch === null ? null : pushTarget(branches, branch);
    const pushedTo = target ? await this.#forgesOf(branches, target.remote) : [];
    const queue = (
      await Promise.all(branches.remotes.map((remote) => this.#forgesOf(branches, remote)))
    ).flat();
    const sourcesFor = ({ host, path }: Forge): Set<string> => {
      const paths = pushedTo.flatMap(({ place }) => (place.host === host ? place.path : []));
      return new Set(paths.length > 0 ? paths : [path]);
    };
    const questions = (forge: Forge): (() => Requests)[] => [
      ...[...sourcesFor(forge)].flatMap((source) =>
        (target?.names ?? []).map((name) => () => forge.requestsFrom(name, source, wanted)),
      ),
      ...(commit === null ? [] : [() => forge.requestsWith(commit)]),
    ];

    const asked = new Set<string>();
    const errors: unknown[] = [];
    const keep = (error: unknown): undefined => {
      this.#signal?.throwIfAborted();
      errors.push(error);
    };
    for (const { kind, place } of queue) {
      const key = `${place.host}/${place.path}`;
      if (asked.has(key)) continue;
      asked.add(key);
      const forge = this.#open(branches, { kind, place });
      const description = this.#descriptions.get(key) ?? (await forge.describe().catch(keep));
      if (description) this.#descriptions.set(key, description);
      if (description?.parent) queue.push({ kind, place: { ...place, path: description.parent } });
      if (description?.takesRequests === false) continue;
      try {
        for (const question of questions(forge)) {
          for await (const request of await question()) {
            if (await test(forge, request)) return `${forge.path}${forge.sign}${request.number}`;
          }
        }
      } catch (error) {
        keep(error);
      }
    }
    if (errors.length > 0) throw errors[0];
    return null;
  }

  #hasNoForge({ config }: Branches, remote: string): boolean {
    return [remote, ...everyUrl(config, remote)].some((name) => this.#withoutForge.includes(name));
  }

  async #forgesOf(branches: Branches, remote: string): Promise<Located[]> {
    return this.#hasNoForge(branches, remote) ? [] : this.#locator.forgesOf(branches.config, remote);
  }

  #open(branches: Branches, { kind, place }: Located): Forge {
    const replies = this.#replies.get(branches) ?? new Map<string, Promise<unknown>>();
    this.#replies.set(branches, replies);
    return kind.open(place, (call, schema) => {
      const key = JSON.stringify(call);
      if (!replies.has(key)) replies.set(key, this.#askUnlessOutOfReach(call, schema));
      return replies.get(key) as never;
    });
  }

  readonly #askUnlessOutOfReach: Ask = async (call, schema) => {
    this.network.throwIfDead(call.host);
    const failures = this.#failures.get(call.host) ?? { count: 0, error: undefined };
    this.#failures.set(call.host, failures);
    if (failures.count >= MOST_FAILURES) throw failures.error;
    return askOnce(this.#signal)(call, schema).catch((error: unknown) => {
      const code = errorCode(error) ?? '';
      if (/^forge_(missing|rate_limited|timed_out|unreachable)$/.test(code)) failures.count = MOST_FAILURES;
      else if (code === 'forge_failed') failures.count++;
      if (code !== 'forge_not_found') failures.error = error;
      throw error;
    });
  };
}
