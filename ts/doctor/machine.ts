import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { addon } from '../system/addon.js';
import { isDiskFull } from '../system/errors.js';
import { realPath } from '../system/paths.js';
import { Tree } from '../system/tree.js';
import { fail, type Finding, ok, warn } from './finding.js';

const LINUX_FEATURES = [
  { name: 'pidfd', since: [5, 3] },
  { name: 'openat2', since: [5, 6] },
  { name: 'mount ids in statx', since: [5, 8] },
] as const;

export function checkAddon(): Finding[] {
  addon();
  return [ok(`loads in Node ${process.versions.node} on ${process.platform}-${process.arch}`)];
}

export function checkKernel(): Finding[] {
  const system = `${os.type()} ${os.release()}`;
  if (process.platform !== 'linux') return [ok(system)];
  const [major = 0, minor = 0] = os
    .release()
    .split('.')
    .map((part) => Number.parseInt(part, 10));
  const lacking = LINUX_FEATURES.filter(
    ({ since }) => major < since[0] || (major === since[0] && minor < since[1]),
  );
  const names = (features: readonly { name: string }[]): string =>
    features.map(({ name }) => name).join(', ');
  if (lacking.length === 0) return [ok(`${system}, new enough for ${names(LINUX_FEATURES)}`)];
  return [
    warn(`${system} lacks ${names(lacking)}, so coppice takes slower routes.`, 'Linux 5.8 has them all.'),
  ];
}

/** A version number says nothing of a seccomp filter, so the deleter is tried on a scratch folder. */
export async function checkDeleter(): Promise<Finding[]> {
  let scratch: string | undefined;
  try {
    scratch = await realPath(await mkdtemp(path.join(os.tmpdir(), 'coppice-doctor-')));
    const [doomed, outside] = [path.join(scratch, 'doomed'), path.join(scratch, 'outside')];
    for (const folder of [doomed, outside]) {
      await mkdir(folder);
      await writeFile(path.join(folder, 'file'), '');
    }
    await symlink(outside, path.join(doomed, 'link'), 'junction');
    await Tree.with(doomed, (tree) => tree.delete());
    if (!existsSync(doomed) && existsSync(path.join(outside, 'file')))
      return [ok('removes a scratch folder and follows no link')];
    return [
      fail(
        'It did not remove exactly its scratch folder.',
        'Do not run `coppice clean` on this machine, and report this.',
      ),
    ];
  } catch (error) {
    if (!isDiskFull(error)) throw error;
    return [warn(`It was not tried, since ${os.tmpdir()} is full.`, 'Set TMPDIR to a folder with room.')];
  } finally {
    if (scratch) await rm(scratch, { recursive: true });
  }
}
