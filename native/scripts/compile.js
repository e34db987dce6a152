import { chmodSync, readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { root, runTool } from './run.js';

/**
 * Compiles `ts/` into `dist/`.
 * @returns {void}
 */
export function compileTypeScript() {
  runTool('typescript', 'tsc', []);
  // Scripts call `check-path-use` in loops. As one CommonJS file it starts without Node's loader of modules,
  // which takes longer than the scan. The file lies as deep as `system/addon.js`, so that finds the addon as ever.
  createRequire(import.meta.url)('esbuild').buildSync({
    absWorkingDir: root,
    entryPoints: ['dist/bin/check-path-use.js'],
    outfile: 'dist/bin/check-path-use.cjs',
    bundle: true,
    platform: 'node',
    define: { 'import.meta.url': 'bundleUrl' },
    banner: { js: "'use strict';\nconst bundleUrl = require('node:url').pathToFileURL(__filename).href;" },
  });
  for (const name of readdirSync(path.join(root, 'dist/bin'))) {
    if (name.endsWith('js')) chmodSync(path.join(root, 'dist/bin', name), 0o755);
  }
}
