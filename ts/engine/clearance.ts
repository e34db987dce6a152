import { judge, type Judgement } from './gate.js';
import { Pass } from './pass.js';
import type { Policy } from './policy.js';
import type { Target } from './target.js';

/** Proof that a fresh pass of a policy's gates has just cleared these targets. It serves for one action. */
class Clearance<T extends Target = Target> {
  readonly policy: Policy<T>;
  readonly targets: readonly [T, ...T[]];
  #pass: Pass | undefined;

  constructor(policy: Policy<T>, targets: readonly [T, ...T[]], pass: Pass) {
    this.policy = policy;
    this.targets = targets;
    this.#pass = pass;
  }

  spend(): Pass {
    const pass = this.#pass;
    this.#pass = undefined;
    if (!pass) throw new Error('A clearance serves for one action, during its own pass.');
    return pass;
  }

  expire(): void {
    this.#pass = undefined;
  }
}

// Only the type leaves this file, so nothing else can make one.
export type { Clearance };

/** Runs the gates afresh, and calls `act` if they clear any of the targets. */
export function withClearance<T extends Target, R>(
  policy: Policy<T>,
  targets: readonly T[],
  act: (clearance: Clearance<T>) => Promise<R>,
): Promise<{ judgements: Judgement<T>[]; acted: R | null }> {
  return Pass.with(policy.passOptions, async (pass) => {
    const judgements: Judgement<T>[] = [];
    for (const target of targets) judgements.push(await judge(policy.gates(target), target, pass));
    const [first, ...rest] = judgements.filter(({ cleared }) => cleared).map(({ target }) => target);
    if (!first) return { judgements, acted: null };
    const clearance = new Clearance(policy, [first, ...rest], pass);
    return { judgements, acted: await act(clearance).finally(() => clearance.expire()) };
  });
}
