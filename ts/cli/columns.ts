import stringWidth from 'fast-string-width';
import { printable } from '../system/text.js';
import { print } from './output.js';

/** Lines up the cells, which may be other people's text. The last column is left to run on. */
export function columns(rows: readonly (readonly string[])[]): string {
  const cells = rows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [index, cell] of row.entries()) {
      widths[index] = Math.max(widths[index] ?? 0, stringWidth(cell));
    }
  }
  const pad = (cell: string, index: number): string =>
    cell + ' '.repeat((widths[index] ?? 0) - stringWidth(cell));
  return cells.map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}

export function printTable(header: string[], rows: string[][], ifEmpty: string): void {
  print(rows.length === 0 ? ifEmpty : columns([header, ...rows]));
}
