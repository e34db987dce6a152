import { git, type GitOptions } from './run.js';

/** The content of each object, or null for one that the repository does not have. */
export async function readBlobs(
  folder: string,
  ids: readonly string[],
  options?: GitOptions,
): Promise<(Buffer | null)[]> {
  if (ids.length === 0) return [];
  const { stdout } = await git(folder, ['--git-dir=.', 'cat-file', '--batch'], {
    ...options,
    input: `${ids.join('\n')}\n`,
  });
  let position = 0;
  return ids.map(() => {
    const headerEnd = stdout.indexOf('\n', position);
    const size = /^\S+ \S+ (\d+)$/.exec(stdout.toString('latin1', position, headerEnd))?.[1];
    position = headerEnd + 1;
    if (size === undefined) return null;
    const content = stdout.subarray(position, position + Number(size));
    position += content.length + 1;
    return content;
  });
}
