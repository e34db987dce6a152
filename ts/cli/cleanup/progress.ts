import type { Progress } from '../../engine/types.js';
import { formatSize } from '../../system/units.js';
import { plural } from '../../system/text.js';
import { notice } from '../output.js';
import { firstColumns, shortPaths } from './style.js';

const REDRAW_MS = 80;
const ERASE_LINE = '\r\u001B[2K';

/** One line on stderr, on a terminal only. A prompt library's spinner would turn Ctrl-C into an immediate exit. */
export class ProgressLine {
  #phase: Progress['phase'] | undefined;
  #phaseStartedMs = 0;
  #drawnMs = performance.now();
  #isShown = false;

  readonly update = (progress: Progress): void => {
    const nowMs = performance.now();
    if (progress.phase !== this.#phase) {
      [this.#phase, this.#phaseStartedMs] = [progress.phase, nowMs - REDRAW_MS];
    }
    if (progress.phase === 'waiting') {
      this.erase();
      notice(`Waiting for another coppice to finish in ${progress.path}.`);
    } else if (process.stderr.isTTY && process.env.TERM !== 'dumb' && nowMs - this.#drawnMs >= REDRAW_MS) {
      const line = describe(progress, (nowMs - this.#phaseStartedMs) / 1000);
      process.stderr.write(ERASE_LINE + firstColumns(line, (process.stderr.columns || 80) - 1));
      [this.#drawnMs, this.#isShown] = [nowMs, true];
    }
  };

  erase(): void {
    if (this.#isShown) process.stderr.write(ERASE_LINE);
    this.#isShown = false;
  }
}

export async function withProgress<T>(work: (line: ProgressLine) => Promise<T>): Promise<T> {
  const line = new ProgressLine();
  try {
    return await work(line);
  } finally {
    line.erase();
  }
}

function describe({ phase, path, entries, bytes, done = 0, total }: Progress, seconds: number): string {
  if (phase === 'searching') return `Searching ${plural(entries, 'folder')} in ${shortPaths(path)}`;
  if (phase === 'fetching') return `Fetching ${shortPaths(path)}`;
  const rate = Math.round(entries / seconds).toLocaleString('en-US');
  const verb = phase === 'scanning' ? 'Scanning' : 'Deleting';
  const part = total === undefined ? '' : `${Math.min(done + 1, total)} of ${total}: `;
  return `${verb} ${part}${plural(entries, 'file')}, ${formatSize(bytes)}, ${rate}/s  ${shortPaths(path)}`;
}
