// The scanner's command line, and the closed JSON that it answers with.
import { lstat } from 'node:fs/promises';
import * as v from 'valibot';
import { isHitKind } from '../../path-use/describe.js';
import type { HitKind, UseReport } from '../../path-use/types.js';
import { WELL_KNOWN } from '../../path-use/well-known.js';
import { ownFile } from '../../system/own-files.js';
import { decode, malformed } from './reply.js';

const WHAT = 'the process scan';
const COUNTS = [
  'total_pids',
  'same_user',
  'root',
  'other_user',
  'exempt',
  'scanned',
  'exited',
  'vanished',
  'role_mismatch',
  'new_pids_after',
  'mnt_ns_differs',
] as const;
const FAILURE_COUNTS = [
  'unreadable_same_user',
  'unreadable_unknown_uid',
  'identity_read_errors',
  'denied',
  'errors',
  'truncated',
  'maps_truncated',
  'fd_truncated',
  'threads_truncated',
  'reused_pids',
  'mnt_ns_path_unverified',
] as const;

/** Linux knows its session daemons by their cgroups. Other systems have only these fixed names for theirs. */
export const SESSION_PROCESSES = process.platform === 'linux' ? [] : (WELL_KNOWN[process.platform] ?? []);

const Exempt = v.union([
  v.object({ basis: v.literal('name_and_cgroup_role') }),
  v.object({ basis: v.literal('accepted_by_name'), role: v.picklist(SESSION_PROCESSES) }),
]);

const count = v.pipe(v.number(), v.integer(), v.minValue(0));

const NotClear = v.object({
  state: v.picklist(['blocked', 'unknown']),
  reasons: v.array(v.string()),
  hits: v.array(v.object({ pid: v.string(), kind: v.custom<HitKind>(isHitKind), evidence: v.string() })),
});

export function scannerCommand(target: string, containing: string): string[] {
  const script = ownFile('dist/bin/check-path-use.js');
  const accepted = SESSION_PROCESSES.flatMap((name) => ['--accept-unreadable', name]);
  // `--target` would overlook a process that only names the folder.
  const flags = ['--strict', target, '--containing-worktree', containing, '--json'];
  return [process.execPath, script, ...flags, ...accepted];
}

/** An answer other than clear permits nothing, so it needs no proof. Only its evidence is read. */
export function readNotClear(reply: string): UseReport | null {
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), NotClear), reply);
  if (!parsed.success) return null;
  const hits = parsed.output.hits.map((hit) => ({ ...hit, pid: Number(hit.pid), tid: null, command: '' }));
  return { ...parsed.output, hits, unreadable: [] };
}

/** Throws unless the reply is a complete, clear scan of these very folders, by our user. */
export async function readClear(reply: string, target: string, containing: string): Promise<UseReport> {
  const around = target === containing ? null : containing;
  const Clear = v.strictObject({
    state: v.literal('clear_observation'),
    target: v.literal(target),
    reasons: v.strictTuple([]),
    hits: v.strictTuple([]),
    exempt: v.array(Exempt),
    cycles: v.pipe(v.array(v.object({ pass: count })), v.nonEmpty()),
    coverage: v.strictObject({
      ...v.entriesFromList(COUNTS, count),
      ...v.entriesFromList(FAILURE_COUNTS, v.literal(0)),
      enum_passes: v.pipe(count, v.minValue(1)),
      agent_uid: v.literal(process.geteuid?.() ?? -1),
      self_pid: v.string(),
      target_present: v.literal(true),
      target_dev_ino: await identitySchema(target),
      containing_worktree: around === null ? v.null() : v.literal(around),
      containing_worktree_present: v.literal(around !== null),
      containing_worktree_dev_ino: around === null ? v.null() : await identitySchema(around),
      host_context: v.object({ ok: v.literal(true) }),
    }),
  });
  const { exempt, coverage } = decode(WHAT, reply, Clear);
  if (exempt.length !== coverage.exempt) throw malformed(WHAT, 'it miscounts the exempt processes');
  return { state: 'clear_observation', hits: [], reasons: [], unreadable: [] };
}

async function identitySchema(folder: string): Promise<v.GenericSchema> {
  const { dev, ino } = await lstat(folder, { bigint: true });
  return v.strictTuple([v.literal(Number(dev)), v.literal(Number(ino))]);
}
