import { fileURLToPath } from 'node:url';

/** How another program starts this coppice, whatever its PATH. */
export function ownCommand(...args: string[]): string[] {
  return [process.execPath, fileURLToPath(new URL('../bin/coppice.js', import.meta.url)), ...args];
}
