// Codex skips a hook, in silence, unless its `config.toml` has a hash of the hook as the user last reviewed it.
import path from 'node:path';
import * as v from 'valibot';
import { readTextFile, withoutBom } from '../settings/text-file.js';
import { realPathSoFar } from '../system/paths.js';
import type { InstalledHandler } from './hooks/json-format.js';

export const TRUST_STEP =
  'Codex skips a new or changed hook until you trust it. Start Codex, type /hooks and trust them.';

const State = v.object({ trusted_hash: v.optional(v.string()), enabled: v.optional(v.boolean()) });
const Config = v.object({
  features: v.optional(v.object({ hooks: v.optional(v.boolean()) }), {}),
  hooks: v.optional(v.object({ state: v.optional(v.record(v.string(), State), {}) }), {}),
});

/** Why Codex will not run these handlers of `file`, each with what to do. */
export async function trustObstacles(
  home: string,
  file: string,
  handlers: readonly InstalledHandler[],
): Promise<string[]> {
  // Every hook loads this file, and needs neither.
  const [{ parse }, { createHash }] = await Promise.all([import('smol-toml'), import('node:crypto')]);
  const configFile = path.join(home, 'config.toml');
  const text = withoutBom((await readTextFile(configFile)) ?? '');
  let config: v.InferOutput<typeof Config>;
  try {
    config = v.parse(Config, parse(text));
  } catch {
    return [`Codex cannot have trusted them, since ${configFile} is not valid. Start Codex to see why.`];
  }
  if (config.features.hooks === false) return [`${configFile} sets features.hooks to false. Take that out.`];

  // Codex spells its own folder as a real path if a variable names it.
  const spellings = [file, path.join(await realPathSoFar(path.dirname(file)), path.basename(file))];
  const states = handlers.map(({ event, place: [, , group, , index], handler }) => {
    const eventName = event.replace(/(?<=.)[A-Z]/g, '_$&').toLowerCase();
    const hash = `sha256:${createHash('sha256').update(identityOf(eventName, handler)).digest('hex')}`;
    return spellings
      .map((each) => config.hooks.state[`${each}:${eventName}:${group}:${index}`])
      .find((state) => state?.trusted_hash === hash);
  });
  if (states.includes(undefined)) return [TRUST_STEP];
  const isOff = states.some((state) => state?.enabled === false);
  return isOff ? ['One is turned off. Start Codex, type /hooks and turn it on.'] : [];
}

/** The keys are in sorted order, as Codex has them. */
function identityOf(event_name: string, { command, timeout, type }: InstalledHandler['handler']): string {
  return JSON.stringify({ event_name, hooks: [{ async: false, command, timeout, type }] });
}
