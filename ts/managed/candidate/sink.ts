// The runner's side of an attempt's evidence.
import { mkdir } from 'node:fs/promises';
import path from 'node:path';
import { publish } from '../../durable/publish.js';
import { exists } from '../../system/paths.js';
import { type Binding, isSameBinding } from '../binding.js';
import {
  ATTEMPT_FILES,
  attemptFolder,
  captureInputs,
  type Eligible,
  Envelope,
  GATES_FOLDER,
} from '../evidence/attempt.js';
import {
  badEvidence,
  readEvidence,
  readInput,
  requireInOutput,
  sha256,
  sortedJson,
  writeEvidence,
} from '../evidence/files.js';
import { readHistory } from '../evidence/history.js';
import type { Before } from './measure.js';

export interface Sink {
  /** Notes a gate's input. A later one of the same name takes its place. */
  keep(name: string, value: unknown): void;
  /** Writes what has been noted. */
  flush(): Promise<void>;
  /** Must be durable before the first change. */
  declareEligible(measurement: Before): Promise<void>;
}

/** Claims the attempt that a batch opened for exactly this candidate. An attempt can be claimed once. */
export async function openSink(
  folder: string,
  binding: Binding,
  candidate: string,
  containing: string,
): Promise<Sink> {
  await requireInOutput(binding, folder);
  const envelope = await readEvidence(path.join(folder, ATTEMPT_FILES.envelope), Envelope);
  const { context, item, ordinal } = envelope.value;
  const isOurs =
    isSameBinding(context.binding, binding) &&
    attemptFolder(context.evidence_root, ordinal) === folder &&
    item.candidate === candidate &&
    item.containing === containing &&
    sha256(await readInput(context.manifest_path)) === context.manifest_sha256 &&
    (await readHistory(context.history_path)).sha256 === context.history_sha256 &&
    !(await exists(path.join(folder, ATTEMPT_FILES.terminal)));
  if (!isOurs) throw badEvidence(`${folder} is not an open attempt at ${candidate} with these inputs.`);
  await mkdir(path.join(folder, GATES_FOLDER), { mode: 0o700 });

  const unwritten = new Map<string, unknown>();
  const flush = async (): Promise<void> => {
    for (const [name, value] of unwritten) {
      unwritten.delete(name);
      await publish(path.join(folder, GATES_FOLDER, name), sortedJson(value, 2), { exclusive: true });
    }
  };
  return {
    keep: (name, value) => void unwritten.set(name, value),
    flush,
    async declareEligible(measurement) {
      await flush();
      const eligible: Eligible = {
        version: 1,
        attempt_sha256: envelope.sha256,
        item,
        action: item.kind === 'cache' ? 'isolate_cache' : 'git_worktree_remove',
        measurement,
        native_inputs: await captureInputs(folder),
      };
      await writeEvidence(path.join(folder, ATTEMPT_FILES.eligible), eligible);
    },
  };
}
