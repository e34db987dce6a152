import { CoppiceError, errorCode, EXIT } from '../system/errors.js';
import { printable } from '../system/text.js';

/** A result, for stdout. Pass other people's text through `printable` first. */
export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

export function printJson(result: unknown): void {
  print(JSON.stringify(result, null, 2));
}

/** One line for stderr. */
export function notice(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/** A reader that goes away, as `head` does, must not stop work that is under way. */
export function tolerateClosedPipes(): void {
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error) => {
      if (errorCode(error) !== 'EPIPE') process.exitCode ||= EXIT.failed;
    });
  }
}

/** Gives the exit code. Only a fault of our own gets a stack trace. */
export function reportFailure(program: string, error: unknown): number {
  if (error instanceof CoppiceError) {
    notice(`${program}: ${error.message}`);
    if (error.hint) notice(`  ${error.hint}`);
    return error.exitCode;
  }
  if (error instanceof Error && error.name === 'AbortError') notice(`${program}: interrupted.`);
  else if (error instanceof Error && /^E[A-Z]+$/.test(errorCode(error) ?? '')) {
    notice(`${program}: ${error.message}`);
  } else process.stderr.write(`${program}: ${error instanceof Error ? error.stack : String(error)}\n`);
  return EXIT.failed;
}
