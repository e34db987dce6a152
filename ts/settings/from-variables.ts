import path from 'node:path';
import { BOOLEANS, defaultSettings, KEYS, type Settings, variableFor } from './settings.js';
import { invalidSettings, READERS } from './values.js';

/** An empty variable counts as unset. */
export function settingsFromVariables(env: NodeJS.ProcessEnv): Partial<Settings> {
  return Object.fromEntries(
    (Object.keys(KEYS) as (keyof Settings)[]).flatMap((name) => {
      const variable = variableFor(KEYS[name]);
      const text = env[variable]?.trim();
      return text ? [[name, READERS[name](asInFile(name, text), variable)]] : [];
    }),
  );
}

function asInFile(name: keyof Settings, text: string): unknown {
  if (name === 'extraCaches') throw invalidSettings('Extra caches can be set only in config.toml.');
  // A repository can set variables, through direnv and the like.
  if (name === 'beforeRemove') throw invalidSettings('before_remove can be set only in config.toml.');
  if (name === 'autoSave' || typeof defaultSettings()[name] === 'boolean') {
    return BOOLEANS.get(text.toLowerCase()) ?? text;
  }
  if (name === 'maxEntries' || name === 'managedMaxEntries') return /^\d+$/.test(text) ? Number(text) : text;
  if (!Array.isArray(defaultSettings()[name])) return text;
  return text
    .split(name === 'roots' || name === 'scratchRoots' ? path.delimiter : ',')
    .filter((item) => item.trim() !== '');
}
