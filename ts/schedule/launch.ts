import path from 'node:path';
import { AGENT_SIGNS } from '../agents/signs.js';
import { handOver } from '../system/hand-over.js';
import { ownCommand } from '../system/own-command.js';
import { variables } from '../system/surroundings.js';

// With these, the run would look like one more leftover of the agent's.
const AGENTS_VARIABLES = new Set(
  AGENT_SIGNS.flatMap(({ markers, pidVariable = [] }) => markers.concat(pidVariable)),
);

/** Starts a coppice that outlives a hook. A process uses each folder that it works in or names, so it gets neither. */
export async function launchFromHook(
  words: string[],
  log: string,
  more: NodeJS.ProcessEnv = {},
): Promise<void> {
  const [node = '', ...args] = ownCommand(...words);
  const inherited = Object.entries(variables()).filter(([name]) => !AGENTS_VARIABLES.has(name));
  await handOver(node, args, {
    cwd: path.parse(node).root,
    env: { ...Object.fromEntries(inherited), ...more },
    log,
  });
}
