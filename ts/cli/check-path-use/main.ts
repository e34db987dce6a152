import { observe } from '../../path-use/observe.js';
import type { PathUseState } from '../../path-use/types.js';
import { print, reportFailure, tolerateClosedPipes } from '../output.js';
import { HELP, parseFlags } from './flags.js';

const EXIT_CODES: Record<PathUseState, number> = { clear_observation: 0, unknown: 2, blocked: 3 };

export async function main(args: string[]): Promise<void> {
  // Whatever goes wrong from here on, the answer is not "clear".
  process.exitCode = EXIT_CODES.unknown;
  tolerateClosedPipes();
  try {
    const flags = parseFlags(args);
    if (flags === 'help') {
      print(HELP);
      process.exitCode = 0;
      return;
    }
    const [[use], { render }] = await Promise.all([
      observe([flags.target], flags.options, { skipSelf: true }),
      flags.json ? import('./json.js') : import('./plain.js'),
    ]);
    if (use === undefined) return;
    print(render(use));
    process.exitCode = EXIT_CODES[use.state];
  } catch (error) {
    reportFailure('check-path-use', error);
  }
}
