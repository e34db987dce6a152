import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Command } from 'commander';

interface CommandModule {
  register(program: Command): void;
}

// In the order of `--help`. A module's actions load their own work with `import()`.
const COMMANDS: Record<string, () => Promise<CommandModule>> = {
  // Cleanup by hand.
  scan: () => import('./commands/scan.js'),
  clean: () => import('./commands/clean.js'),
  explain: () => import('./commands/explain.js'),
  undo: () => import('./commands/undo.js'),
  history: () => import('./commands/history.js'),
  recover: () => import('./commands/recover.js'),

  // Cleanup unattended.
  schedule: () => import('./commands/schedule.js'),
  pin: () => import('./commands/pin.js'),
  unpin: () => import('./commands/unpin.js'),
  task: () => import('./commands/task.js'),
  hooks: () => import('./commands/hooks.js'),

  // Orchestrators.
  managed: () => import('./commands/managed.js'),

  // Services.
  supervisor: () => import('./commands/supervisor.js'),

  // Migration.
  cutover: () => import('./commands/cutover.js'),

  // Setting up.
  doctor: () => import('./commands/doctor.js'),
  completion: () => import('./commands/completion.js'),
};

/** `scan` is the default command, but a misspelt command must not be taken for a path. */
export function withDefaultCommand(args: string[]): string[] {
  const [first = ''] = args;
  if (Object.hasOwn(COMMANDS, first) || /^(help|-h|--help|-V|--version)$/.test(first)) return args;
  return /^[a-z-]+$/.test(first) && !first.startsWith('-') && !existsSync(first) ? args : ['scan', ...args];
}

/** With the name of a command, loads only that one. */
export async function buildProgram(commandName = ''): Promise<Command> {
  const { version } = createRequire(import.meta.url)('../../package.json') as { version: string };
  const program = new Command('coppice')
    .description('Reclaim finished git worktrees and idle caches, with proof, a journal and undo.')
    .version(version)
    .addHelpText('after', '\nExample:\n  coppice scan ~/code')
    .exitOverride();
  const named = Object.entries(COMMANDS).filter(([name]) => name === commandName);
  const loaders = named.length > 0 ? named : Object.entries(COMMANDS);
  for (const module of await Promise.all(loaders.map(([, load]) => load()))) module.register(program);
  return program;
}
