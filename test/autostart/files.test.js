import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { autostart } from '../../dist/autostart/index.js';
import { windowsCommand } from '../../dist/autostart/quoting.js';
import { helperCommand } from '../../dist/supervisor/launch.js';
import { layoutOf } from '../../dist/supervisor/layout.js';
import { FAKE_LAUNCHCTL, fakePrograms } from '../schedule/projects.js';
import { testIf } from '../support/needs.js';
import { launch } from '../support/programs.js';
import { freshHome, scratchFolder, writeFiles } from '../support/scratch.js';
import { AWKWARD_WORDS, CONTROL_WORDS } from './samples.js';

// On a Mac, the launchd back end would reach the user's real session.
const test = testIf(process.platform === 'linux', 'Linux');
const hasPython =
  (await launch('python3', ['-c', 'import plistlib']).result.catch(() => null))?.exitCode === 0;
const entry = { name: 'coppice-test', description: 'A test', argv: ['/bin/true'] };

for (const platform of ['linux', 'darwin']) {
  test(`${platform}: an entry is installed, found and removed without a trace`, async (t) => {
    const home = freshHome();
    t.is(await autostart(platform).find(entry.name), null);
    await autostart(platform).install(entry);
    const { location } = await autostart(platform).install({ ...entry, argv: ['/bin/false'] });
    t.is(await autostart(platform).find(entry.name), location);
    t.regex(readFileSync(location, 'utf8'), /\/bin\/false/);
    t.true(await autostart(platform).remove(entry.name));
    t.false(await autostart(platform).remove(entry.name));
    t.false(readdirSync(home, { recursive: true }).some((name) => name.includes(entry.name)));
  });

  test(`${platform}: a file that we did not write is neither replaced nor removed`, async (t) => {
    freshHome();
    const { location } = await autostart(platform).install(entry);
    writeFileSync(location, 'mine');
    await t.throwsAsync(autostart(platform).install(entry), { code: 'autostart_foreign_file' });
    t.false(await autostart(platform).remove(entry.name));
    t.is(readFileSync(location, 'utf8'), 'mine');
  });
}

testIf(process.platform === 'linux' && hasPython, 'Linux and Python')(
  'another parser reads the exact words back from a launch agent',
  async (t) => {
    freshHome();
    const argv = ['/bin/true', ...AWKWARD_WORDS, ...CONTROL_WORDS];
    const { location } = await autostart('darwin').install({ ...entry, argv });
    const parse = 'import json, plistlib, sys; print(json.dumps(plistlib.load(open(sys.argv[1], "rb"))))';
    const { json } = await launch('python3', ['-c', parse, location]).result;
    t.like(json, { Label: entry.name, ProgramArguments: argv, KeepAlive: { SuccessfulExit: false } });
  },
);

test('text that a format cannot hold is refused', async (t) => {
  freshHome();
  const refusal = { code: 'autostart_unquotable' };
  await t.throwsAsync(autostart('linux').install({ ...entry, argv: ['/bin/true', 'a\0b'] }), refusal);
  await t.throwsAsync(autostart('darwin').install({ ...entry, argv: ['/bin/true', '\u001b'] }), refusal);
  for (const word of ['%PATH%', 'a\nb']) t.throws(() => windowsCommand(['node.exe', word]), refusal);
  await t.throwsAsync(autostart('win32').install({ ...entry, argv: ['x'.repeat(300)] }), {
    code: 'autostart_too_long',
  });
});

test('a launch agent is loaded again only once launchd has let go of it, and is then started', async (t) => {
  freshHome();
  const [folder, { PATH }] = [fakePrograms({ launchctl: FAKE_LAUNCHCTL }), process.env];
  process.env.PATH = `${folder}:${PATH}`;
  t.teardown(() => (process.env.PATH = PATH));
  await autostart('darwin').install(entry);
  for (const time of ['first', 'second']) t.true(await autostart('darwin').restart(entry.name), time);
  t.is(readFileSync(`${folder}/state`, 'utf8'), 'started\n');
});

test("a service's entry names a Node that outlasts Homebrew's next upgrade", (t) => {
  const [prefix, { execPath }] = [writeFiles(scratchFolder(), { 'opt/node/bin/node': '' }), process];
  process.execPath = `${prefix}/Cellar/node/22.1.0/bin/node`;
  t.teardown(() => (process.execPath = execPath));
  t.is(helperCommand(layoutOf('web'), 'watch')[0], `${prefix}/opt/node/bin/node`);
});
