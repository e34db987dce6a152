// Copied into a service's folder as `start.mjs`: the one path that autostart needs, whichever generation is
// active. It can import nothing of ours.
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type * as Helper from './helper.js';
import type { State } from './records.js';

const folder = path.dirname(fileURLToPath(import.meta.url));
const file = path.join(folder, 'state.json');
const active = existsSync(file) ? (JSON.parse(readFileSync(file, 'utf8')) as State).active : null;
if (active) {
  const { main } = (await import(pathToFileURL(active.helper_path).href)) as typeof Helper;
  await main(folder, active, process.argv[2] ?? 'watch');
}
