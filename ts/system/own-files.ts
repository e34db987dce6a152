// The one place that asks where this code lies. The bundles in `bin/` lie as deep as this file, so it holds for them.
import { createRequire } from 'node:module';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const PACKAGE_FOLDER = path.resolve(fileURLToPath(import.meta.url), '../../..');

/** Finds our dependencies, and loads JSON and addons. */
export const ownRequire = createRequire(import.meta.url);

export function ownFile(relativePath: string): string {
  return path.join(PACKAGE_FOLDER, relativePath);
}

/** For a dependency that is only a module, and that stays out of the bundles. */
export function importPackage(name: string): Promise<unknown> {
  return (ownRequire(ownFile('dist/system/import-package.cjs')) as (name: string) => Promise<unknown>)(name);
}
