import { readRegistration } from '../../git/worktrees.js';
import { identifyProcess } from '../../system/process-identity.js';
import { suggestedCommand } from '../../system/text.js';
import type { Gate } from '../gate.js';
import type { Checkout, CheckoutTarget } from '../target.js';
import { allow, refuse, type Verdict } from '../verdict.js';

/** The worktree and its registration still name each other, and git has no lock on it. */
export const registered: Gate<CheckoutTarget> = {
  id: 'registered',
  async check({ checkout }) {
    if (checkout.isPrimary) return allow();
    const registration = await readRegistration(checkout.gitFolder);
    if (registration?.path !== checkout.path || registration.state !== 'present') {
      const repair = suggestedCommand(
        'git',
        '-C',
        checkout.repository.path,
        'worktree',
        'repair',
        checkout.path,
      );
      return refuse('not_registered', 'git no longer has it as a worktree', `If it was moved: ${repair}`);
    }
    return registration.lock === null ? allow() : locked(checkout, registration.lock);
  },
};

function locked({ repository, path }: Checkout, lock: string): Verdict {
  const unlock = suggestedCommand('git', '-C', repository.path, 'worktree', 'unlock', path);
  const pid = /\bpid\W{0,2}(\d+)/i.exec(lock)?.[1];
  return pid !== undefined && identifyProcess(Number(pid)) === null
    ? refuse('stale_lock', `locked for pid ${pid}, which has ended (${lock})`, `Lift the lock: ${unlock}`)
    : refuse(
        'locked',
        lock === '' ? 'locked in git' : `locked in git: ${lock}`,
        `When it is finished: ${unlock}`,
      );
}
