// Brings a clone up to date: dependencies, the addon with its declarations, and the compiled TypeScript.
import { copyFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { compileTypeScript } from './compile.js';
import { installDependencies, root, runTool } from './run.js';

const NAPI_BUILD = [
  ['build', '--release', '--no-js', '--no-const-enum'],
  ['--manifest-path', 'native/binding/Cargo.toml', '--output-dir', 'native/built', '--dts', 'addon.d.ts'],
  ['--dts-header', '// Generated from native/binding by `npm run build`.\n'],
  ['--', '--locked'],
].flat();

step('node_modules/.package-lock.json', ['package-lock.json'], installDependencies);

step('native/built/.stamp', ['native/core', 'native/binding', 'Cargo.toml', 'Cargo.lock'], () => {
  runTool('@napi-rs/cli', 'napi', NAPI_BUILD);
  copyFileSync(path.join(root, 'native/built/addon.d.ts'), path.join(root, 'ts/system/addon-api.ts'));
  writeFileSync(path.join(root, 'native/built/.stamp'), '');
});

step('dist/.stamp', ['ts', 'tsconfig.json'], () => {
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
  if (inputs.some((input) => newestMs(input) > newestMs(output))) build();
}

/**
 * @param {string} name
 * @returns {number}
 */
function newestMs(name) {
  const stats = statSync(path.join(root, name), { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.mtimeMs ?? 0;
  const children = readdirSync(path.join(root, name)).map((child) => newestMs(path.join(name, child)));
  return Math.max(stats.mtimeMs, ...children);
}
