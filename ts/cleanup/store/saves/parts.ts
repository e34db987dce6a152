// A save is the three backups that a removal makes, with no folders of their own: a folder tree for each of hundreds
// would cost far more than what changed. Their manifests are one compressed file, and their files lie on the shelf
// under their hashes. `layOut` turns them into ordinary backups, which is how they are shown and brought back.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import * as v from 'valibot';
import { files as fileLayer } from '../../../durable/file-layer.js';
import { ensureFolder } from '../../../durable/folders.js';
import { publish } from '../../../durable/publish.js';
import { syncEntries } from '../../../durable/sync.js';
import { CoppiceError, errorMessage, unlessMissing } from '../../../system/errors.js';
import { stateFolder } from '../../../system/folders.js';
import { copyEntry, foldersAbove, forEachFile, makeFolders } from '../copy.js';
import { Manifest, type SavedFile, writeManifest } from '../manifest.js';
import type { Places } from '../places.js';
import { CANNOT_LINK } from '../save.js';
import { contentName } from '../share.js';
import { backupFolder, deleteBackups } from '../store.js';
import { type Shelf, shelfFolder } from './shelf.js';

const Parts = v.object({
  version: v.literal(1),
  /** A link has the hash of its target here. */
  backups: v.object({ worktree: Manifest, registration: Manifest, history: Manifest }),
  /** Of the index's entries, and of all else that decides which objects are the checkout's own. */
  indexDigest: v.string(),
  gitDigest: v.string(),
});

export type Parts = v.InferOutput<typeof Parts>;
export type BackupName = keyof Parts['backups'];

/** There are two copies, since nothing else has the names of a save's files. */
export function partsNames(id: string): string[] {
  return [`${id}.json.gz`, `${id}.spare.gz`];
}

export async function writeParts(shelf: Shelf, id: string, parts: Parts): Promise<void> {
  const packed = gzipSync(JSON.stringify(parts));
  for (const name of partsNames(id)) await publish(path.join(shelfFolder(shelf.path), name), packed);
}

export function readParts(shelf: Shelf, id: string): Parts {
  const folder = shelfFolder(shelf.path);
  const failures: string[] = [];
  for (const file of partsNames(id).map((name) => path.join(folder, name))) {
    try {
      return v.parse(Parts, JSON.parse(gunzipSync(readFileSync(file)).toString()));
    } catch (error) {
      failures.push(`Cannot read ${file}: ${errorMessage(error)}`);
    }
  }
  throw new CoppiceError('saved_files_damaged', failures[0] ?? '', {
    hint: `Its files lie in ${folder}, without their names. Copy what you need, and then give it up: coppice history --forget ${id}`,
  });
}

/** Where a file of a save lies, relative to its shelf. Packs keep their names, so that git can read them there. */
export function placeOnShelf(backup: string, file: Pick<SavedFile, 'path' | 'sha256' | 'mode'>): string {
  return backup === 'history' && isPackFile(file) ? `objects/${file.path}` : `files/${contentName(file)}`;
}

export function isPackFile(file: { path: string }): boolean {
  return file.path.startsWith('pack/');
}

/** Makes `saved/ID`, durably. A file that the shelf has lost is then lost to that backup too. */
export async function layOut(shelf: Shelf, id: string): Promise<void> {
  const { backups } = readParts(shelf, id);
  await deleteBackups(id, () => true);
  for (const [name, { files, ...layout }] of Object.entries(backups)) {
    const folder = backupFolder(stateFolder(), id, name);
    const to = path.join(folder, 'files');
    // Git knows a repository by folders that may be empty.
    const folders = name === 'registration' ? layout.folders.map((each) => each.path) : foldersAbove(files);
    await ensureFolder(to);
    await makeFolders(to, folders);
    const copies: string[] = [];
    await forEachFile(files, async (file) => {
      const [from, laid] = [
        path.join(shelfFolder(shelf.path), placeOnShelf(name, file)),
        path.join(to, file.path),
      ];
      if (file.kind === 'file' && (await tryToLink(from, laid))) return;
      copies.push(file.path);
      await unlessMissing(copyEntry(from, laid, file));
    });
    await syncEntries(to, [...copies, ...folders]);
    await writeManifest(folder, files.map(withoutHashOfLink), layout);
  }
}

/** For a search, which reads the files and the packs where they lie. */
export function placesOfSave(shelf: Shelf, id: string): Places {
  const folder = shelfFolder(shelf.path);
  const { worktree, registration, history } = readParts(shelf, id).backups;
  const index = registration.files.find((file) => file.path === 'index');
  return {
    manifest: worktree,
    files: worktree.files.map((file) => ({ ...file, folder, storedAs: placeOnShelf('worktree', file) })),
    repositories: [
      {
        path: '',
        gitFolder: '',
        indexFile: index ? path.join(folder, placeOnShelf('registration', index)) : '',
        packFolders: [path.join(folder, 'objects')],
        packs: history.files.filter(isPackFile).map((file) => path.posix.basename(file.path)),
        isWhole: false,
      },
    ],
  };
}

function withoutHashOfLink(file: SavedFile): SavedFile {
  return file.kind === 'link' ? { ...file, sha256: undefined } : file;
}

function tryToLink(from: string, to: string): Promise<boolean> {
  return fileLayer.link(from, to).then(
    () => true,
    (error: NodeJS.ErrnoException) =>
      error.code === 'ENOENT' || CANNOT_LINK.has(error.code ?? '') ? false : Promise.reject(error),
  );
}
