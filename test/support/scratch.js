import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** A new folder, which the runner removes with the sandbox. */
export function scratchFolder() {
  // Only the native call expands a short name, as in Windows's C:\Users\RUNNER~1.
  return realpathSync.native(mkdtempSync(path.join(os.tmpdir(), 's-')));
}

/** Writes `{ 'relative/path': content }` below a folder. */
export function writeFiles(folder, contents) {
  for (const [name, content] of Object.entries(contents)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), content);
  }
  return folder;
}

/** Gives this test, and all that it starts, its own settings and state. */
export function freshHome() {
  process.env.HOME = scratchFolder();
  process.env.XDG_CONFIG_HOME = path.join(process.env.HOME, '.config');
  process.env.XDG_STATE_HOME = path.join(process.env.HOME, '.local/state');
  return process.env.HOME;
}
