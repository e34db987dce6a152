// The guard's quick look. It imports next to nothing, so that it costs little more than Node's own start.
import { readFileSync } from 'node:fs';
import { BOOLEANS, KEYS, settingsFile, variableFor } from '../settings/settings.js';
import { asksForRoom, isShort, type KeepFree, roomOn } from '../system/room.js';
import { variables } from '../system/surroundings.js';

const TURNS_SAVES_ON = /auto_save\W+true/;

/** False for a plan that cannot be read: the whole run then says why. */
export function guardHasRoom(planFile: string): boolean {
  try {
    const plan = JSON.parse(readFileSync(planFile, 'utf8')) as KeepFree & { watched: string[] };
    return asksForRoom(plan) && hasRoom(plan.watched, plan);
  } catch {
    return false;
  }
}

/** Parsing the settings would cost more than all the rest, so this only searches them, and the save reads them. */
export function guardMaySave(planFile: string): boolean {
  try {
    const plan = JSON.parse(readFileSync(planFile, 'utf8')) as { variables?: Record<string, string> };
    const env = { ...variables(), ...plan.variables };
    const word = env[variableFor(KEYS.autoSave)]?.trim();
    if (word) return BOOLEANS.get(word.toLowerCase()) === true;
    return TURNS_SAVES_ON.test(readFileSync(settingsFile(env), 'utf8'));
  } catch {
    return false;
  }
}

/** A folder that is missing, as on a disk that is not mounted, has nothing to free. */
export function hasRoom(folders: readonly string[], keepFree: KeepFree): boolean {
  return folders.every((folder) => {
    try {
      return !isShort(roomOn(folder, keepFree));
    } catch {
      return true;
    }
  });
}
