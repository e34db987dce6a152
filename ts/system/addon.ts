import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import type * as Addon from './addon-api.js';
import { CoppiceError, errorCode, errorMessage } from './errors.js';
import { ownFile, ownRequire } from './own-files.js';
import { suggestedCommand } from './text.js';

const SYSTEM = `${process.platform}-${process.arch}`;
const PREBUILT = `prebuilt/coppice.${SYSTEM}`;
const LOCATIONS = ['built/coppice', ...['-msvc', '-gnu', '-musl', ''].map((abi) => PREBUILT + abi)];

let loaded: ReturnType<typeof load> | undefined;

export function addon(): typeof Addon {
  return (loaded ??= load()).api;
}

export function addonFile(): string {
  return (loaded ??= load()).file;
}

function load(): { api: typeof Addon; file: string } {
  const failures: string[] = [];
  for (const location of LOCATIONS) {
    try {
      const file = ownRequire.resolve(ownFile(`native/${location}.node`));
      return { api: ownRequire(file) as typeof Addon, file };
    } catch (error) {
      if (errorCode(error) !== 'MODULE_NOT_FOUND') failures.push(errorMessage(error));
    }
  }
  throw unavailable(failures);
}

function unavailable(failures: string[]): CoppiceError {
  const native = ownFile('native');
  const prebuilt = path.join(native, 'prebuilt');
  const others = (existsSync(prebuilt) ? readdirSync(prebuilt) : []).flatMap(
    (name) => /^coppice\.(.+)\.node$/.exec(name)?.[1] ?? [],
  );
  const message =
    failures.length > 0
      ? `The native addon does not load on ${SYSTEM}: ${failures.join('; ')}`
      : `This copy has no native addon for ${SYSTEM}${others.length > 0 ? `, only for ${others.join(', ')}` : ''}.`;
  const build = suggestedCommand('node', path.join(native, 'scripts', 'install.js'), '--from-source');
  return new CoppiceError('addon_unavailable', message, {
    hint: `Install a tarball that was packed for this system, or build the addon with Rust: ${build}`,
  });
}
