// Gitea, and Forgejo, which grew out of it. Neither can list the pull requests of one branch, and the call that
// takes a base and a head hides an open one behind an older one. So we read the lists, the latest changes first.
import * as v from 'valibot';
import { parseAddress } from '../git/remote-urls.js';
import { suggestedCommand } from '../system/text.js';
import { type Ask, CommitId, ifNotFound, paged, RepositoryPath, Whole } from './client.js';
import type { Description, Forge, ForgeKind, Place, PullRequest } from './forge.js';

const PAGE_SIZE = 50;
// A server may be set to give fewer than we ask for, so only an empty page ends a list.
const OPEN_PAGES = { fullPage: 1, mostPages: 40 };
const CLOSED_PAGES = 10;

const Logins = v.pipe(
  v.string(),
  v.parseJson(),
  v.array(v.object({ name: v.string(), url: v.string(), ssh_host: v.string(), default: v.unknown() })),
);
const Pull = v.object({
  number: Whole,
  state: v.picklist(['open', 'closed']),
  merged: v.boolean(),
  // `ref` stops naming the branch once that is deleted, and `label` does not.
  head: v.object({
    label: v.string(),
    sha: v.string(),
    repo: v.nullable(v.object({ full_name: v.string() })),
  }),
});
const Refs = v.array(v.object({ ref: v.string(), object: v.object({ sha: CommitId }) }));
const Commits = v.array(v.object({ sha: CommitId }));
const Repository = v.object({
  full_name: v.string(),
  empty: v.optional(v.boolean(), false),
  has_pull_requests: v.optional(v.boolean(), true),
  parent: v.nullish(v.object({ full_name: RepositoryPath })),
});

type Pull = v.InferOutput<typeof Pull>;

export const gitea: ForgeKind = {
  async findLogin({ scheme, host, hostname, path }, look) {
    const logins = v.safeParse(Logins, await look('tea', ['logins', 'list', '--output', 'json']));
    const places = (logins.success ? logins.output : []).flatMap((login) => {
      const server = parseAddress(login.url);
      const isIt = scheme.startsWith('http')
        ? server?.host === host
        : [server?.hostname, login.ssh_host.toLowerCase().replace(/:\d+$/, '')].includes(hostname);
      // A server may stand below a path of its own.
      const place = {
        host: server?.host ?? '',
        path: path.split('/').slice(-2).join('/'),
        login: login.name,
      };
      return server && isIt ? [{ place, isDefault: String(login.default) === 'true' }] : [];
    });
    return (places.find(({ isDefault }) => isDefault) ?? places[0])?.place ?? null;
  },
  open: (place, ask) => new Gitea(place, ask),
};

class Gitea implements Forge {
  readonly host: string;
  readonly path: string;
  readonly sign = '#';
  readonly #read: <T>(repository: string, below: string, schema: v.GenericSchema<unknown, T>) => Promise<T>;

  // Without `--login`, tea would fall back on another server's.
  constructor({ host, path, login = host }: Place, ask: Ask) {
    this.host = host;
    this.path = path;
    const commands = {
      add: 'tea logins add',
      check: suggestedCommand('tea', 'api', '--login', login, 'user'),
    };
    const call = { program: 'tea', host, env: {}, login: commands };
    this.#read = (repository, below, schema) =>
      ask({ ...call, args: ['api', '--include', `--login=${login}`, `repos/${repository}${below}`] }, schema);
  }

  async *requestsFrom(
    branch: string,
    source: string,
    wanted: 'open' | 'merged',
  ): AsyncGenerator<PullRequest> {
    const pulls = wanted === 'open' ? paged((page) => this.#page('open', page), OPEN_PAGES) : this.#merged();
    for await (const pull of pulls) {
      if (pull.head.label !== branch) continue;
      // The remote's URL may have another case, or a name that the repository has since lost.
      const { full_name } = await this.#read(source, '', Repository);
      if (pull.head.repo?.full_name === full_name) yield await this.#toPullRequest(pull);
    }
  }

  async *requestsWith(commit: string): AsyncGenerator<PullRequest> {
    for await (const pull of this.#merged()) {
      if (pull.head.sha === commit) yield await this.#toPullRequest(pull);
    }
  }

  /** Only among the tip's latest commits. */
  contains(tip: string, commit: string): Promise<boolean> {
    const query = `/commits?sha=${tip}&limit=${PAGE_SIZE}&stat=false&files=false&verification=false`;
    return this.#read(this.path, query, Commits).then(
      (commits) => [tip, commit].every((wanted) => commits.some(({ sha }) => sha === wanted)),
      ifNotFound(false),
    );
  }

  async describe(): Promise<Description> {
    const { parent, empty, has_pull_requests } = await this.#read(this.path, '', Repository);
    return { parent: parent?.full_name ?? null, takesRequests: has_pull_requests && !empty };
  }

  /** Only the latest. One that we miss is a proof that we lack, which keeps its worktree. */
  async *#merged(): AsyncGenerator<Pull> {
    for (let page = 1; page <= CLOSED_PAGES; page++) {
      const pulls = await this.#page('closed', page);
      if (pulls.length === 0) return;
      yield* pulls.filter(({ merged }) => merged);
    }
  }

  #page(state: Pull['state'], page: number): Promise<Pull[]> {
    const query = `/pulls?state=${state}&sort=recentupdate&limit=${PAGE_SIZE}&page=${page}`;
    return this.#read(this.path, query, v.array(Pull));
  }

  /** In some replies `head.sha` follows the branch after the merge. The request's own ref stays put. */
  async #toPullRequest({ number, state, merged, head }: Pull): Promise<PullRequest> {
    if (!merged) return { number, state, head: head.sha };
    const name = `refs/pull/${number}/head`;
    const refs = await this.#read(this.path, `/git/${name}`, Refs).catch(ifNotFound([]));
    const sha = refs.find(({ ref }) => ref === name)?.object.sha;
    return { number, state: sha ? 'merged' : 'closed', head: sha ?? '' };
  }
}
