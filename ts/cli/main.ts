import { CommanderError } from 'commander';
import { EXIT } from '../system/errors.js';
import { reportFailure, tolerateClosedPipes } from './output.js';
import { buildProgram, withDefaultCommand } from './program.js';

/** An action that does not end in success sets `process.exitCode`, or throws a `CoppiceError`. */
export async function main(typed: string[]): Promise<void> {
  tolerateClosedPipes();
  try {
    const args = withDefaultCommand(typed);
    const program = await buildProgram(args[0]);
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.usage;
    else process.exitCode = reportFailure('coppice', error);
  }
}
