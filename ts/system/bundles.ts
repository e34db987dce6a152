// Compiling the commands takes longer than a small scan, so the build keeps what V8 made of each bundle.
// Node does the same by itself only from version 22, and only in a folder that it may write to.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { Script } from 'node:vm';
import { ownFile, ownRequire } from './own-files.js';

/** Runs `dist/bin/NAME.js`, and gives its exports. */
export function loadBundle(name: string): unknown {
  const bundle = { exports: {} };
  const compiled = compiledFile(name);
  const script = scriptOf(name, existsSync(compiled) ? readFileSync(compiled) : undefined);
  const run = script.runInThisContext() as (...words: unknown[]) => void;
  run(bundle.exports, ownRequire, bundle, sourceFile(name));
  return bundle.exports;
}

/** V8 compiles the source if it cannot use `cachedData`. */
export function scriptOf(name: string, cachedData?: Buffer): Script {
  const filename = sourceFile(name);
  const source = `(function (exports, require, module, __filename) {${readFileSync(filename, 'utf8')}\n})`;
  return new Script(source, { filename, cachedData });
}

/** V8 checks its version, but the code of another build of Node could crash it. The size tells builds apart. */
export function compiledFile(name: string): string {
  return ownFile(`dist/bin/compiled/${name}-${process.version}-${statSync(process.execPath).size}`);
}

function sourceFile(name: string): string {
  return ownFile(`dist/bin/${name}.js`);
}
