// The personal policy's gates, in order. Those of a later stage cost more.
import type { Stages } from '../engine/gate.js';
import { cacheUntracked } from '../engine/gates/cache-untracked.js';
import { clean } from '../engine/gates/clean.js';
import { noNestedWork } from '../engine/gates/no-nested-work.js';
import { noPausedOperation } from '../engine/gates/no-paused-operation.js';
import { noSubmodules } from '../engine/gates/no-submodules.js';
import { ours } from '../engine/gates/ours.js';
import { registered } from '../engine/gates/registered.js';
import { unused } from '../engine/gates/unused.js';
import type { CacheTarget, CheckoutTarget, WorktreeTarget } from '../engine/target.js';
import type { Context } from './context.js';
import { idle } from './gates/idle.js';
import { noOpenPullRequest } from './gates/no-open-pull-request.js';
import { notCurrent } from './gates/not-current.js';
import { preserved } from './gates/preserved.js';
import { saveable } from './gates/saveable.js';
import { settled } from './gates/settled.js';
import { shortLivedBranch } from './gates/short-lived-branch.js';
import { unclaimed } from './gates/unclaimed.js';
import { wanted } from './gates/wanted.js';

/** `use last` is for a process scan that could not tell, which would otherwise hide every better reason. */
export type GateOrder = 'usual' | 'every gate' | 'use last';

export function stagesFor<T extends CheckoutTarget>(
  context: Context,
  target: T,
  order: GateOrder = 'usual',
): Stages<T> {
  const stages = (target.kind === 'worktree' ? worktreeStages(context) : cacheStages(context)) as Stages<T>;
  if (order === 'usual') return stages;
  if (order === 'every gate') return [stages.flat()];
  return [...stages.map((stage) => stage.filter((gate) => gate !== unused)), [unused]];
}

function worktreeStages(context: Context): Stages<WorktreeTarget> {
  return [
    [wanted(context)],
    [
      notCurrent,
      settled(context),
      registered,
      unclaimed(context),
      unused,
      ours,
      idle(context),
      shortLivedBranch(context),
    ],
    [noPausedOperation, noSubmodules, clean, saveable(context)],
    [preserved(context)],
    [noOpenPullRequest(context)],
  ];
}

function cacheStages(context: Context): Stages<CacheTarget> {
  return [
    [wanted(context)],
    [settled(context), registered, unclaimed(context), unused, ours, idle(context)],
    [cacheUntracked, noNestedWork],
    [saveable(context)],
  ];
}
