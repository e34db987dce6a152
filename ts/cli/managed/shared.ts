import { type Command, InvalidArgumentError } from 'commander';
import type { Binding } from '../../managed/binding.js';
import { EXIT } from '../../system/errors.js';
import { notice, print, reportFailure } from '../output.js';

// The longest that a timer can wait is a little over twice this.
const MOST_SECONDS = 1_000_000;

export async function bindingOf(command: Command): Promise<Binding> {
  const { readBinding } = await import('../../managed/binding.js');
  const { tasks = process.env.COPPICE_TASKS } = command.optsWithGlobals<{ tasks?: string }>();
  return readBinding({ ...process.env, COPPICE_TASKS: tasks });
}

export async function needLedger(command: Command, name = command.name()): Promise<Binding> {
  const binding = await bindingOf(command);
  (await import('../../managed/sources/open.js')).requireLedger(binding, name);
  return binding;
}

/** The action of a step of the contract, for which every failure is exit 2. */
export function step<Flags>(work: (binding: Binding, flags: Flags) => Promise<void>) {
  return async (flags: Flags, command: Command): Promise<void> => {
    try {
      await work(await bindingOf(command), flags);
    } catch (error) {
      reportFailure('coppice', error);
      process.exitCode = EXIT.usage;
    }
  };
}

export function printLine(result: unknown): void {
  print(JSON.stringify(result));
}

export function conclude(isComplete: boolean, errors: readonly string[]): void {
  for (const error of errors) notice(`coppice: ${error}`);
  if (!isComplete) process.exitCode = EXIT.usage;
}

export function count(text: string): number {
  if (/^0*[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It wants a whole number of 1 or more.');
}

export function seconds(text: string): number {
  if (/^\d+(\.\d+)?$/.test(text) && Number(text) > 0 && Number(text) <= MOST_SECONDS) return Number(text);
  throw new InvalidArgumentError(`It wants a number of seconds above 0, up to ${MOST_SECONDS}.`);
}
