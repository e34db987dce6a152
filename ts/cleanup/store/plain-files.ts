// With no repository left that has the history beneath it, a stored pack still holds each file that its commits or
// its index added or changed. This writes those out.
import { constants, copyFile, mkdir, symlink, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { Objects } from '../../git/objects.js';
import { entriesOf, FOLDER_MODE, parseCommit, SUBMODULE_MODE } from '../../git/raw-objects.js';
import { gitLines } from '../../git/run.js';
import { toBytes } from '../../system/path-bytes.js';
import { exists } from '../../system/paths.js';
import { foldersAbove } from './copy.js';
import { isPackWhole, SLOW } from './history.js';
import { STAGED } from './inventory.js';
import { largeFileOf } from './large-files.js';
import { ReadingRoom, readStoredIndex } from './reading-room.js';
import { copyFiles } from './restore.js';
import { isPackFile } from './saves/parts.js';
import type { Backup } from './store.js';

const EARLIER_VERSIONS = 'coppice-earlier-versions';
export const UNNAMED = 'unnamed';

export interface Remains {
  objectFolders: string[];
  history?: Backup | null;
  /** The stored one, with its index and, for a clone, its LFS files. */
  gitFolder: string;
  head: string | null;
  isSha256: boolean;
  /** The names that saved files have taken. */
  taken: readonly string[];
}

/** `source` is the commit that has it, `staged`, or `unnamed`. */
interface Version {
  source: string;
  path: string;
  mode: string;
  object: string;
}

/** What the index or HEAD has of a file goes in its place, and the rest below `EARLIER_VERSIONS`. Returns the names. */
export async function writeStoredVersions(
  to: string,
  remains: Remains,
  isWanted: (source: string) => boolean = () => true,
): Promise<string[]> {
  const { objectFolders, history, isSha256 } = remains;
  if (objectFolders.length === 0 && !history?.intact.length) return [];
  return ReadingRoom.with(async (room) => {
    const scratch = await room.folderFor(isSha256 ? '0'.repeat(64) : '');
    const isWhole = history && isPackWhole(history);
    const borrowed = [...objectFolders, ...(isWhole ? [history.filesFolder] : [])];
    await writeFile(
      path.join(scratch, 'objects/info/alternates'),
      borrowed.map((each) => `${JSON.stringify(each)}\n`).join(''),
    );
    // A save has two packs, and git must not see the damaged one.
    if (history && !isWhole) {
      await copyFiles(history.filesFolder, path.join(scratch, 'objects'), history.intact.filter(isPackFile));
    }
    const objects = new Objects(scratch);
    try {
      return await writeAll(to, objects, remains, isWanted);
    } finally {
      await Promise.all(objects.sessions.map((session) => session.close()));
    }
  });
}

async function writeAll(
  to: string,
  objects: Objects,
  remains: Remains,
  isWanted: (source: string) => boolean,
): Promise<string[]> {
  const largeFileFolders = [
    ...remains.objectFolders,
    ...(remains.history ? [remains.history.filesFolder] : []),
    remains.gitFolder,
  ];
  const [files, folders] = [
    new Set(remains.taken),
    new Set(foldersAbove(remains.taken.map((name) => ({ path: name })))),
  ];
  const written: string[] = [];
  for await (const version of versionsIn(objects, remains)) {
    if (!isWanted(version.source)) continue;
    const content = await objects.read(version.object);
    if (content === null || version.path.split('/').some((name) => ['..', '.git'].includes(name))) continue;
    const isFree =
      (version.source === STAGED || remains.head?.startsWith(version.source)) &&
      !folders.has(version.path) &&
      ![version.path, ...foldersAbove([version])].some((each) => files.has(each));
    const name = isFree ? version.path : `${EARLIER_VERSIONS}/${version.source}/${version.path}`;
    files.add(name);
    for (const folder of foldersAbove([{ path: name }])) folders.add(folder);
    await writeVersion(path.join(to, name), version.mode, content, largeFileFolders);
    written.push(name);
  }
  return written;
}

/** The index's, and then each commit's, newest first. A version that several have comes once. */
async function* versionsIn(objects: Objects, { gitFolder, head }: Remains): AsyncGenerator<Version> {
  const seen = new Set<string>();
  const isNew = (name: string, object: string): boolean =>
    !seen.has(`${object} ${name}`) && Boolean(seen.add(`${object} ${name}`));
  const { entries } = await readStoredIndex(objects.folder, path.join(gitFolder, 'index'));
  const list = ['--git-dir=.', 'cat-file', '--batch-all-objects', '--batch-check'];
  const stored = (await gitLines(objects.folder, list, SLOW)).map((line) => line.split(' '));
  const ofType = (wanted: string): string[] =>
    stored.flatMap(([id = '', type]) => (type === wanted ? id : []));
  for (const entry of entries.values()) {
    if (entry.mode !== SUBMODULE_MODE && isNew(entry.path, entry.object)) {
      yield { ...entry, source: STAGED };
    }
  }
  for (const { commit, tree } of await commitsIn(objects, ofType('commit'), head)) {
    const unread = [{ name: '', object: tree }];
    for (const folder of unread) {
      for (const { mode, name, object } of entriesOf(await objects.read(folder.object), commit.length / 2)) {
        const inside = path.posix.join(folder.name, name);
        if (mode === SUBMODULE_MODE || !isNew(inside, object)) continue;
        if (mode === FOLDER_MODE) unread.push({ name: inside, object });
        else yield { source: sourceOf(commit), path: inside, mode, object };
      }
    }
  }
  // Only the index knew the names of what was staged, and it may be damaged.
  const named = new Set([...seen].map((each) => each.split(' ')[0]));
  for (const object of ofType('blob').filter((each) => !named.has(each))) {
    yield { source: UNNAMED, path: object, mode: '100644', object };
  }
}

export function sourceOf(commit: string): string {
  return commit.slice(0, 10);
}

async function commitsIn(
  objects: Objects,
  ids: string[],
  head: string | null,
): Promise<{ commit: string; tree: string }[]> {
  const commits = [];
  for (const commit of ids) {
    const { tree, timeMs } = parseCommit(commit, (await objects.read(commit)) ?? Buffer.of());
    commits.push({ commit, tree, time: commit === head ? Number.MAX_SAFE_INTEGER : timeMs });
  }
  return commits.toSorted((left, right) => right.time - left.time);
}

/** `largeFileFolders` may hold the content of an LFS pointer. */
export async function writeVersion(
  file: string,
  mode: string,
  content: Buffer,
  largeFileFolders: readonly string[],
): Promise<void> {
  await mkdir(toBytes(path.dirname(file)), { recursive: true });
  const large = largeFileOf(content);
  for (const stored of large ? largeFileFolders.map((folder) => path.join(folder, large)) : []) {
    if (await exists(stored)) return copyFile(stored, toBytes(file), constants.COPYFILE_EXCL);
  }
  if (mode === '120000' && process.platform !== 'win32') return symlink(content, toBytes(file));
  return writeFile(toBytes(file), content, { flag: 'wx', mode: mode === '100755' ? 0o777 : 0o666 });
}
