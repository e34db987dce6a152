import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import os from 'node:os';
import path from 'node:path';
import { stateFolder } from '../settings/folders.js';

let passing: Promise<boolean> | undefined;

/** Whether the scanner has passed its self-test here. A pass lasts until coppice or the system is upgraded. */
export async function isScannerTrusted(): Promise<boolean> {
  const isTrusted = await (passing ??= recallOrTest());
  if (!isTrusted) passing = undefined;
  return isTrusted;
}

async function recallOrTest(): Promise<boolean> {
  const { version } = createRequire(import.meta.url)('../../package.json') as { version: string };
  const mark = path.join(stateFolder(), 'self-tests', `scanner-${version}-${process.arch}-${os.release()}`);
  if (existsSync(mark)) return true;
  const { selfTestScanner } = await import('./self-test.js');
  if ((await selfTestScanner()) !== null) return false;
  try {
    mkdirSync(path.dirname(mark), { recursive: true, mode: 0o700 });
    writeFileSync(mark, '');
  } catch {
    // Without the mark, the next run only tests again.
  }
  return true;
}
