import path from 'node:path';
import { CACHE_TABLE } from '../../engine/cache-table.js';
import { type Checkout, toCheckout } from '../../engine/target.js';
import { reasonFromError } from '../../engine/verdict.js';
import {
  listRegistrations,
  openRepository,
  readGitLink,
  type Registration,
  type Repository,
} from '../../git/worktrees.js';
import { CoppiceError, errorCode, errorMessage } from '../../system/errors.js';
import type { Context } from '../context.js';
import type { Candidate, Problem } from '../types.js';
import { searchForRepositories } from './search.js';
import { checkoutAround, realFolder, startingPoints } from './starting-points.js';
import { asOrphan, asStrayRegistration } from './strays.js';

/** A checkout of which nothing is wanted is still walked, for what it points to. */
export interface Site {
  checkout: Checkout;
  wanted: 'everything' | Set<string>;
}

export interface Discovery {
  sites: Site[];
  strays: Map<string, Candidate>;
  problems: Problem[];
}

interface Opened {
  repository: Repository;
  registrations: Registration[];
  sites: Site[];
}

/** With `mayGuess`, the current folder is searched when nothing else says where to look. */
export async function discover(
  context: Context,
  paths: readonly string[],
  mayGuess: boolean,
): Promise<Discovery> {
  const finder = new Finder(context);
  for (const start of await startingPoints(context, paths, mayGuess)) {
    const folder = await realFolder(start.path).catch((error: unknown) => {
      if (!start.mayBeMissing) throw error;
      finder.note(start.path, error);
    });
    if (folder) await finder.add(folder);
  }
  const { opened, strays, problems } = finder;
  const [problem] = problems;
  if (problem && opened.size === 0 && strays.size === 0 && problem.code !== 'folder_unreadable') {
    throw new CoppiceError(problem.code, problem.detail, { hint: problem.hint ?? undefined });
  }
  return { sites: [...opened.values()].flatMap(({ sites }) => sites), strays, problems };
}

class Finder {
  /** By common folder. */
  readonly opened = new Map<string, Opened>();
  readonly strays = new Map<string, Candidate>();
  readonly problems: Problem[] = [];
  readonly #context: Context;

  constructor(context: Context) {
    this.#context = context;
  }

  note(folder: string, error: unknown, code?: string): void {
    this.#context.signal?.throwIfAborted();
    if (errorCode(error) === 'git_missing') throw error;
    this.problems.push({ path: folder, ...reasonFromError(error, code) });
  }

  async add(folder: string): Promise<void> {
    const isCacheName = [...CACHE_TABLE, ...this.#context.settings.extraCaches].some(
      ({ name }) => name === path.basename(folder),
    );
    const around = isCacheName ? await checkoutAround(folder) : null;
    if (around !== null && around !== folder) return this.#addCheckout(around, folder);
    const found = await searchForRepositories(this.#context, folder, (unread, error) =>
      this.note(unread, error, 'folder_unreadable'),
    );
    for (const checkout of found) await this.#addCheckout(checkout, null);
  }

  async #addCheckout(folder: string, onlyCache: string | null): Promise<void> {
    try {
      const orphan = await asOrphan(folder);
      if (orphan) return void this.strays.set(folder, orphan);
      const { repository, registrations, sites } = await this.#open(folder);
      const own = sites.find(({ checkout }) => checkout.path === folder);
      if (onlyCache !== null) {
        if (own?.wanted instanceof Set) own.wanted.add(onlyCache);
      } else if (own && !own.checkout.isPrimary) {
        own.wanted = 'everything';
      } else {
        for (const site of sites) site.wanted = 'everything';
        for (const registration of registrations.filter(({ state }) => state !== 'present')) {
          this.strays.set(registration.path, asStrayRegistration(repository, registration));
        }
      }
    } catch (error) {
      const hint = 'Mend it or move it away; nothing in it was touched.';
      const broken = new CoppiceError(
        'repository_broken',
        `Cannot read the repository ${folder}: ${errorMessage(error)}`,
        { hint },
      );
      this.note(folder, errorCode(error) === 'git_missing' ? error : broken);
    }
  }

  async #open(folder: string): Promise<Opened> {
    const gitLink = await readGitLink(folder);
    const known = gitLink && this.opened.get(path.dirname(path.dirname(gitLink)));
    if (known && known.sites.some(({ checkout }) => checkout.path === folder)) return known;

    // Without a ceiling, git would answer for the repository around a broken one.
    const env = { GIT_CEILING_DIRECTORIES: path.dirname(folder) };
    const repository = await openRepository(folder, { signal: this.#context.signal, env });
    const earlier = this.opened.get(repository.commonFolder);
    const opened =
      earlier && (earlier.repository.hasCheckout || !repository.hasCheckout)
        ? earlier
        : await readSites(repository);
    this.opened.set(repository.commonFolder, opened);
    return opened;
  }
}

async function readSites(repository: Repository): Promise<Opened> {
  const registrations = await listRegistrations(repository);
  const present = registrations.filter(({ state }) => state === 'present');
  const sites = [...(repository.hasCheckout ? [null] : []), ...present].map((own) => ({
    checkout: toCheckout(repository, own, registrations),
    wanted: new Set<string>(),
  }));
  return { repository, registrations, sites };
}
