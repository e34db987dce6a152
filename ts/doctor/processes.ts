import type * as PsList from 'ps-list';
import { needsScope, refusingPid, refusingProcesses } from '../path-use/acceptable.js';
import type { PathUse } from '../path-use/check.js';
import { describeReason } from '../path-use/describe.js';
import { selfTestScanner } from '../path-use/self-test.js';
import { settingsFile } from '../settings/settings.js';
import { importPackage } from '../system/own-files.js';
import { plural } from '../system/text.js';
import { fail, type Finding, ok } from './finding.js';

const LONGEST_COMMAND = 100;
// These are about the folder that was asked about, which `disks` reports on.
const ABOUT_THE_TARGET = /^(target_|containing_worktree)/;

/** Only where a scan depends on the self-test. */
export async function checkScanner(): Promise<Finding[]> {
  if (process.platform === 'linux') return [];
  const failure = await selfTestScanner();
  if (failure === null) return [ok('finds a child process that holds a scratch folder')];
  return [fail(failure, 'Check that the folder for temporary files can be written. If it can, report this.')];
}

export function checkSandbox(uses: PathUse[], scope: string | undefined): Finding[] {
  if (uses.some(needsScope)) {
    const fix = `Run coppice on the host. If nothing outside uses your worktrees, put scope = "namespace" in ${settingsFile()}.`;
    return [
      fail(
        "This is a container or sandbox, which cannot see the host's processes, so everything is kept.",
        fix,
      ),
    ];
  }
  const hidden = describeReasons(uses, (reason) => reason.startsWith('host_context'));
  if (hidden.length > 0) return hidden;
  return [
    ok(
      scope === 'namespace'
        ? 'you have said that only processes in this namespace matter'
        : 'every process that matters is visible',
    ),
  ];
}

export async function checkProcesses(uses: PathUse[]): Promise<Finding[]> {
  const refusing = new Map(uses.flatMap(refusingProcesses).map(({ pid, name }) => [pid, name]));
  const { default: psList } = (await importPackage('ps-list')) as typeof PsList;
  const listed = refusing.size > 0 ? await psList().catch(() => []) : [];
  const findings = [...refusing].map(([pid, name]) => {
    const command = listed.find((each) => each.pid === pid)?.cmd?.slice(0, LONGEST_COMMAND) || name;
    const fix = `End it. If it never works in your worktrees, add ${JSON.stringify(name)} to accept_unreadable in ${settingsFile()}.`;
    return fail(`Process ${pid} (${command}) cannot be read, so everything is kept.`, fix);
  });
  findings.push(
    ...describeReasons(
      uses,
      (reason) =>
        !refusing.has(refusingPid(reason)) &&
        !reason.startsWith('host_context') &&
        !ABOUT_THE_TARGET.test(reason),
    ),
  );
  if (findings.length > 0) return findings;
  const accepted = [...new Set(uses.flatMap(({ exempt }) => exempt.map(({ name }) => name)))];
  const scanned = `read ${plural(uses[0]?.coverage.scanned ?? 0, 'process', 'processes')}`;
  return [ok(accepted.length > 0 ? `${scanned}; unreadable but accepted: ${accepted.join(', ')}` : scanned)];
}

function describeReasons(uses: PathUse[], isWanted: (reason: string) => boolean): Finding[] {
  const texts = uses.flatMap((use) =>
    use.reasons.filter(isWanted).map((reason) => describeReason(reason, use)),
  );
  return [...new Map(texts.map(({ detail, hint }) => [detail, fail(detail, hint)])).values()];
}
