import { CommanderError } from 'commander';
import { addon } from '../system/addon.js';
import { CoppiceError, EXIT, usageError } from '../system/errors.js';
import { platform } from '../system/platform.js';
import { endProgramsOnSignals } from '../system/running-programs.js';
import { pinVariables } from '../system/surroundings.js';
import { printFailuresAsJson, printJsonFailure, reportFailure, tolerateClosedPipes } from './output.js';
import { buildProgram, withDefaultCommand } from './program.js';

/** `doctor` reports on the addon itself, and the others answer a shell or an agent, not a person. */
const WORK_WITHOUT_ADDON = new Set(['doctor', 'completion', 'completion-server', 'record']);
/** These start the user's own programs, which would inherit the refusal, or bring back what the user has asked for. */
const MAY_DOWNLOAD = new Set<unknown>(['supervisor', 'task', 'undo']);

/** An action that does not end in success sets `process.exitCode`, or throws a `CoppiceError`. */
export async function runCoppice(typed: string[]): Promise<void> {
  pinVariables();
  tolerateClosedPipes();
  endProgramsOnSignals();
  // What follows `--` belongs to another program.
  if (typed.find((word) => word === '--json' || word === '--') === '--json') printFailuresAsJson();
  process.once('beforeExit', reportStall);
  try {
    if (typed.length === 0) {
      addon();
      return await (await import('./overview/screen.js')).showOverview();
    }
    const args = withDefaultCommand(typed);
    const program = await buildProgram(args[0]);
    program.hook('preAction', (_program, action) => {
      // Without this, the first step to need the addon would give its failure as a reason of its own.
      if (WORK_WITHOUT_ADDON.has(action.name())) return;
      addon();
      if (!MAY_DOWNLOAD.has(args[0])) platform.refuseDownloads();
    });
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) process.exitCode = reportFailure('coppice', error);
    else if (error.exitCode !== 0) {
      // Commander has written its own message to stderr.
      printJsonFailure(usageError(error.message.replace(/^error: /, '')));
      process.exitCode = EXIT.usage;
    }
  } finally {
    process.off('beforeExit', reportStall);
  }
}

/** Node exits with 0 once it has nothing to wait for, even if the command has not finished. */
function reportStall(): void {
  const error = new CoppiceError('internal_error', 'The command stopped before it had finished.', {
    hint: 'This is a fault in coppice. Run the command again.',
  });
  process.exitCode = reportFailure('coppice', error);
}
