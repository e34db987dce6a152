import { gitFields, type GitOptions } from './run.js';

/** The last value of each key. Section and key names are in lower case, as git gives them. */
export type GitConfig = ReadonlyMap<string, string>;

export async function readConfig(folder: string, options?: GitOptions): Promise<GitConfig> {
  const entries = await gitFields(folder, ['config', '--list', '--show-scope', '-z'], options);
  const config = new Map<string, string>();
  for (let index = 0; index < entries.length; index += 2) {
    // The command line's settings are the ones that our runner forces.
    if (entries[index] === 'command') continue;
    const [key = '', ...value] = (entries[index + 1] ?? '').split('\n');
    config.set(key, value.length > 0 ? value.join('\n') : 'true');
  }
  return config;
}

export function remoteNames(config: GitConfig): string[] {
  return [...config.keys()].flatMap((key) => /^remote\.(.+)\.url$/s.exec(key)?.[1] ?? []);
}
