import { existsSync } from 'node:fs';
import { ownFile, ownRequire } from './own-files.js';

/** How another program starts this coppice, whatever its PATH. */
export function ownCommand(...args: string[]): string[] {
  return [lastingNodePath(), ownFile('dist/bin/coppice.js'), ...args];
}

/** Homebrew and snap delete a version's folder after an upgrade, and keep a link to the current one. */
export function lastingNodePath(): string {
  const linked = process.execPath
    .replace(/\/Cellar\/([^/]+)\/[^/]+\//, '/opt/$1/')
    .replace(/^(\/snap\/[^/]+)\/\d+\//, '$1/current/');
  return existsSync(linked) ? linked : process.execPath;
}

export function ownVersion(): string {
  return (ownRequire(ownFile('package.json')) as { version: string }).version;
}
