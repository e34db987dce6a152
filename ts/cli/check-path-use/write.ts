import { writeSync } from 'node:fs';
import { errorCode } from '../../system/errors.js';
import { tolerateClosedPipes } from '../output.js';

/** Goes around `process.stdout` where it can, since setting that up takes longer than a scan. */
export function writeResult(text: string): void {
  const bytes = Buffer.from(`${text}\n`);
  let written = 0;
  try {
    // A Windows console needs the stream, to turn UTF-8 into its own encoding.
    if (process.platform !== 'win32') while (written < bytes.length) written += writeSync(1, bytes, written);
  } catch (error) {
    if (errorCode(error) === 'EPIPE') return;
    // The stream can wait for a full pipe that someone has made non-blocking.
    if (errorCode(error) !== 'EAGAIN') throw error;
  }
  if (written === bytes.length) return;
  tolerateClosedPipes();
  process.stdout.write(bytes.subarray(written));
}
