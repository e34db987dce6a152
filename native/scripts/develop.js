// Brings a clone up to date: dependencies, the addon with its declarations and programs, and the compiled TypeScript.
import { copyFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { buildPrograms } from './addon.js';
import { compileTypeScript } from './compile.js';
import { RUST_SOURCES } from './crates.js';
import { isStale } from './freshness.js';
import { installDependencies, root, runTool } from './run.js';
import { requireToolchain } from './toolchain.js';

const NAPI_BUILD = [
  ['build', '--release', '--no-js', '--no-const-enum'],
  ['--manifest-path', 'native/binding/Cargo.toml', '--output-dir', 'native/built', '--dts', 'addon.d.ts'],
  ['--dts-header', '// Generated from native/binding by `npm run build`.\n'],
  ['--', '--locked'],
].flat();

if (isStale('native/built/.stamp', RUST_SOURCES)) requireToolchain();

step('node_modules/.package-lock.json', ['package-lock.json'], installDependencies);

step('native/built/.stamp', RUST_SOURCES, () => {
  runTool('@napi-rs/cli', 'napi', NAPI_BUILD);
  copyFileSync(path.join(root, 'native/built/addon.d.ts'), path.join(root, 'ts/system/addon-api.ts'));
  buildPrograms();
  writeFileSync(path.join(root, 'native/built/.stamp'), '');
});

step('dist/.stamp', ['ts', 'tsconfig.json', 'package-lock.json', 'native/scripts'], () => {
  compileTypeScript();
  writeFileSync(path.join(root, 'dist/.stamp'), '');
});

/**
 * @param {string} output
 * @param {string[]} inputs
 * @param {() => void} build
 * @returns {void}
 */
function step(output, inputs, build) {
  if (isStale(output, inputs)) build();
}
