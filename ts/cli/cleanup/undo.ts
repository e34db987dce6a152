import path from 'node:path';
import { undo } from '../../cleanup/journal.js';
import type { UndoResult } from '../../engine/types.js';
import { EXIT } from '../../system/errors.js';
import { plural, printable, suggestedCommand } from '../../system/text.js';
import { interruptSignal } from '../interrupt.js';
import { print, printJson } from '../output.js';
import { withProgress } from './progress.js';
import { shortPaths } from './style.js';

export async function runUndo(
  target: string,
  { json, repository }: { json?: boolean; repository?: string },
): Promise<void> {
  const result = await withProgress(({ update }) =>
    undo(target, { repository, signal: interruptSignal(), onProgress: update }),
  );
  if (result.lost.length > 0) process.exitCode = EXIT.needsAttention;
  if (json) return printJson(result);
  print(headline(result));
  for (const { kind, path: other, name } of result.alsoBack) {
    print(`So is ${name === null ? shortPaths(other) : `the ${kind} ${printable(name)}`}.`);
  }
  if (result.restored.length > 0) print(`Put back ${plural(result.restored.length, 'saved file')}.`);
  for (const file of result.skipped) {
    print(`Left ${shortPaths(file)} as it is; \`coppice history\` shows where its saved copy is.`);
  }
  for (const file of result.lost) print(`Could not give back ${shortPaths(file)} as it was.`);
  const commands = result.rebuild.flatMap(rebuildLines);
  if (commands.length > 0) print(['To rebuild what was not saved:', ...new Set(commands)].join('\n'));
}

function headline({ path: folder, kind, isBack, commit, branch, detachedBecause }: UndoResult): string {
  if (!isBack) return `${shortPaths(folder)} was a ${kind}, so it is made again, not brought back.`;
  if (commit === null) return `${shortPaths(folder)} is back.`;
  const where =
    branch === null ? `detached${detachedBecause ? `, since ${detachedBecause}` : ''}` : `on ${branch}`;
  return `${shortPaths(folder)} is back at ${commit.slice(0, 10)}, ${printable(where)}.`;
}

function rebuildLines({ cache, command, folder, packageList }: UndoResult['rebuild'][number]): string[] {
  if (command === null) return [];
  const pip = path.join(path.basename(cache), process.platform === 'win32' ? 'Scripts' : 'bin', 'pip');
  // A lock file's own tool installs the packages itself.
  const install =
    packageList && command.includes('-m venv') ? [suggestedCommand(pip, 'install', '-r', packageList)] : [];
  return [`  ${[suggestedCommand('cd', folder), printable(command), ...install].join(' && ')}`];
}
