import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import type * as Addon from './addon-api.js';
import { CoppiceError, errorCode, errorMessage } from './errors.js';

const PREBUILT = `prebuilt/coppice.${process.platform}-${process.arch}`;
const LOCATIONS = ['built/coppice', ...['-gnu', '-musl', '-msvc', ''].map((abi) => PREBUILT + abi)];

interface Loaded {
  api: typeof Addon;
  file: string;
}

let loaded: Loaded | undefined;

export function addon(): typeof Addon {
  return (loaded ??= load()).api;
}

export function addonFile(): string {
  return (loaded ??= load()).file;
}

function load(): Loaded {
  const require = createRequire(import.meta.url);
  const failures: string[] = [];
  for (const location of LOCATIONS) {
    try {
      const file = require.resolve(`../../native/${location}.node`);
      return { api: require(file) as typeof Addon, file };
    } catch (error) {
      if (errorCode(error) !== 'MODULE_NOT_FOUND') failures.push(errorMessage(error));
    }
  }
  const script = fileURLToPath(new URL('../../native/scripts/install.js', import.meta.url));
  throw new CoppiceError(
    'addon_unavailable',
    `The native addon ${failures.length > 0 ? `does not load: ${failures.join('; ')}` : 'is not built'}.`,
    { hint: `Build it, with Rust installed: node ${JSON.stringify(script)} --from-source` },
  );
}
