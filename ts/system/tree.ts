import path from 'node:path';
import type {
  TreeBytes,
  TreeFile,
  TreeInstall,
  TreeObstacle,
  TreeSnapshot,
  TreeStray,
  TreeSummary,
  TreeUsage,
} from './addon-api.js';
import { addon } from './addon.js';
import { type JobOptions, runNativeJob } from './native-job.js';
import { fromBytes, joinWithNul, toBytes } from './path-bytes.js';
import { exists, realPath } from './paths.js';

export const DEFAULT_MAX_ENTRIES = 5_000_000;

export type Bytes = TreeBytes;
export type Usage = TreeUsage;
export type FileEntry = Omit<TreeFile, 'path'> & { path: string };
export type Obstacle = Omit<TreeObstacle, 'path'> & { path: string };
export type Summary = Omit<TreeSummary, 'obstacles'> & { obstacles: Obstacle[] };

export type Install = Omit<TreeInstall, 'packages'> & { packages: readonly string[] };
export type Stray = FileEntry & Omit<TreeStray, 'file'>;

export interface Comparison {
  differing: FileEntry[];
  modeChanged: string[];
  missing: string[];
  notTracked: FileEntry[];
}

export interface WalkOptions extends JobOptions {
  /** Folders to stay out of. */
  skip?: readonly string[] | undefined;
  maxEntries?: number | undefined;
  /** Finds out which blocks are shared, so that they do not count as freed. That opens each file. */
  mapsBlocks?: boolean | undefined;
}

export interface DeleteOptions extends JobOptions {
  /** Where the folder is now, if it has been renamed. */
  at?: string | undefined;
  /** Files that stay, with the folders above them. */
  sparing?: readonly string[] | undefined;
}

/**
 * A folder as one no-follow walk saw it. The entries stay in the addon, and no descriptor stays open.
 * Paths are relative to the root, with `/` between names, and `''` is the root.
 */
export class Tree {
  readonly root: string;
  readonly #snapshot: TreeSnapshot;

  private constructor(root: string, snapshot: TreeSnapshot) {
    this.root = root;
    this.#snapshot = snapshot;
  }

  /** `root` must be a real path. */
  static async walk(root: string, options: WalkOptions = {}): Promise<Tree> {
    const { skip = [], maxEntries = DEFAULT_MAX_ENTRIES, mapsBlocks = false } = options;
    const snapshot = await runNativeJob(
      (control) => addon().walkTree(toBytes(root), skip.map(toBytes), maxEntries, mapsBlocks, control),
      options,
    );
    return new Tree(root, snapshot);
  }

  static async with<T>(root: string, use: (tree: Tree) => Promise<T>, options?: WalkOptions): Promise<T> {
    const tree = await Tree.walk(root, options);
    try {
      return await use(tree);
    } finally {
      tree.dispose();
    }
  }

  static summarize(root: string, options?: WalkOptions): Promise<Summary> {
    return Tree.with(root, (tree) => tree.summarize(), options);
  }

  get entries(): number {
    return this.#snapshot.entries;
  }

  /** For `stampsHold`, which misses an edit to a file in `unwatched`. Null if anything changed after `settledMs`. */
  async stamps(unwatched: readonly string[], settledMs: number): Promise<Buffer | null> {
    return this.#snapshot.stamps(unwatched.map(toBytes), settledMs);
  }

  dispose(): void {
    this.#snapshot.dispose();
  }

  async summarize(under = '', excluding: readonly string[] = []): Promise<Summary> {
    const summary = await this.#snapshot.summarize(toBytes(under), excluding.map(toBytes));
    return { ...summary, obstacles: decodePaths(summary.obstacles) };
  }

  /** The outermost folders with one of the names, outside nested checkouts. */
  async findFolders(under: string, names: readonly string[]): Promise<string[]> {
    return decodeAll(await this.#snapshot.findFolders(toBytes(under), names.map(toBytes)));
  }

  async findRepositories(under = '', excluding: readonly string[] = []): Promise<string[]> {
    return decodeAll(await this.#snapshot.findRepositories(toBytes(under), excluding.map(toBytes)));
  }

  async findFiles(folderName: string, endings: readonly string[]): Promise<FileEntry[]> {
    return decodePaths(await this.#snapshot.findFiles(toBytes(folderName), endings.map(toBytes)));
  }

  async listFiles(under = '', excluding: readonly string[] = []): Promise<FileEntry[]> {
    return decodePaths(await this.#snapshot.listFiles(toBytes(under), excluding.map(toBytes)));
  }

  /** `under` itself comes first. */
  async listFolders(under = '', excluding: readonly string[] = []): Promise<FileEntry[]> {
    return decodePaths(await this.#snapshot.listFolders(toBytes(under), excluding.map(toBytes)));
  }

  /** Files at any depth whose names hold one of the parts. */
  async findByName(under: string, parts: readonly string[]): Promise<FileEntry[]> {
    return decodePaths(await this.#snapshot.findByName(toBytes(under), parts.map(toBytes)));
  }

  /** The files that lie in none of the install's packages, or whose times show that they came apart from it. */
  async findStrays(under: string, install: Install): Promise<Stray[]> {
    const packages = joinWithNul(install.packages);
    const strays = await this.#snapshot.findStrays(toBytes(under), { ...install, packages });
    return decodePaths(strays.map(({ file, ...rest }) => Object.assign(file, rest)));
  }

  /** Links that are absolute, or whose text may lead out of `under`. */
  async outwardLinks(under = ''): Promise<{ path: string; target: string }[]> {
    const links = decodePaths(await this.#snapshot.outwardLinks(toBytes(under)));
    return links.map((link) => ({ ...link, target: fromBytes(link.target) }));
  }

  /** Hashes every tracked file. `index` is the output of `git ls-files -z -v --stage`. */
  async compareTracked(
    index: Buffer,
    excluding: readonly string[],
    options?: JobOptions,
  ): Promise<Comparison> {
    const found = await runNativeJob(
      (control) => this.#snapshot.compareTracked(index, excluding.map(toBytes), control),
      options,
    );
    return {
      differing: decodePaths(found.differing),
      modeChanged: decodeAll(found.modeChanged),
      missing: decodeAll(found.missing),
      notTracked: decodePaths(found.notTracked),
    };
  }

  /** Each path is a file, or a folder with all that it holds. They must not overlap. */
  async measureEntries(paths: readonly string[]): Promise<Usage> {
    return this.#snapshot.measureEntries(paths.map(toBytes));
  }

  /** Deletes those entries, exactly as the walk saw them. */
  deleteEntries(paths: readonly string[]): Promise<void> {
    return this.#snapshot.deleteEntries(paths.map(toBytes));
  }

  /** Makes our read-only folders writable, and removes junctions, which git on Windows would walk into. */
  prepareForGit(): Promise<void> {
    return this.#snapshot.prepareForGit();
  }

  /** Deletes exactly what the walk saw in `under`. */
  delete(under = '', { at, sparing = [], ...options }: DeleteOptions = {}): Promise<void> {
    const location = toBytes(at ?? path.join(this.root, under));
    return runNativeJob(
      (control) => this.#snapshot.delete(toBytes(under), location, sparing.map(toBytes), control),
      options,
    );
  }
}

/** Deletes a folder that coppice made itself, if it is there. */
export async function deleteOwnFolder(folder: string): Promise<void> {
  if (!(await exists(folder))) return;
  await Tree.with(path.join(await realPath(path.dirname(folder)), path.basename(folder)), (tree) =>
    tree.delete(),
  );
}

/** Counts each byte once, and no shared block as freed. The parts must not overlap. */
export function totalBytes(parts: Usage[]): Bytes {
  return addon().totalUsage(parts);
}

/** The form of a path that `Tree` and git use. */
export function relativeTo(root: string, inner: string): string {
  return path.relative(root, inner).replaceAll(path.sep, '/');
}

function decodeAll(paths: Buffer[]): string[] {
  return paths.map(fromBytes).toSorted();
}

function decodePaths<T extends { path: string | Buffer }>(
  entries: T[],
): (Omit<T, 'path'> & { path: string })[] {
  return entries
    .map((entry) =>
      Object.assign(entry, { path: typeof entry.path === 'string' ? entry.path : fromBytes(entry.path) }),
    )
    .toSorted((left, right) => (left.path < right.path ? -1 : 1));
}
