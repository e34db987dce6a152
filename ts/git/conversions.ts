// A tracked file whose bytes are not its blob's is either edited, or converted on its way into git.
import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { joinWithNul, toBytes } from '../system/path-bytes.js';
import { exists } from '../system/paths.js';
import type { FileEntry } from '../system/tree.js';
import { readBlobs } from './blobs.js';
import { inWorkingTree, type Listing, type WorkingTree } from './listing.js';
import { gitFields, gitLines, type GitOptions } from './run.js';
import type { Repository } from './worktrees.js';

export interface Conversions {
  edited: string[];
  /** Unchanged to git, which does not have all their bytes. */
  stripped: FileEntry[];
}

export async function classifyConversions(
  tree: WorkingTree & { repository: Repository },
  listing: Listing,
  differing: FileEntry[],
  options?: GitOptions,
): Promise<Conversions> {
  const found: Conversions = {
    edited: differing.filter(({ kind }) => kind !== 'file').map((file) => file.path),
    stripped: [],
  };
  const files = differing.filter(({ kind }) => kind === 'file');
  const filters = await filtersOf(tree, files, options);

  const others = files.filter((file) => filters.get(file.path) !== 'lfs');
  const converted = await convertedIds(tree, others, options);
  for (const [index, file] of others.entries()) {
    if (converted[index] !== listing.tracked.get(file.path)) found.edited.push(file.path);
    else if (filters.has(file.path)) found.stripped.push(file);
  }

  // LFS's own filter would write to the repository, so its pointers are checked here.
  const large = files.filter((file) => filters.get(file.path) === 'lfs');
  const pointers = await readBlobs(
    tree.gitFolder,
    large.map((file) => listing.tracked.get(file.path) ?? ''),
    options,
  );
  for (const [index, file] of large.entries()) {
    const id = await sha256Of(path.join(tree.path, file.path), options?.signal);
    const stored = path.join(
      tree.repository.commonFolder,
      'lfs',
      'objects',
      id.slice(0, 2),
      id.slice(2, 4),
      id,
    );
    if (!pointers[index]?.includes(`\noid sha256:${id}\n`)) found.edited.push(file.path);
    else if (!(await exists(stored))) found.stripped.push(file);
  }
  return found;
}

/** The conversion of each file that has one which can lose content. Line endings and encodings cannot. */
async function filtersOf(
  tree: WorkingTree,
  files: FileEntry[],
  options?: GitOptions,
): Promise<Map<string, string>> {
  const filters = new Map<string, string>();
  if (files.length === 0) return filters;
  const args = inWorkingTree(tree, 'check-attr', '-z', '--stdin', 'ident', 'filter');
  const fields = await gitFields(tree.path, args, {
    ...options,
    input: joinWithNul(files.map((file) => file.path)),
  });
  for (let index = 0; index < fields.length; index += 3) {
    const [file = '', , value = ''] = fields.slice(index, index + 3);
    if (value !== 'unspecified' && value !== 'unset') filters.set(file, value);
  }
  return filters;
}

async function convertedIds(tree: WorkingTree, files: FileEntry[], options?: GitOptions): Promise<string[]> {
  if (files.length === 0) return [];
  const input = files.map((file) => `${quoteForGit(file.path)}\n`).join('');
  return gitLines(tree.path, inWorkingTree(tree, 'hash-object', '--stdin-paths'), { ...options, input });
}

// `--stdin-paths` has no `-z`, but reads C-style quoting.
function quoteForGit(file: string): string {
  return `"${[...toBytes(file)].map((byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('')}"`;
}

async function sha256Of(file: string, signal: AbortSignal | undefined): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(toBytes(file)), hash, { signal });
  return hash.digest('hex');
}
