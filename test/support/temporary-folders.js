import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { exec } from './programs.js';

/** Hides the machine's /tmp and /var/tmp from this sandbox. Only its own folder shows through. */
export function hideTemporaryFolders() {
  // With no sandbox, the tests that search these folders skip.
  if (!process.env.TEST_SANDBOX) return;
  const sandbox = path.dirname(process.env.XDG_RUNTIME_DIR);
  for (const folder of ['/var/tmp', '/tmp']) {
    const own = path.join(sandbox, 'private', folder);
    mkdirSync(own, { recursive: true });
    if (sandbox.startsWith(`${folder}/`)) {
      const point = path.join(own, path.relative(folder, sandbox));
      mkdirSync(point, { recursive: true });
      exec('mount', ['--bind', sandbox, point]);
    }
    exec('mount', ['--rbind', own, folder]);
  }
  // A search must not meet each thing a second time, by its other path.
  exec('mount', ['-t', 'tmpfs', 'none', path.join(sandbox, 'private')]);
}
