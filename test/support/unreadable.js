import { chmodSync, copyFileSync } from 'node:fs';
import path from 'node:path';
import { background, exec } from './programs.js';
import { scratchFolder } from './scratch.js';

/** The kernel keeps a process from its own user if that user may not read its program. */
export function startUnreadable(t, name) {
  const program = path.join(scratchFolder(), name);
  copyFileSync(exec('sh', ['-c', 'command -v sleep']), program);
  chmodSync(program, 0o111);
  return background(t, program, ['600'], { argv0: 'sleep' });
}
