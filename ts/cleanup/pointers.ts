// What in one checkout points elsewhere: links, Python's editable installs and git's hooks path.
import { readFile } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import pMap from 'p-map';
import type { Checkout } from '../engine/target.js';
import type { GitConfig } from '../git/config.js';
import { fromBytes, toBytes } from '../system/path-bytes.js';
import { isWithin, realPath, realPathSoFar } from '../system/paths.js';
import type { Tree } from '../system/tree.js';

const EDITABLE_ENDINGS = ['.pth', '.egg-link', '_finder.py'];
const LARGEST_EDITABLE_BYTES = 1024 ** 2;
const READS_AT_ONCE = 16;

export interface Pointer {
  kind: 'link' | 'editable install' | 'core.hooksPath';
  source: string;
  target: string;
}

export async function findPointers(checkout: Checkout, tree: Tree): Promise<Pointer[]> {
  const written: Pointer[] = (await tree.outwardLinks()).map(({ path: link, target }) => ({
    kind: 'link',
    source: path.join(checkout.path, link),
    target,
  }));
  for (const file of await tree.findFiles('site-packages', EDITABLE_ENDINGS)) {
    if (file.kind !== 'file' || file.size > LARGEST_EDITABLE_BYTES) continue;
    const source = path.join(checkout.path, file.path);
    const targets = editableTargets(source, fromBytes(await readFile(toBytes(source))));
    written.push(...targets.map((target) => ({ kind: 'editable install', source, target }) as const));
  }
  const isOwn = (target: string): boolean =>
    isWithin(target, checkout.path) &&
    !checkout.foreignFolders.some((folder) => isWithin(target, path.join(checkout.path, folder)));
  const resolved = await pMap(written, (pointer) => resolve(pointer, path.dirname(pointer.source)), {
    concurrency: READS_AT_ONCE,
  });
  return resolved.flat().filter(({ target }) => !isOwn(target));
}

/** A relative hooks path is each checkout's own, unless it climbs out. */
export async function hooksPointers({ repository }: Checkout, config: GitConfig): Promise<Pointer[]> {
  const target = config.get('core.hookspath')?.replace(/^~(?=\/)/, os.homedir());
  if (!target || !(path.isAbsolute(target) || target.startsWith('..'))) return [];
  return resolve({ kind: 'core.hooksPath', source: repository.path, target }, repository.path);
}

/** Both the first hop and the end of the chain count, since removing either breaks it. */
async function resolve(pointer: Pointer, from: string): Promise<Pointer[]> {
  const written = path.resolve(from, pointer.target);
  const firstHop = path.join(await realPathSoFar(path.dirname(written)), path.basename(written));
  const end = await realPath(pointer.kind === 'link' ? pointer.source : written).catch(() => firstHop);
  return [...new Set([written, firstHop, end])].map((target) => ({ ...pointer, target }));
}

function editableTargets(file: string, text: string): string[] {
  // A finder holds a dictionary from package names to absolute paths.
  if (file.endsWith('.py')) {
    const strings = [...text.matchAll(/(['"])([^'"\n]+)\1/g)].map(([, , string = '']) => string);
    return strings.filter((string) => path.isAbsolute(string));
  }
  return text.split(/\r?\n/).filter((line) => line.trim() !== '' && !/^(#|import\s)/.test(line));
}
