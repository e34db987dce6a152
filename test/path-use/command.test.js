import { chmodSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { renderJson } from '../../dist/cli/check-path-use/json.js';
import { checkPathUse as library } from '../../dist/index.js';
import { checkPathUseBin } from '../support/locations.js';
import { testNeeding } from '../support/needs.js';
import { assertUnknown, checkPathUse, makeTree } from './support/ask.js';
import { hold } from './support/holder.js';

const test = testNeeding('sandbox');

const ZERO_WHEN_CLEAR =
  `unreadable_same_user unreadable_unknown_uid identity_read_errors denied errors truncated
  maps_truncated fd_truncated threads_truncated reused_pids mnt_ns_path_unverified`.split(/\s+/);
const OTHER_COVERAGE =
  `agent_uid self_pid target_dev_ino containing_worktree_dev_ino containing_worktree target_present
  containing_worktree_present total_pids same_user root other_user exempt scanned exited vanished role_mismatch
  new_pids_after mnt_ns_differs enum_passes host_context`.split(/\s+/);
const HOST_CONTEXT =
  'mnt_agree mountinfo ok pid1_comm pid1_ns_readable pid_ns_agree proc_mounts stacked'.split(' ');

test("the original's flags give the closed JSON, sorted and indented by 2", async (t) => {
  const { tree } = makeTree();
  const limits = ['--deadline-seconds', '29.5', '--max-pids=5000', '--max-enum-passes', '8'];
  const result = await checkPathUse(['--target', tree, '--containing-worktree', tree, '--json', ...limits]);
  const { json, stdout } = result;
  t.like(result, { exitCode: 0, stderr: '' });
  t.is(stdout, `${JSON.stringify(json, null, 2)}\n`);
  t.deepEqual(Object.keys(json), ['coverage', 'cycles', 'exempt', 'hits', 'reasons', 'state', 'target']);
  t.deepEqual(Object.keys(json.coverage), [...ZERO_WHEN_CLEAR, ...OTHER_COVERAGE].toSorted());
  t.is(Object.keys(json.coverage).length, 31);
  t.deepEqual(Object.keys(json.coverage.host_context), HOST_CONTEXT);
  for (const key of ZERO_WHEN_CLEAR) t.is(json.coverage[key], 0, key);
  const { dev, ino } = statSync(tree);
  t.like(json.coverage, {
    target_dev_ino: [dev, ino],
    target_present: true,
    enum_passes: json.cycles.length,
  });
  t.like(json.coverage, { agent_uid: process.getuid(), scanned: json.coverage.same_user - 1 });
  t.regex(json.coverage.self_pid, /^\d+$/);
  t.deepEqual(json.cycles[0], { new: json.coverage.total_pids, pass: 0, phase: 'enumerate_pass' });
});

test('a hit has exactly its four keys, and inode numbers past 2^53 stay exact', async (t) => {
  const { tree } = makeTree();
  const { pid } = await hold(t, ['chdir:', tree]);
  const use = await library(tree);
  use.coverage.targetIdentity = ['1', '18446744073709551615'];
  t.deepEqual(JSON.parse(renderJson(use)).hits, [
    { evidence: tree, kind: 'cwd', pid: String(pid), tid: null },
  ]);
  t.regex(renderJson(use), /^ +18446744073709551615$/m);
});

test('--target is strict', async (t) => {
  const { tree } = makeTree();
  await hold(t, ['name:', 'ssh-agent', 'undumpable']);
  t.is((await checkPathUse([tree])).exitCode, 0);
  t.is((await checkPathUse(['--target', tree])).exitCode, 2);
});

test('the plain output has one line a holder, with control characters escaped', async (t) => {
  const { tree, file } = makeTree('red\u001b[31m');
  const first = await hold(t, ['open:', file], { argv0: 'an\neditor' });
  const second = await hold(t, ['chdir:', tree, 'open:', file], { argv0: 'shell' });
  const shown = tree.replace('\u001b', '\\x1b');
  t.like(await checkPathUse([tree]), {
    exitCode: 3,
    stderr: '',
    stdout: [
      `blocked: ${shown}`,
      `  pid ${first.pid} (an\\neditor) has ${shown}/a/b/file open`,
      `  pid ${second.pid} (shell) works in ${shown}, and more\n`,
    ].join('\n'),
  });
});

test('a target that is missing, closed or a loop is unknown', async (t) => {
  const { tree, file, elsewhere } = makeTree();
  symlinkSync('loop', `${elsewhere}/loop`);
  symlinkSync('nowhere', `${elsewhere}/dangling`);
  for (const missing of [`${tree}/missing`, `${file}/below`, `${elsewhere}/dangling`]) {
    const { coverage } = await assertUnknown(t, missing, ['target_unavailable:vanished']);
    t.like(coverage, { target_present: false, target_dev_ino: null });
  }
  await assertUnknown(t, `${elsewhere}/loop`, ['target_unavailable:error']);
  chmodSync(tree, 0);
  await assertUnknown(t, file, ['target_unavailable:denied']);
});

test('wrong usage exits with 2 and says what was wanted', async (t) => {
  for (const [args, message, env] of [
    [[], /Give one path, not 0/],
    [['a', '--target', 'b'], /Give one path, not 2/],
    [[''], /must be a path/],
    [['.', '--force'], /Unknown option '--force'/],
    [['.', '--scope'], /--scope/],
    [['.', '--scope', 'all'], /wants host or namespace, but got "all"/],
    [['.'], /COPPICE_SCOPE wants host or namespace/, { COPPICE_SCOPE: 'yes' }],
    [['.', '--deadline-seconds', 'soon'], /--deadline-seconds wants a number, but got "soon"/],
    [['.', '--max-pids', '0'], /--max-pids wants a whole number/],
    [['.', '--max-enum-passes', '1.5'], /--max-enum-passes wants a whole number/],
  ]) {
    const { exitCode, stdout, stderr } = await checkPathUse(args, { env });
    t.deepEqual([exitCode, stdout], [2, '']);
    t.regex(stderr, message);
    t.notRegex(stderr, /\n +at /);
  }
});

test('--help has an example, and a closed pipe keeps the exit code', async (t) => {
  const help = await checkPathUse(['--help']);
  t.is(help.exitCode, 0);
  t.regex(help.stdout, /Example:\n {2}check-path-use /);
  const { tree } = makeTree();
  await hold(t, ['chdir:', tree]);
  const { stderr } = await checkPathUse([tree], {
    wrapper: ['sh', '-c', '{ "$@"; echo $? >&2; } | true', 'sh'],
  });
  t.is(stderr, '3\n');
});

test('the command loads no package', (t) => {
  const bundle = readFileSync(checkPathUseBin, 'utf8');
  t.notRegex(bundle, /^\/\/ node_modules\//m);
  for (const [, specifier] of bundle.matchAll(/\b(?:require|import)\(["']([^"']+)/g)) {
    t.regex(specifier, /^node:/);
  }
});
