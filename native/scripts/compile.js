import { chmodSync, readdirSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { root, run, runTool } from './run.js';

// These read files that lie beside their code.
const PACKAGES_WITH_FILES = ['@pnpm/tabtab', 'ps-list', 'systeminformation'];

/**
 * Compiles `ts/` into `dist/`.
 * @returns {void}
 */
export function compileTypeScript() {
  runTool('typescript', 'tsc', []);
  const bin = path.join(root, 'dist/bin');
  // Node takes longer to load a few hundred modules than a small scan takes, so each program is one CommonJS file.
  writeFileSync(path.join(bin, 'package.json'), '{ "type": "commonjs" }\n');
  bundle('ts/bin/coppice.ts', 'coppice.js');
  bundle('ts/bin/coppice-hook.ts', 'coppice-hook.js');
  bundle('ts/cli/main.ts', 'main.js', PACKAGES_WITH_FILES);
  bundle('ts/cli/quick-save.ts', 'quick-save.js');
  // An agent waits for its hook, which edits no settings and shows no stack trace.
  bundle('ts/cli/hooks/run.ts', 'hook.js', ['./json-settings.js'], { minify: true });
  bundle('ts/bin/check-path-use.ts', 'check-path-use.js');
  bundle('ts/bin/check-path-use.ts', 'check-path-use.cjs');
  bundle('ts/bin/guard.ts', 'guard.js');
  for (const name of readdirSync(bin)) if (name.endsWith('js')) chmodSync(path.join(bin, name), 0o755);
  run(process.execPath, ['native/scripts/precompile.js', 'main', 'quick-save', 'hook']);
}

/**
 * @param {string} source
 * @param {string} name
 * @param {string[]} external
 * @param {{ minify?: boolean }} options
 * @returns {void}
 */
function bundle(source, name, external = [], options = {}) {
  createRequire(import.meta.url)('esbuild').buildSync({
    absWorkingDir: root,
    entryPoints: [source],
    outfile: path.join('dist/bin', name),
    bundle: true,
    external,
    ...options,
    platform: 'node',
    target: 'node20.17',
    supported: { 'dynamic-import': false },
    // The `main` of jsonc-parser loads its parts in a way that no bundler can follow.
    mainFields: ['module', 'main'],
    define: { 'import.meta.url': 'bundleUrl' },
    banner: { js: "'use strict';\nconst bundleUrl = require('node:url').pathToFileURL(__filename).href;" },
  });
}
