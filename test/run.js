// `npm test [-- PATH...]`: runs each test file in a sandbox of its own. With no path it runs all but the long ones,
// and the Rust tests. `--quick` and `--long` name the other suites.
import { readdirSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import pMap from 'p-map';
import { root } from './support/locations.js';
import { runSandboxed } from './support/sandbox.js';
import { LONG, QUICK } from './support/suites.js';

// No test reaches the network, and loading certificates would triple the cost of each start of Node.
delete process.env.NODE_EXTRA_CA_CERTS;

const words = process.argv.slice(2);
const placeIn = (suite, name) => suite.findIndex((start) => name.startsWith(start));
const SUITES = {
  '': (name) => placeIn(LONG, name) < 0,
  '--long': (name) => placeIn(LONG, name) >= 0,
  '--quick': (name) =>
    placeIn(QUICK, name) >= 0 && placeIn(LONG, name) < 0 && !name.endsWith('.root.test.js'),
};
const isNamed = (name) => words.some((word) => path.join(root, 'test', name).startsWith(path.resolve(word)));
const files = readdirSync(path.join(root, 'test'), { recursive: true })
  .map((name) => name.replaceAll(path.sep, '/'))
  .filter((name) => name.endsWith('.test.js'))
  .filter(SUITES[words.join(' ')] ?? isNamed)
  .toSorted((left, right) => placeIn(LONG, left) - placeIn(LONG, right) || left.localeCompare(right))
  .map((name) => path.join(root, 'test', name));

const totals = { passed: 0, failed: files.length === 0 ? 1 : 0, skipped: 0 };
const jobs = [...(words.length === 0 ? [runRustTests] : []), ...files.map((file) => () => runFile(file))];
// Many tests spend most of their time in waiting.
await pMap(jobs, (job) => job(), { concurrency: 2 * os.availableParallelism() });

console.log(`${totals.passed} passed, ${totals.failed} failed, ${totals.skipped} skipped`);
if (totals.failed > 0 || (process.env.CI && totals.skipped > 0)) process.exitCode = 1;

async function runFile(file) {
  const startedMs = Date.now();
  // Paths are relative, so that they mean the same to the Windows Node that `test/wine/run` names.
  const node = process.env.TEST_NODE ?? process.execPath;
  // A file's tests end before V8's optimiser has paid for itself.
  const ava = [
    node,
    '--no-opt',
    'node_modules/ava/entrypoints/cli.mjs',
    '--no-color',
    path.relative(root, file),
  ];
  if (process.env.TEST_UPDATE_SNAPSHOTS) ava.push('--update-snapshots');
  const { exitCode, output } = await runSandboxed(ava, {
    asRoot: file.endsWith('.root.test.js'),
    offline: file.endsWith('.offline.test.js'),
  });
  const count = (outcome) => Number(new RegExp(`^ +(\\d+) tests? ${outcome}$`, 'm').exec(output)?.[1] ?? 0);
  const [passed, skipped] = [output.match(/^ +[✔√] /gm)?.length ?? 0, count('skipped')];
  totals.passed += passed;
  totals.skipped += skipped;
  totals.failed += exitCode === 0 ? 0 : Math.max(1, count('failed'));
  const seconds = ((Date.now() - startedMs) / 1000).toFixed(1);
  console.log(
    `${exitCode === 0 ? 'ok  ' : 'FAIL'} ${path.relative(root, file)} (${passed} tests, ${seconds} s)`,
  );
  if (exitCode !== 0 || skipped > 0) console.log(output.replace(/^ +[✔√].*\n/gm, ''));
}

async function runRustTests() {
  // The sandbox has a HOME of its own, and the toolchain is in ours.
  const toolchain = Object.entries({ CARGO_HOME: '.cargo', RUSTUP_HOME: '.rustup' }).map(
    ([name, usual]) => `${name}=${process.env[name] ?? path.join(os.homedir(), usual)}`,
  );
  const cargo = ['cargo', 'test', '--locked', '--quiet', '-p', 'coppice-core', '-p', 'coppice-relay'];
  const { exitCode, output } = await runSandboxed(['env', ...toolchain, ...cargo]);
  for (const [, passed] of output.matchAll(/^test result: \w+\. (\d+) passed/gm)) {
    totals.passed += Number(passed);
  }
  if (exitCode !== 0) totals.failed += 1;
  console.log(exitCode === 0 ? 'ok   native/core' : `FAIL native/core\n${output}`);
}
