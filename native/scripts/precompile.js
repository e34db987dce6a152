// `precompile.js NAME...`: stores V8's code for those bundles. It changes V8's flags, so it has a process of its own.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { compiledFile, scriptOf } from '../../dist/system/bundles.js';

// V8 compares only the length of the source, so what another Node made of an older bundle must go.
const folder = path.dirname(compiledFile('main'));
rmSync(folder, { recursive: true, force: true });
mkdirSync(folder);

for (const name of process.argv.slice(2)) {
  // V8 would leave each function until its first call, and it refuses code that was stored under other flags.
  setFlagsFromString('--no-lazy');
  const script = scriptOf(name);
  setFlagsFromString('--lazy');
  writeFileSync(compiledFile(name), script.createCachedData());
}
