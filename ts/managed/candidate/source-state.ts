// What removing a cache must leave exactly as it was.
import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { lstat, readdir, readlink } from 'node:fs/promises';
import path from 'node:path';
import { inWorkingTree, type WorkingTree } from '../../git/listing.js';
import { git, gitFields } from '../../git/run.js';
import { unlessMissing } from '../../system/errors.js';
import { toBytes } from '../../system/path-bytes.js';
import { sha256 } from '../evidence/files.js';

export async function statusSha256(tree: WorkingTree): Promise<string> {
  const args = inWorkingTree(tree, 'status', '--porcelain=v1', '-z', '--untracked-files=all');
  return sha256((await git(tree.path, args)).stdout);
}

/** Of every file that git tracks or would offer to add, and of the raw index. */
export async function sourceSha256(tree: WorkingTree): Promise<string> {
  const sources = await gitFields(
    tree.path,
    inWorkingTree(tree, 'ls-files', '-z', '-co', '--exclude-standard'),
  );
  const indexes = (await readdir(tree.gitFolder)).filter((name) => /^(index$|sharedindex\.)/.test(name));
  const files = [
    ...sources.map((name) => path.join(tree.path, name)),
    ...indexes.map((name) => path.join(tree.gitFolder, name)),
  ];
  const hash = createHash('sha256');
  for (const file of files.toSorted().map(toBytes)) {
    const stats = await unlessMissing(lstat(file));
    hash.update(file).update(`\0${stats?.mode} ${stats?.isFile() && stats.size}\0`);
    if (stats?.isSymbolicLink()) hash.update(await readlink(file, { encoding: 'buffer' }));
    if (stats?.isFile()) for await (const chunk of createReadStream(file)) hash.update(chunk as Buffer);
  }
  return hash.digest('hex');
}
