// `manifest.json` says what a backup holds, and what else is needed to make its folder again exactly.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import * as v from 'valibot';
import { publish } from '../../durable/publish.js';
import { parseStored } from './parse-stored.js';

export const MANIFEST_NAME = 'manifest.json';
const VERSION = 3;

const RelativePath = v.pipe(
  v.string(),
  v.check((text) => !path.isAbsolute(text) && !text.split('/').includes('..'), 'a path leaves its folder'),
);
const ObjectId = v.pipe(v.string(), v.hexadecimal());
const PathWithMode = v.object({ path: RelativePath, mode: v.number() });

const SavedFile = v.object({
  ...PathWithMode.entries,
  kind: v.picklist(['file', 'link']),
  size: v.number(),
  /** Version 1 has none. */
  modifiedNs: v.optional(v.pipe(v.string(), v.regex(/^-?\d+$/))),
  /** Versions 1 and 2 have none, and nor has a link or a file that its owner cannot read. */
  sha256: v.optional(v.pipe(v.string(), v.hexadecimal())),
  /** `own` is put back, and `stripped` in place of git's or a tool's file. `reference` is only there to be read. */
  role: v.picklist(['own', 'stripped', 'reference']),
});

/** A checkout's other files are the blobs of its index, byte for byte, but for those that are listed here. */
const SavedCheckout = v.object({
  path: RelativePath,
  /** Relative to the git folder of the whole. */
  gitFolder: RelativePath,
  absent: v.array(RelativePath),
  /** Each LF is a CRLF. */
  crlf: v.array(RelativePath),
  /** Git's own checkout makes these, through a filter such as LFS. */
  filtered: v.array(v.object({ path: RelativePath, size: v.number() })),
});

export const Manifest = v.object({
  version: v.picklist([1, 2, VERSION]),
  /** Under `files/`, relative to the checkout. */
  files: v.array(SavedFile),
  /** At least those that are empty or have an unusual mode. */
  folders: v.array(PathWithMode),
  checkouts: v.optional(v.array(SavedCheckout), []),
  usualModes: v.optional(v.object({ file: v.number(), executable: v.number(), folder: v.number() })),
  /** The checked-out files whose mode is not the usual one. */
  modes: v.optional(v.array(PathWithMode), []),
  /** For a pack. `base` has the commits that a clone must have, and `isPartial` says that it may need more. */
  history: v.optional(
    v.object({
      repository: v.string(),
      head: v.nullable(ObjectId),
      base: v.array(ObjectId),
      isPartial: v.boolean(),
    }),
  ),
  /** Version 1 kept parts of the worktree's git folder under `git/`, where later ones store all of it. */
  gitFiles: v.optional(v.array(SavedFile), []),
  privateRefs: v.optional(
    v.array(
      v.object({
        name: v.pipe(v.string(), v.startsWith('refs/')),
        object: ObjectId,
      }),
    ),
    [],
  ),
});

export type Manifest = v.InferOutput<typeof Manifest>;
export type Layout = Omit<v.InferInput<typeof Manifest>, 'version' | 'files'>;
export type SavedFile = v.InferOutput<typeof SavedFile>;
export type SavedCheckout = v.InferOutput<typeof SavedCheckout>;

/** It is written last, so a backup that has one is whole. */
export function writeManifest(folder: string, files: readonly object[], layout: Layout): Promise<void> {
  return publish(path.join(folder, MANIFEST_NAME), `${JSON.stringify(toManifest(files, layout))}\n`);
}

export function toManifest(files: readonly object[], layout: Layout): Manifest {
  return v.parse(Manifest, { version: VERSION, files, ...layout });
}

export async function readManifest(folder: string): Promise<Manifest> {
  const file = path.join(folder, MANIFEST_NAME);
  return parseStored(file, readFileSync(file, 'utf8'), {
    schema: Manifest,
    newestVersion: VERSION,
    hintIfDamaged: `Copy what you need from ${folder}.`,
  });
}
