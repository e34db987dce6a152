import type { Judgement } from '../engine/gate.js';
import { CoppiceError } from '../system/errors.js';
import { realPathSoFar } from '../system/paths.js';
import { openContext } from './context.js';
import { discover } from './discovery/discover.js';
import { makePlan } from './plan.js';
import { type Candidate, REPORT_VERSION, type ScanOptions } from './types.js';

export interface Explanation {
  version: typeof REPORT_VERSION;
  candidate: Candidate;
  gates: Judgement['verdicts'];
}

/** Runs every gate for one worktree or cache, even after one has refused. */
export async function explain(
  target: string,
  options: Omit<ScanOptions, 'paths'> = {},
): Promise<Explanation> {
  const context = await openContext(options);
  const { surveys, strays } = await makePlan(context, await discover(context, [target], false), true);
  const real = await realPathSoFar(target);
  const row = surveys.flatMap(({ rows }) => rows).find(({ candidate }) => candidate.path === real);
  const candidate = row?.candidate ?? strays.find(({ path }) => path === real);
  if (candidate) return { version: REPORT_VERSION, candidate, gates: row?.judgement.verdicts ?? [] };
  throw new CoppiceError(
    'not_a_candidate',
    `${real} is neither a linked worktree nor a cache, so coppice never removes it.`,
    { hint: 'List the candidates with `coppice scan`.' },
  );
}
