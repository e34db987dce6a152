import { identifyProcess } from '../../dist/system/process-identity.js';
import { run } from '../../dist/system/subprocess.js';
import { testNeeding } from '../support/needs.js';
import { eventually } from '../support/programs.js';

const test = testNeeding('sandbox');

test('a run gives the exit code and both streams', async (t) => {
  const result = await run('sh', ['-c', 'cat; echo no >&2; exit 3'], { input: 'yes' });
  t.deepEqual(result, {
    exitCode: 3,
    failure: null,
    stdout: Buffer.from('yes'),
    stderr: Buffer.from('no\n'),
  });
});

const FAILURES = {
  not_found: () => run('no-such-program', []),
  cannot_start: () => run('/', []),
  signalled: () => run('sh', ['-c', 'kill -9 $$']),
  output_cap: () => run('yes', [], { maxOutputBytes: 1000 }),
  aborted: () => run('sleep', ['600'], { signal: AbortSignal.timeout(10) }),
};

for (const [failure, start] of Object.entries(FAILURES)) {
  test(`${failure} has no exit code`, async (t) => t.like(await start(), { exitCode: null, failure }));
}

test("a time-out ends the program's children too", async (t) => {
  const { failure, stdout } = await run('sh', ['-c', 'sleep 600 & echo $!; wait'], { timeoutMs: 1500 });
  t.is(failure, 'timed_out');
  t.true(Number(stdout) > 1);
  await eventually(() => identifyProcess(Number(stdout)) === null);
});
