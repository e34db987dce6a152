import { readFile } from 'node:fs/promises';
import path from 'node:path';
import * as v from 'valibot';
import { publish } from '../../durable/publish.js';
import { CoppiceError } from '../../system/errors.js';

const RelativePath = v.pipe(
  v.string(),
  v.check((text) => !path.isAbsolute(text) && !text.split('/').includes('..'), 'a path leaves its folder'),
);

const SavedFile = v.object({
  path: RelativePath,
  kind: v.picklist(['file', 'link']),
  mode: v.number(),
  size: v.number(),
  /** `own` is put back. `stripped` replaces the checked-out file. `reference` is only there to be read. */
  role: v.picklist(['own', 'stripped', 'reference']),
});

const Manifest = v.object({
  version: v.literal(1),
  /** Under `files/`, relative to the checkout. */
  files: v.array(SavedFile),
  /** The folders on the way to those files. */
  folders: v.array(v.object({ path: RelativePath, mode: v.number() })),
  /** Under `git/`, relative to the worktree's admin folder. */
  gitFiles: v.array(SavedFile),
  privateRefs: v.array(
    v.object({
      name: v.pipe(v.string(), v.startsWith('refs/')),
      object: v.pipe(v.string(), v.hexadecimal()),
    }),
  ),
});

export type Manifest = v.InferOutput<typeof Manifest>;
export type SavedFile = v.InferOutput<typeof SavedFile>;
export type Role = SavedFile['role'];

/** Written last, so a parcel that has one is whole. */
export function writeManifest(parcel: string, manifest: Omit<Manifest, 'version'>): Promise<void> {
  return publish(
    path.join(parcel, 'manifest.json'),
    `${JSON.stringify({ version: 1, ...manifest }, null, 2)}\n`,
  );
}

export async function readManifest(parcel: string): Promise<Manifest> {
  const file = path.join(parcel, 'manifest.json');
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), Manifest), await readFile(file, 'utf8'));
  if (parsed.success) return parsed.output;
  throw new CoppiceError('saved_files_damaged', `Cannot read ${file}: ${parsed.issues[0].message}`, {
    hint: `Copy what you need from ${parcel}.`,
  });
}
