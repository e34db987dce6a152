// The protocol's values, in its own spelling. Parsing one normalises it and drops unknown keys.
import * as v from 'valibot';

export const SCHEMA_VERSION = 1;
export const PHASES = Object.freeze([
  'planned',
  'backend-stopped',
  'old-watcher-stopped',
  'new-watcher-started',
  'verified',
] as const);

export const ID_LENGTH = 512;
export const RUNTIME_ID_LENGTH = 2048;

const text = (longest?: number): v.GenericSchema<string> =>
  v.custom<string>((value) => isText(value, longest));
const Hash = v.pipe(v.string(), v.regex(/^[\da-f]{64}$/i), v.toLowerCase());
const Path = v.pipe(text(), v.trim());

const WatcherSchema = v.object({
  pid: v.pipe(v.number(), v.integer(), v.minValue(1)),
  process_started_at_utc_ticks: v.pipe(v.string(), v.regex(/^\d+$/), v.notValue('0')),
  helper_hash: Hash,
});

export const TargetSchema = v.object({
  helper_path: Path,
  helper_hash: Hash,
  control_path: Path,
  control_hash: Hash,
});

const JournalSchema = v.pipe(
  v.object({
    schema_version: v.literal(SCHEMA_VERSION),
    handoff_id: text(ID_LENGTH),
    phase: v.picklist(PHASES),
    lease: text(ID_LENGTH),
    runtime_id: v.nullable(text(RUNTIME_ID_LENGTH)),
    old: v.nullable(WatcherSchema),
    target: TargetSchema,
    updated_at: v.pipe(v.number(), v.finite(), v.minValue(0)),
  }),
  v.check((journal) => (journal.old === null) === (journal.runtime_id === null)),
);

export type Phase = (typeof PHASES)[number];
export type Watcher = v.InferOutput<typeof WatcherSchema>;
export type Target = v.InferOutput<typeof TargetSchema>;
export type Journal = v.InferOutput<typeof JournalSchema>;
export type Clock = number | (() => number);

export function isText(value: unknown, longest = 32_768): value is string {
  return typeof value === 'string' && value.trim() !== '' && value.length <= longest;
}

export const toWatcher = (value: unknown): Watcher | null => normalise(WatcherSchema, value);
export const toTarget = (value: unknown): Target | null => normalise(TargetSchema, value);
export const toJournal = (value: unknown): Journal | null => normalise(JournalSchema, value);

export function isSameWatcher(one: Watcher | null, other: Watcher | null): boolean {
  return one !== null && JSON.stringify(one) === JSON.stringify(other);
}

export function isSameTarget(one: Target, other: Target): boolean {
  return (
    one.helper_hash === other.helper_hash &&
    one.control_hash === other.control_hash &&
    comparable(one.helper_path) === comparable(other.helper_path) &&
    comparable(one.control_path) === comparable(other.control_path)
  );
}

export function timeOf(now: Clock | undefined): number {
  const time: unknown = typeof now === 'function' ? now() : now;
  return typeof time === 'number' && Number.isFinite(time) && time >= 0 ? time : Date.now();
}

function comparable(file: string): string {
  return file.toLowerCase().replaceAll('\\', '/').replace(/\/+$/, '');
}

function normalise<T>(schema: v.GenericSchema<unknown, T>, value: unknown): T | null {
  const parsed = v.safeParse(schema, value);
  return parsed.success ? parsed.output : null;
}
