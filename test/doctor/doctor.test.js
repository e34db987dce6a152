import { chmodSync, mkdirSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { settingsFile } from '../../dist/settings/settings.js';
import { ledgerFile } from '../../dist/tasks/ledger.js';
import { fakePrograms, rootWithFinishedWork } from '../schedule/projects.js';
import { root as packageRoot } from '../support/locations.js';
import { testNeeding } from '../support/needs.js';
import { background, coppice, launch, mount } from '../support/programs.js';
import { freshHome, scratchFolder, writeFiles } from '../support/scratch.js';
import { startUnreadable } from '../support/unreadable.js';

const test = testNeeding('sandbox');

async function doctor({ programs = {}, env, args = [] } = {}) {
  const PATH = `${fakePrograms({ gh: 'echo secret-token', ...programs })}:${process.env.PATH}`;
  const result = await coppice(['doctor', '--json', ...args], {
    env: { PATH, CLAUDE_CONFIG_DIR: '', ...env },
  });
  const of = (check) =>
    result.json.findings
      .filter((finding) => finding.check === check)
      .map(({ status, detail, fix }) => `${status}: ${detail} | ${fix}`)
      .join('\n');
  return { ...result, findings: result.json.findings, of };
}

test('a healthy machine passes, and nothing is written or leaked', async (t) => {
  const home = freshHome();
  const { exitCode, findings, stdout, of } = await doctor();
  t.is(exitCode, 0, stdout);
  for (const check of [
    'gh',
    'addon',
    'deleter',
    'sandbox',
    'processes',
    'settings',
    'state',
    'recovery',
    'schedule',
  ]) {
    t.regex(of(check), /^ok/);
  }
  t.is(new Set(findings.map(({ check }) => check)).size, 14);
  t.false(stdout.includes('secret-token'));
  t.deepEqual(readdirSync(home), []);
});

test('each fault is found beside the others, with its fix', async (t) => {
  const home = freshHome();
  writeFiles(path.dirname(settingsFile()), { 'config.toml': 'rots = []' });
  mkdirSync(ledgerFile(), { recursive: true });
  chmodSync(path.dirname(ledgerFile()), 0o500);
  writeFiles(home, { '.claude/settings.json': '{' });
  const disk = scratchFolder();
  mount(t, '-t', 'tmpfs', '-o', 'size=4k', 'none', disk);
  writeFiles(disk, { filler: 'x' });
  const { exitCode, findings, of } = await doctor({
    programs: { git: 'echo git version 2.25.1', gh: 'exit 1' },
    env: { COPPICE_SCOPE: '' },
    args: [disk, `${disk}/missing`],
  });
  t.is(exitCode, 1);
  t.regex(of('git'), /^fail: git 2.25.1 is too old/);
  t.regex(of('gh'), /^warn: .*gh auth login/);
  t.regex(of('sandbox'), /^fail: .*scope = "namespace"/);
  t.regex(of('settings'), /^fail: .*Did you mean "roots"/);
  t.regex(of('state'), /^fail: .*cannot be written/);
  t.regex(of('tasks'), /^fail/);
  t.regex(of('hooks'), /^warn: .*not JSON/);
  t.regex(of('disks'), /^warn: .* has 0 B free.*coppice scan.*\nwarn: .*is missing/);
  t.deepEqual(
    findings.filter(({ status, fix }) => status !== 'ok' && !fix),
    [],
  );
});

test('an unreadable process is shown with its command line, until it is accepted', async (t) => {
  freshHome();
  await startUnreadable(t, 'vault-helper');
  t.regex(
    (await doctor()).of('processes'),
    /^fail: Process \d+ \(sleep 600\) cannot be read.*add "vault-helper" to accept_unreadable/s,
  );
  writeFiles(path.dirname(settingsFile()), { 'config.toml': 'accept_unreadable = ["vault-helper"]' });
  t.regex((await doctor()).of('processes'), /^ok: .*accepted: vault-helper/);
});

test('a process that hides even its name fails the check', async (t) => {
  freshHome();
  const { pid } = await background(t, 'sleep', ['600']);
  const closed = path.join(writeFiles(scratchFolder(), { closed: '' }), 'closed');
  chmodSync(closed, 0);
  mount(t, '--bind', closed, `/proc/${pid}/stat`);
  t.regex((await doctor()).of('processes'), new RegExp(`^fail: Process ${pid} does not let itself be read`));
});

test('the plain report gives the fix under its finding, and keeps an odd path as text', async (t) => {
  freshHome();
  const { stdout } = await coppice(['doctor', '/no such\u001b[31m\nfolder']);
  t.regex(stdout, /^WARN {2}disks +\/no such\\x1b\[31m\\nfolder is missing\.\n +→ Mount it/m);
});

test('a removal that was cut short is found, until it is recovered', async (t) => {
  freshHome();
  const { root, worktree } = rootWithFinishedWork();
  const script = `import { clean } from 'coppice';
    const onProgress = ({ phase }) => phase === 'deleting' && process.kill(process.pid, 'SIGKILL');
    await clean({ paths: [process.argv[1]], olderThanMs: 0, onProgress });`;
  await launch(process.execPath, ['--input-type=module', '-e', script, root], { cwd: packageRoot }).result;
  t.is(
    (await doctor()).of('recovery'),
    `fail: A removal in ${worktree} is under way or was cut short. | Run \`coppice recover\`.`,
  );
  await coppice(['recover']);
  t.regex((await doctor()).of('recovery'), /^ok/);
});
