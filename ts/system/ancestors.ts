import { identifyProcess, ownProcess, type ProcessInfo } from './process-identity.js';

/** Our parent first, and on up as far as we may look. */
export function ownAncestors(): ProcessInfo[] {
  const ancestors = new Map<number, ProcessInfo>();
  for (let next = parentOf(ownProcess()); next && !ancestors.has(next.pid); next = parentOf(next)) {
    ancestors.set(next.pid, next);
  }
  return [...ancestors.values()];
}

function parentOf(child: ProcessInfo): ProcessInfo | undefined {
  try {
    const parent = identifyProcess(child.parentPid);
    // Windows goes on naming a dead parent's pid, which a younger process may have by now.
    return parent && BigInt(parent.startTicks) <= BigInt(child.startTicks) ? parent : undefined;
  } catch {
    return undefined;
  }
}
