import { replaceUserFile } from '../durable/user-file.js';
import { type Acceptance, withAcceptance } from '../settings/remember.js';
import { settingsFile } from '../settings/settings.js';
import { readTextFile } from '../settings/text-file.js';

/** Adds the answers to the settings file, and gives its path. */
export async function rememberAcceptance(acceptance: Acceptance): Promise<string> {
  const file = settingsFile();
  await replaceUserFile(file, withAcceptance((await readTextFile(file)) ?? '', file, acceptance));
  return file;
}
