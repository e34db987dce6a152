import type { Known } from '../store/guess-layout.js';
import { readShelves } from '../store/saves/shelf.js';
import { CoppiceError, errorMessage } from '../../system/errors.js';
import { realPathSoFar } from '../../system/paths.js';
import { suggestedCommand } from '../../system/text.js';
import { formatLocalTime } from '../../system/time.js';
import { type Attempts, awaitsUndo, isUnsettled, type LoggedAttempt } from '../../engine/journal/attempts.js';
import { kindOf } from '../../engine/journal/recorder.js';
import type { Part, StoredKind } from '../../engine/kind.js';

export interface FoundRemoval {
  attempt: LoggedAttempt;
  part: Part;
}

/** The removal with this id, or else the latest one of this path, or else the one thing of this name. */
export async function findRemoval(
  kinds: readonly StoredKind[],
  attempts: Attempts,
  wanted: string,
  verb = 'undo',
): Promise<FoundRemoval> {
  const folder = await realPathSoFar(wanted);
  const all = attempts.withKeys(wanted, folder).flatMap((attempt) => {
    const { intent, outcome, steps } = attempt;
    const mayBeGone = (isUnsettled(attempt) || steps.includes('left')) && steps.includes('removing');
    return kindOf(kinds, intent)
      .parts(intent)
      .filter(({ path }) => outcome?.removed.includes(path) || (mayBeGone && path === intent.container))
      .map((part) => ({ attempt, part }));
  });
  const named = verb === 'forget' ? all : preferringWork(all);
  const found =
    asWhole(all.find(({ attempt }) => attempt.intent.id === wanted)) ??
    named.findLast(({ part }) => part.path === folder) ??
    asWhole(named.findLast(({ attempt }) => attempt.intent.container === folder)) ??
    onlyOne(
      named.filter(({ part }) => part.name === wanted || part.branch === wanted),
      wanted,
    );
  if (found && isUnsettled(found.attempt)) {
    throw new CoppiceError('recovery_pending', `The removal of ${found.part.path} is half done.`, {
      hint: 'Run `coppice recover` first.',
    });
  }
  if (found && !found.attempt.steps.includes('forgotten')) return found;
  const why = found ? 'What was saved from it has been forgotten' : 'coppice has no record of removing it';
  let doubt = '';
  if (!found) {
    await readShelves(
      (error) => void (doubt = ` It may be among saves that are hidden: ${errorMessage(error)}`),
    );
  }
  throw new CoppiceError(
    `nothing_to_${verb}`,
    `Cannot ${verb} ${found?.part.path ?? wanted}. ${why}.${doubt}`,
    {
      hint: 'See `coppice history`, or search what is stored with `coppice find TEXT`.',
    },
  );
}

/** An agent that resumes makes an empty worktree where the work was. Its removal must not hide that of the work. */
function preferringWork(all: FoundRemoval[]): FoundRemoval[] {
  const [withWork, passedOver] = [new Set<string>(), new Set<string>()];
  for (const { attempt, part } of all.filter((each) => each.part.isEmpty !== undefined)) {
    if (part.isEmpty && withWork.has(part.path)) passedOver.add(attempt.intent.id);
    else if (!part.isEmpty) withWork[awaitsUndo(attempt) ? 'add' : 'delete'](part.path);
  }
  return all.filter(
    ({ attempt: { intent } }) => ![intent.id, ...intent.follows].some((id) => passedOver.has(id)),
  );
}

/** Where only the parts of a thing went, as the caches of a worktree, the thing's own path stands for them all. */
function asWhole(found: FoundRemoval | undefined): FoundRemoval | undefined {
  const removed = found?.attempt.outcome?.removed ?? [];
  if (!found || removed.length < 2 || removed.includes(found.attempt.intent.container)) return found;
  return { ...found, part: { ...found.part, path: found.attempt.intent.container } };
}

function onlyOne(named: FoundRemoval[], name: string): FoundRemoval | undefined {
  const latest = [...new Map(named.map((each) => [each.part.path, each])).values()];
  const open = latest.filter(
    ({ attempt: { steps } }) => !steps.includes('undone') && !steps.includes('forgotten'),
  );
  // A branch that went with its worktree comes back with it.
  const ids = new Set(open.map(({ attempt }) => attempt.intent.id));
  const leading = open.filter(({ attempt }) => !attempt.intent.follows.some((id) => ids.has(id)));
  if (leading.length <= 1) return leading[0] ?? latest.at(-1);
  const choices = leading.toReversed().map(({ attempt: { intent }, part }) => ({
    id: intent.id,
    removed: formatLocalTime(intent.atMs),
    place: part.bytes ? part.path : (intent.repository?.path ?? part.path),
  }));
  throw new CoppiceError('ambiguous_name', `${choices.length} removals are called ${name}.`, {
    choices,
    hint: `Name one by its id. To see what each was about: ${suggestedCommand('coppice', 'history', name)}`,
  });
}

export function knownOf(kinds: readonly StoredKind[], intent: LoggedAttempt['intent']): Known {
  const head = kindOf(kinds, intent).parts(intent)[0]?.commit ?? null;
  return { id: intent.id, repository: intent.repository?.path ?? '', head };
}
