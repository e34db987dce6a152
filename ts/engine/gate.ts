import type { Pass } from './pass.js';
import type { Target } from './target.js';
import { allow, reasonFromError, type Verdict } from './verdict.js';

export interface Gate<T = Target> {
  id: string;
  check: (target: T, pass: Pass) => Promise<Verdict>;
}

/** Every gate of a stage runs, so that one look gives several reasons. A stage that refuses is the last. */
export type Stages<T> = readonly (readonly Gate<T>[])[];

export interface Judgement<T = Target> {
  target: T;
  cleared: boolean;
  verdicts: (Verdict & { gate: string })[];
}

export async function judge<T>(stages: Stages<T>, target: T, pass: Pass): Promise<Judgement<T>> {
  const verdicts: Judgement['verdicts'] = [];
  for (const stage of stages) {
    // One at a time: a git child of one gate would look like a user to the process scan of another.
    for (const gate of stage) verdicts.push({ gate: gate.id, ...(await verdictOf(gate, target, pass)) });
    if (verdicts.some(({ answer }) => answer !== 'pass')) return { target, cleared: false, verdicts };
  }
  return { target, cleared: true, verdicts };
}

/** One gate made of several. The first of them that does not pass gives the verdict. */
export function allOf<T>(id: string, ...gates: Gate<T>[]): Gate<T> {
  return {
    id,
    async check(target, pass) {
      for (const gate of gates) {
        const verdict = await gate.check(target, pass);
        if (verdict.answer !== 'pass') return verdict;
      }
      return allow();
    },
  };
}

async function verdictOf<T>(gate: Gate<T>, target: T, pass: Pass): Promise<Verdict> {
  pass.options.signal?.throwIfAborted();
  try {
    return await gate.check(target, pass);
  } catch (error) {
    pass.options.signal?.throwIfAborted();
    return { answer: 'unknown', reasons: [reasonFromError(error)] };
  }
}
