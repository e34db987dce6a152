// Preloaded with `--import`: no look at a file ever answers, so Node runs out of things to wait for.
import fs from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';

for (const name of ['open', 'readFile', 'readdir', 'stat', 'lstat', 'realpath']) {
  fs[name] = () => new Promise(() => {});
}
syncBuiltinESMExports();
