// Mends the copy of a git folder that lacks its damaged files. `lost` names those, relative to the git folder.
import { mkdir, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { Head } from '../../git/head.js';
import type { WorkingTree } from '../../git/listing.js';
import { hasReftable } from '../../git/ref-storage.js';
import { readReflogFile } from '../../git/reflogs.js';
import { git, gitText } from '../../git/run.js';
import { CoppiceError } from '../../system/errors.js';
import { toBytes } from '../../system/path-bytes.js';
import { namesIn } from '../../system/small-file.js';
import { asLines, SLOW } from './history.js';
import { UNNAMED, writeStoredVersions } from './plain-files.js';
import { filesIn } from './store.js';

const INDEX_FILE = /^index$|^sharedindex\./;
const REMOTE_HEAD = /^refs\/remotes\/.+\/HEAD$/;
const TABLE_LIST = 'reftable/tables.list';

/** A ref is put where its reflog last had it, and so is HEAD unless `head` knows better. */
export async function mendRefs(gitFolder: string, lost: readonly string[], head?: Head): Promise<void> {
  for (const ref of lost.filter((name) => name === 'HEAD' || name.startsWith('refs/'))) {
    const logged = (await readReflogFile(path.join(gitFolder, 'logs', ref))).at(-1)?.commit;
    const known = ref === 'HEAD' && (head?.branch ? `ref: refs/heads/${head.branch}` : head?.commit);
    const [file, value] = [path.join(gitFolder, ref), known || logged];
    if (!value) continue;
    await mkdir(toBytes(path.dirname(file)), { recursive: true });
    await writeFile(toBytes(file), toBytes(`${value}\n`));
  }
}

/** The same for a whole repository. It fails as git would, if the refs cannot be known. */
export async function mendAllRefs(gitFolder: string, lost: readonly string[], head?: Head): Promise<void> {
  if (await hasReftable(gitFolder)) return mendReftable(gitFolder, lost);
  await mendRefs(gitFolder, lost, head);
  if (!lost.includes('packed-refs')) return;
  const loose = new Set((await filesIn(path.join(gitFolder, 'refs'))).map((file) => `refs/${file.path}`));
  const logged = (await filesIn(path.join(gitFolder, 'logs/refs'))).map((file) => `refs/${file.path}`);
  await mendRefs(
    gitFolder,
    logged.filter((ref) => !loose.has(ref)),
  );
  // A clone logs no move of the branch that this names, so it would lead nowhere.
  for (const ref of [...loose].filter((name) => REMOTE_HEAD.test(name))) await rm(path.join(gitFolder, ref));
}

async function mendReftable(gitFolder: string, lost: readonly string[]): Promise<void> {
  const table = lost.find((name) => name.startsWith('reftable/') && name !== TABLE_LIST);
  if (table) throw new CoppiceError('git_failed', `Its refs were in .git/${table}.`);
  // The names of tables sort by their age.
  const tables = namesIn(path.join(gitFolder, 'reftable')).filter((name) => name.endsWith('.ref'));
  const contents = {
    HEAD: ['ref: refs/heads/.invalid'],
    'refs/heads': ['this repository uses the reftable format'],
    [TABLE_LIST]: tables.toSorted(),
  };
  for (const [name, lines] of Object.entries(contents).filter(([each]) => lost.includes(each))) {
    await mkdir(path.dirname(path.join(gitFolder, name)), { recursive: true });
    await writeFile(path.join(gitFolder, name), asLines(lines));
  }
}

/** An index that git cannot use is made again from `commit`. */
export async function mendIndex(
  gitFolder: string,
  lost: readonly string[],
  { commit, hasLostObjects }: { commit: string | null; hasLostObjects: boolean },
): Promise<void> {
  if (!hasLostObjects && !lost.some((name) => INDEX_FILE.test(name))) return;
  const walk = ['--git-dir=.', 'rev-list', '--single-worktree', '--quiet', '--objects', '--indexed-objects'];
  const { exitCode } = await git(gitFolder, [...walk, ...(commit ? [`^${commit}^{tree}`] : [])], {
    ...SLOW,
    accept: [128],
  });
  if (exitCode === 0 && !lost.includes('index')) return;
  await rm(path.join(gitFolder, 'index'), { force: true });
  await git(gitFolder, ['--git-dir=.', 'read-tree', commit ?? '--empty'], SLOW);
}

/** If the index was damaged, writes out the stored blobs that only it had named. */
export async function writeNamelessFiles(
  { path: folder, gitFolder }: WorkingTree,
  lost: readonly string[],
  objectFolders: string[],
): Promise<void> {
  if (!lost.some((name) => INDEX_FILE.test(name))) return;
  const isSha256 =
    (await gitText(gitFolder, ['--git-dir=.', 'rev-parse', '--show-object-format'])) === 'sha256';
  await writeStoredVersions(
    folder,
    { objectFolders, gitFolder, head: null, isSha256, taken: [] },
    (source) => source === UNNAMED,
  );
}
