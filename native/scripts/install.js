// Runs on `npm install` and under node-gyp, where no dependency can be counted on.
import { copyFileSync, mkdirSync, readdirSync, renameSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { root, run } from './run.js';

const LIBRARY_NAMES = { darwin: 'libcoppice_binding.dylib', win32: 'coppice_binding.dll' };

if (process.argv.includes('--from-source') || !prebuiltLoads()) buildFromSource();

/** @returns {boolean} */
function prebuiltLoads() {
  const folder = path.join(root, 'native', 'prebuilt');
  /** @type {(name: string) => boolean} */
  const loads = (name) => {
    try {
      return Boolean(createRequire(import.meta.url)(path.join(folder, name)));
    } catch {
      return false;
    }
  };
  try {
    return readdirSync(folder).some(
      (name) => name.startsWith(`coppice.${process.platform}-${process.arch}`) && loads(name),
    );
  } catch {
    return false;
  }
}

/** @returns {void} */
function buildFromSource() {
  const targetFolder = path.resolve(root, process.env.CARGO_TARGET_DIR ?? 'target');
  run('cargo', ['build', '--release', '--locked', '-p', 'coppice-binding', '--target-dir', targetFolder], {
    ifMissing:
      'There is no prebuilt addon for this system, so install Rust (https://rustup.rs) and try again.',
  });
  const library = path.join(
    targetFolder,
    'release',
    LIBRARY_NAMES[process.platform] ?? 'libcoppice_binding.so',
  );
  const addon = path.join(root, 'native', 'built', 'coppice.node');
  mkdirSync(path.dirname(addon), { recursive: true });
  // Writing over a loaded addon would crash the process that has it mapped.
  copyFileSync(library, `${addon}.new`);
  renameSync(`${addon}.new`, addon);
}
