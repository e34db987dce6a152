// A real `systemd --user` for a `.root.test.js` file. Its cgroups are plain folders on a tmpfs that only this
// file's mount namespace sees, so units start and stop but nothing is tracked by cgroup.
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { testIf } from './needs.js';
import { background, eventually, exec, launch, mount } from './programs.js';
import { scratchFolder } from './scratch.js';

const SYSTEMD = '/lib/systemd/systemd';
const UID = 4242;
const AS_USER = ['setpriv', `--reuid=${UID}`, `--regid=${UID}`, '--clear-groups'];

export const testWithSystemd = testIf(
  Boolean(process.env.TEST_SANDBOX) && process.getuid() === 0 && existsSync(SYSTEMD),
  'root and systemd',
);

/** `units` names every service that will be started. `logOn` starts the manager, and `run` acts as its user. */
export function userSession(t, units) {
  const home = scratchFolder();
  const env = { HOME: home, XDG_RUNTIME_DIR: `/run/user/${UID}`, TMPDIR: home };
  for (const name of ['XDG_CONFIG_HOME', 'XDG_STATE_HOME', 'DBUS_SESSION_BUS_ADDRESS']) env[name] = undefined;

  const passwd = path.join(scratchFolder(), 'passwd');
  writeFileSync(passwd, `${readFileSync('/etc/passwd', 'utf8')}tester:x:${UID}:${UID}::${home}:/bin/sh\n`);
  mount(t, '--bind', passwd, '/etc/passwd');
  mount(t, '-t', 'tmpfs', 'none', '/run');
  mount(t, '-t', 'tmpfs', 'none', '/sys/fs/cgroup');
  for (const folder of ['/run/systemd/system', env.XDG_RUNTIME_DIR]) mkdirSync(folder, { recursive: true });
  for (const group of ['init.scope', ...units.map((unit) => `app.slice/${unit}`)]) {
    mkdirSync(`/sys/fs/cgroup/systemd/${group}`, { recursive: true });
    symlinkSync('/dev/null', `/sys/fs/cgroup/systemd/${group}/cgroup.procs`);
  }
  exec('chown', ['-hR', `${UID}:${UID}`, home, env.XDG_RUNTIME_DIR, '/sys/fs/cgroup/systemd']);

  const run = (...command) => launch(AS_USER[0], [...AS_USER.slice(1), ...command], { env }).result;
  async function logOn() {
    const manager = await background(t, 'unshare', ['--cgroup', ...AS_USER, SYSTEMD, '--user'], {
      env: { ...process.env, ...env },
    });
    await eventually(
      async () => (await run('systemctl', '--user', 'is-active', 'default.target')).exitCode === 0,
    );
    return manager;
  }
  return { home, run, logOn };
}
