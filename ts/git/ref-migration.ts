// A registration keeps its HEAD, private refs and reflogs as its repository does: in files, or in a reftable.
import { mkdir, readFile, unlink, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { CoppiceError, errorCode, errorMessage, unlessMissing } from '../system/errors.js';
import { toBytes } from '../system/path-bytes.js';
import { readLine } from './read-line.js';
import { hasReftable } from './ref-storage.js';
import { git, gitText } from './run.js';

/** Converts a copy of a registration to this repository's format. A copy on which it fails must be thrown away. */
export async function adoptRefFormat(adminFolder: string, commonFolder: string): Promise<void> {
  const [from, to] = [await formatOf(adminFolder), await formatOf(commonFolder)];
  if (from === to) return;
  // Git converts no worktree, so for a moment the registration is a repository of its own.
  const [link, config] = [path.join(adminFolder, 'commondir'), path.join(adminFolder, 'config')];
  const linkText = await readFile(link);
  const objectFormat = await gitText(commonFolder, ['--git-dir=.', 'rev-parse', '--show-object-format']);
  await unlink(link);
  await mkdir(path.join(adminFolder, 'refs'), { recursive: true });
  await writeFile(
    config,
    `[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = ${objectFormat}\nrefstorage = ${from}\n`,
  );
  await git(adminFolder, ['--git-dir=.', 'refs', 'migrate', `--ref-format=${to}`], {
    env: { GIT_OBJECT_DIRECTORY: path.join(commonFolder, 'objects') },
  }).catch((error: unknown) => {
    if (errorCode(error) !== 'git_failed') throw error;
    throw new CoppiceError(
      'git_failed',
      `Its refs could not be moved from ${from} to ${to}: ${errorMessage(error)}`,
      {
        hint: `That takes git 2.48 or newer. Or undo with --repository, into a clone whose ref format is ${from}.`,
      },
    );
  });
  await unpackRefs(adminFolder);
  await unlink(config);
  await writeFile(link, linkText);
}

async function formatOf(gitFolder: string): Promise<string> {
  return (await hasReftable(gitFolder)) ? 'reftable' : 'files';
}

/** Git reads no packed refs of a worktree's own. */
async function unpackRefs(adminFolder: string): Promise<void> {
  const packed = path.join(adminFolder, 'packed-refs');
  for (const [, object, ref = ''] of ((await readLine(packed)) ?? '').matchAll(/^([\da-f]+) (.+)$/gm)) {
    const file = path.join(adminFolder, ref);
    await mkdir(toBytes(path.dirname(file)), { recursive: true });
    await writeFile(toBytes(file), `${object}\n`);
  }
  await unlessMissing(unlink(packed));
}
