// A watcher runs from its own copy of the code, which an update of this package cannot pull away.
import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { publish } from '../../durable/publish.js';
import { addonFile } from '../../system/addon.js';
import { unlessMissing } from '../../system/errors.js';
import { ownFile, ownRequire } from '../../system/own-files.js';
import type { Target } from '../handoff/values.js';
import type { Layout } from '../layout.js';
import { sha256 } from '../records.js';
import { relayProgram } from '../relay-program.js';

const DIST = ownFile('dist');
const FOLDERS = ['supervisor', 'autostart', 'durable', 'settings', 'system'];
const HELPER = 'dist/supervisor/helper.js';
const ADDON = 'native/built/coppice.node';
const MANIFEST = 'manifest.json';
// Windows limits the length of a path.
const FOLDER_NAME_LENGTH = 16;

type Helper = Pick<Target, 'helper_path' | 'helper_hash'>;

/** Writes only what is missing or different, so it also repairs a copy that was cut short. */
export async function publishCopy(layout: Layout): Promise<Helper> {
  const files = await gatherFiles();
  const manifest = JSON.stringify(
    Object.fromEntries([...files].map(([name, bytes]) => [name, sha256(bytes)])),
  );
  const hash = sha256(manifest);
  const folder = path.join(layout.copies, hash.slice(0, FOLDER_NAME_LENGTH));
  files.set(MANIFEST, Buffer.from(manifest));
  for (const [name, bytes] of files) {
    await publishIfChanged(path.join(folder, name), bytes, name === relayProgram(ADDON) ? 0o700 : undefined);
  }
  await publishIfChanged(layout.launcher, await readFile(path.join(DIST, 'supervisor/launcher.js')));
  return { helper_path: path.join(folder, HELPER), helper_hash: hash };
}

export function copyFolder({ helper_path }: Helper): string {
  return path.resolve(helper_path, '../../..');
}

export async function isCopyIntact(helper: Helper): Promise<boolean> {
  const read = async (name: string): Promise<Buffer | string> =>
    (await unlessMissing(readFile(path.join(copyFolder(helper), name)))) ?? '';
  const manifest = await read(MANIFEST);
  if (sha256(manifest) !== helper.helper_hash) return false;
  for (const [name, hash] of Object.entries(JSON.parse(manifest.toString()) as Record<string, string>)) {
    if (sha256(await read(name)) !== hash) return false;
  }
  return true;
}

async function gatherFiles(): Promise<Map<string, Buffer>> {
  const files = new Map<string, Buffer>([
    ['package.json', Buffer.from('{"type":"module"}\n')],
    [ADDON, await readFile(addonFile())],
    [relayProgram(ADDON), await readFile(relayProgram())],
    ['node_modules/valibot/package.json', Buffer.from('{"exports":"./index.mjs"}\n')],
    [
      'node_modules/valibot/index.mjs',
      await readFile(path.join(ownRequire.resolve('valibot'), '../index.mjs')),
    ],
  ]);
  for (const folder of FOLDERS) {
    const names = await readdir(path.join(DIST, folder), { recursive: true });
    for (const name of names.filter((each) => each.endsWith('.js')).toSorted()) {
      files.set(
        `dist/${folder}/${name.replaceAll(path.sep, '/')}`,
        await readFile(path.join(DIST, folder, name)),
      );
    }
  }
  return files;
}

async function publishIfChanged(file: string, bytes: Buffer, mode?: number): Promise<void> {
  if (!(await unlessMissing(readFile(file)))?.equals(bytes)) await publish(file, bytes, { mode });
}
