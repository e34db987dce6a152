import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import { noteIn } from '../../system/errors.js';
import type { BatchPlan } from '../batch/context.js';
import { type Binding, storedBinding } from '../binding.js';
import { readEvidence } from '../evidence/files.js';
import { checkoutsToRemove } from '../evidence/manifest.js';
import { confirmActingTask } from '../prepare/acting-task.js';
import { observeContext, type Observed } from './context.js';
import { observeProtected } from './protected.js';

const anything = v.record(v.string(), v.unknown());
const Baseline = v.object({
  binding: v.unknown(),
  context: v.object({ uid: v.unknown(), gid: v.unknown(), reads: v.unknown(), mounts: v.unknown() }),
  protected: v.object({
    metadata: anything,
    cache_source: anything,
    history: v.unknown(),
    package_sha256: v.string(),
  }),
});

/** The second phase is complete only if nothing has drifted from `before.json` in `folder`. */
export async function takeObservation(
  binding: Binding,
  plan: BatchPlan,
  phase: 'before' | 'after',
  folder: string,
): Promise<Observed> {
  const seen = {
    phase,
    context: await observeContext(binding.workspace),
    binding: storedBinding(binding),
    owner_receipt: await confirmActingTask(binding, 'observe'),
    protected: await observeProtected(binding, plan),
  };
  const errors = [seen.context.errors, seen.owner_receipt.error ?? [], seen.protected.errors].flat();
  if (phase === 'after') {
    const before = await readEvidence(path.join(folder, 'before.json'), Baseline).catch(noteIn(errors));
    const after = v.parse(Baseline, JSON.parse(JSON.stringify(seen)));
    if (before) errors.push(...drift(before.value, after, plan));
  }
  return { ...seen, errors, complete: errors.length === 0 };
}

function drift(before: v.InferOutput<typeof Baseline>, after: typeof before, { items }: BatchPlan): string[] {
  const removed = checkoutsToRemove(items).filter((each) => after.protected.cache_source[each] === null);
  const facts = ({ binding, context, protected: kept }: typeof before): Record<string, unknown> => ({
    'the binding': binding,
    "the observer's identity": context,
    'the history': kept.history,
    'coppice itself': kept.package_sha256,
    ...kept.metadata,
    ...Object.fromEntries(
      Object.entries(kept.cache_source).filter(([worktree]) => !removed.includes(worktree)),
    ),
  });
  const [was, is] = [facts(before), facts(after)];
  return Object.keys({ ...was, ...is })
    .filter((name) => !isDeepStrictEqual(was[name], is[name]))
    .map((name) => `${name} changed during the batch`);
}
