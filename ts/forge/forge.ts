import type { Address } from '../git/remote-urls.js';
import type { Ask } from './client.js';

export interface PullRequest {
  number: number;
  state: 'open' | 'closed' | 'merged';
  /** Of a merged one, the commit that was merged, wherever its branch has gone since. */
  head: string;
}

/** A reader that stops early spares the later pages. */
export type Requests = AsyncIterable<PullRequest> | Promise<PullRequest[]>;

export interface Description {
  /** The path of the repository that this one is a fork of. */
  parent: string | null;
  /** Where it is false, the forge answers a list of them with an error that reads like a bad login's. */
  takesRequests: boolean;
}

/** One repository on a forge. A `path` is its name there, such as `acme/app`. */
export interface Forge {
  readonly host: string;
  readonly path: string;
  /** What stands between the path and a request's number. */
  readonly sign: string;
  /** At least those in the wanted state. `source` is the path of the repository that holds the branch. */
  requestsFrom(branch: string, source: string, wanted: 'open' | 'merged'): Requests;
  /** Merged ones that may hold the commit. */
  requestsWith(commit: string): Requests;
  contains(tip: string, commit: string): Promise<boolean>;
  describe(): Promise<Description>;
}

/** A repository, and the name by which the forge's tool knows its server. */
export interface Place {
  host: string;
  path: string;
  login?: string;
}

/** The output of a command that only reads local settings, or null if it fails. It is run once. */
export type Look = (program: string, args: string[], env?: NodeJS.ProcessEnv) => Promise<string | null>;

/** One sort of forge. Each has a file of its own, and a line in `locate.ts`. */
export interface ForgeKind {
  /** Where the address is plainly one of its own, with no program run. */
  recognise?(address: Address): Place | null;
  /** Where its tool has a login for that host. Offline: a guess could send a token to a stranger. */
  findLogin(address: Address, look: Look): Promise<Place | null>;
  open(place: Place, ask: Ask): Forge;
}

/** The names by which a tool may know that server. An ssh port says nothing of the web server's. */
export function hostNames({ scheme, host, hostname }: Address): string[] {
  return scheme.startsWith('http') && host !== hostname ? [host, hostname] : [hostname];
}
