import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { prepare, runObserved, takeInventory, writeReport } from '../../dist/managed/index.js';
import { testNeeding } from '../support/needs.js';
import { background } from '../support/programs.js';
import { scratchFolder } from '../support/scratch.js';
import { EFFECTS, onWrite, withFault } from './support/fault.js';
import { batchFiles, ledgerWorkspace, readJson, readRows, writeJson } from './support/workspace.js';

const test = testNeeding('sandbox');

async function preparedRun(endedDaysAgo = 2) {
  const w = await ledgerWorkspace();
  const worktree = await w.addTask('TASK-1', { endedDaysAgo });
  const taken = await takeInventory(w.binding);
  const { manifest, preparation } = await prepare(w.binding, {
    ...taken,
    outputDir: path.join(w.out, 'prepared'),
  });
  const options = { ...taken, manifest, evidenceDir: path.join(w.out, 'evidence') };
  let reports = 0;
  const report = async (sequence, more) => {
    const outputDir = path.join(w.out, `report-${++reports}`);
    return {
      ...(await writeReport(w.binding, { ...taken, preparation, sequence, outputDir, ...more })),
      outputDir,
    };
  };
  return { w, worktree, cache: path.join(worktree, 'node_modules'), options, report };
}

test('a run that stopped at its bounds is resumed by the same task, and the report says why things stayed', async (t) => {
  const { w, worktree, options, report } = await preparedRun(10);
  const holder = await background(t, 'sleep', ['600'], { cwd: worktree });
  const first = await runObserved(w.binding, { ...options, maxCandidates: 1 });
  t.like(first, { complete: false, haltReason: 'batch_or_postcheck_incomplete' });
  t.is((await report(first.sequence)).state, 'incomplete_unpublished');
  await holder.stop();

  const second = await runObserved(w.binding, options);
  t.like(second, { complete: true, sequence: path.join(options.evidenceDir, 'resume-2/sequence.json') });
  const { state, summary, outputDir } = await report(second.sequence);
  t.is(state, 'local_complete_unpublished');
  t.regex(summary, /^2 attempts: 1 removed, 1 kept, 0 partial/);
  t.regex(
    readFileSync(path.join(outputDir, 'report.md'), 'utf8'),
    new RegExp(`gate:current-use-scan \\| in_use: pid ${holder.pid} `),
  );
  t.is(readRows(path.join(outputDir, 'final-ledger.jsonl')).length, 2);
  t.like(readJson(outputDir, 'completion-intent.json'), {
    status: 'completed',
    confidence: 85,
    session_id: 'local',
  });
  t.like(readJson(outputDir, 'publication.json'), { evidence_complete: true, unique_reclaimed_bytes: null });
});

test('a run reports its progress, counts earlier rows, and outlives a callback that throws', async (t) => {
  const { w, worktree, options } = await preparedRun(10);
  await background(t, 'sleep', ['600'], { cwd: worktree });
  const watch = async (bounds) => {
    const seen = [];
    const onProgress = ({ phase, done, total }) => {
      seen.push(`${phase} ${done}/${total}`);
      throw new Error('The display is gone.');
    };
    const { complete } = await runObserved(w.binding, { ...options, ...bounds, onProgress });
    return [...seen, complete];
  };
  t.deepEqual(await watch({ maxCandidates: 1 }), [
    'before 0/2',
    'batch 0/2',
    'batch 1/2',
    'after 1/2',
    false,
  ]);
  t.deepEqual(await watch(), ['before 1/2', 'batch 1/2', 'batch 2/2', 'after 2/2', true]);
});

test("the report's state follows the projections, and never outruns the evidence", async (t) => {
  const { w, options, report } = await preparedRun();
  const { sequence } = await runObserved(w.binding, options);
  const output_dir = path.relative(w.workspace, w.out);
  const file = (value) => writeJson(path.join(scratchFolder(), 'projection.json'), value);
  const stateWith = async (task, result_id = 7, completion_report = {}) =>
    (
      await report(sequence, {
        taskProjection: file(task),
        resultProjection: file({ result_id }),
        auditProjection: file({ completion_report }),
      })
    ).state;
  t.is(await stateWith({ status: 'completed', output_dir }), 'published');
  t.is(await stateWith({ status: 'in_progress' }), 'result_admitted_terminal_pending');
  t.is(await stateWith({ status: 'in_progress' }, null, null), 'local_complete_unpublished');
  t.is(await stateWith({ status: 'failed', output_dir }), 'failed');
  t.is(await stateWith({ status: 'in_progress', executor_exit_code: 1 }), 'failed_unpublished');
  t.is(await stateWith({ status: 'completed', output_dir: null }), 'failed_unpublished');
  await t.throwsAsync(writeReport({ ...w.binding, tasks: 'happyranch' }, { ...options, outputDir: w.out }), {
    message: /--task-projection/,
  });

  rmSync(path.join(options.evidenceDir, 'attempts/1/ack.json'));
  t.is(await stateWith({ status: 'in_progress' }), 'incomplete_unpublished');
  const flags = [
    '--inventory',
    options.inventory,
    '--sequence',
    path.join(w.out, 'missing.json'),
    '--output-dir',
    w.out,
  ];
  t.like(await w.managed(['report', ...flags]), {
    exitCode: 2,
    stdout: '{"state":"incomplete_unpublished"}\n',
  });
  t.like(readJson(w.out, 'completion-intent.json'), {
    status: 'blocked',
    confidence: 0,
    summary: 'What was done is unknown.',
  });
});

test('without a complete baseline no batch starts', async (t) => {
  const { w, cache, options } = await preparedRun();
  symlinkSync('/nowhere', path.join(w.workspace, '.aws'));
  const { haltReason, errors, sequence } = await runObserved(w.binding, options);
  t.is(haltReason, 'baseline_incomplete');
  t.regex(errors.join(), /\.aws/);
  t.like(readJson(sequence), { batch_started: false, batch: null, unknown_postcondition: false });
  t.true(existsSync(cache));
});

test('drift in what is protected leaves a run incomplete, and not to be resumed', async (t) => {
  const { w, worktree, options } = await preparedRun();
  const meddle = () => [
    mkdirSync(path.join(w.workspace, 'memory')),
    appendFileSync(path.join(worktree, 'package.json'), ' '),
  ];
  t.teardown(onWrite({ name: 'batch.json' }, meddle));
  const { haltReason, errors, sequence } = await runObserved(w.binding, options);
  t.is(haltReason, 'batch_or_postcheck_incomplete');
  t.deepEqual(
    errors,
    [path.join(w.workspace, 'memory'), worktree].map((place) => `${place} changed during the batch`),
  );
  t.true(readJson(sequence).unknown_postcondition);
  await t.throwsAsync(runObserved(w.binding, options), { message: /after\.json/ });
});

for (const name of ['before.json', 'batch.json', 'after.json', 'sequence.json']) {
  test(`a failed write of ${name} gives the fallback, which blocks the report`, async (t) => {
    const { w, cache, options, report } = await preparedRun();
    const undo = onWrite({ name }, EFFECTS.fail);
    const { haltReason, fallback } = await runObserved(w.binding, options).finally(undo);
    t.is(haltReason, 'sequence_write_failed');
    t.like(fallback, { kind: 'cleanup_sequence_fallback', persisted: name !== 'sequence.json' });
    t.is(existsSync(cache), name === 'before.json');
    const { state, errors } = await report(writeJson(path.join(w.out, 'fallback.json'), fallback));
    t.is(state, 'incomplete_unpublished');
    t.regex(errors.join(), /EIO/);
    await t.throwsAsync(runObserved(w.binding, options), { code: 'evidence_invalid' });
  });
}

test('a batch that is killed is still observed afterwards', async (t) => {
  const { w, cache } = await preparedRun();
  const files = batchFiles(w, [cache]);
  const { exitCode, json } = await w.managed(
    ['run', ...files.flags],
    withFault('batch', 'kill', { name: 'ack.json' }),
  );
  t.is(exitCode, 2);
  t.like(readJson(json.sequence), {
    batch: { exit_code: null, error: 'signalled' },
    postcheck: { complete: true },
    complete: false,
  });
});

test('observe writes each phase once, and wants the host unless the sandbox is vouched for', async (t) => {
  const { w, cache } = await preparedRun();
  const [files, other] = [batchFiles(w, [cache]), batchFiles(w, [cache])];
  const observe = (phase, { inputs } = files, env = {}) =>
    w.managed(['observe', '--phase', phase, ...inputs], env);
  t.deepEqual(
    [
      (await observe('before')).exitCode,
      (await observe('after')).exitCode,
      (await observe('after')).exitCode,
    ],
    [0, 0, 2],
  );
  const { context, protected: kept } = readJson(files.evidenceDir, 'before.json');
  t.is(context.uid, process.getuid());
  t.like(kept.metadata[w.primary], { exists: true, resolved: w.primary });
  t.true(w.primary.startsWith(kept.metadata[w.primary].mount.target));
  t.regex((await observe('before', other, { COPPICE_SCOPE: 'host' })).stderr, /host_context_unestablished/);
});
