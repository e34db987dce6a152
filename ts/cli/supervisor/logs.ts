import { existsSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import { notInstalled } from '../../supervisor/installer/state.js';
import { layoutOf } from '../../supervisor/layout.js';
import { followLog, tailLog } from '../../supervisor/log-reader.js';
import { usageError } from '../../system/errors.js';
import { printable } from '../../system/text.js';
import { print } from '../output.js';

export async function showLog(name: string, flags: { lines: string; follow?: true }): Promise<void> {
  const layout = layoutOf(name);
  if (!/^\d+$/.test(flags.lines)) throw usageError(`--lines wants a whole number, but got "${flags.lines}".`);
  if (!existsSync(layout.state)) throw notInstalled(layout);
  const { lines, offset } = await tailLog(layout.log, Number(flags.lines));
  if (lines.length > 0) print(lines.map(readableLine).join('\n'));
  if (!flags.follow) return;
  let hasReader = true;
  process.stdout.once('error', () => (hasReader = false));
  for await (const line of followLog(layout.log, offset)) {
    if (!hasReader) return;
    print(readableLine(line));
  }
}

/** Colours are dropped and tabs kept, since both are everyday output. Any other control is escaped. */
export function readableLine(line: string): string {
  return stripVTControlCharacters(line).split('\t').map(printable).join('\t');
}
