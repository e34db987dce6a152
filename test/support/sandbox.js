// Tests delete folders and end processes, so each file gets its own PID and mount namespaces and a scratch HOME.
// It runs as uid 1000 of a user namespace, where permissions bind it and its one privilege is to mount.
// A `.root.test.js` file runs as the real root instead, if we are root. An `.offline.test.js` file also gets a
// network of its own, with only loopback.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { chmodSync, copyFileSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { coppiceBin, root } from './locations.js';

const NAMESPACES = ['--pid', '--mount', '--fork', '--kill-child', '--mount-proc'];
const AS_ROOT = ['unshare', ...NAMESPACES];
const MAP_USER = ['unshare', '--map-user=1000', '--map-group=1000', '--keep-caps', ...NAMESPACES];
const DROP_PRIVILEGES = ['setpriv', '--inh-caps=-all,+sys_admin', '--ambient-caps=-all,+sys_admin'];
const AS_USER = [...MAP_USER, ...DROP_PRIVILEGES];
const OFFLINE = [
  ...MAP_USER,
  '--net',
  'sh',
  '-c',
  'ip link set lo up && exec "$@"',
  'sh',
  ...DROP_PRIVILEGES,
];
// A test may start coppice with none of our variables, so the sockets of the machine's engines are covered too.
const COVER_ENGINES = `for socket in /run/docker.sock /run/podman/*.sock /run/user/*/docker.sock /run/user/*/podman/*.sock
  do [ ! -S "$socket" ] || mount --bind /dev/null "$socket" || exit; done`;
// The shell stays as PID 1, to reap orphans.
const INIT = ['sh', '-c', `${COVER_ENGINES}; "$@"; exit $?`, 'init'];
// Tests mount over the temporary folders, and coppice searches them, so a checkout in one is shown elsewhere.
const ELSEWHERE = '/srv/';
const MOVE_CHECKOUT = ['sh', '-c', `mount --rbind . ${ELSEWHERE} && cd ${ELSEWHERE} && exec "$@"`, 'sh'];
const NOBODY = 65_534;
const TESTED_PARTS = ['package.json', 'dist', 'docs', 'native/built', 'node_modules', 'test'];

// Tests compare modes, and let other users into their scratch folders.
process.umask(0o022);

/** Resolves to `{ exitCode, output }`. With `inherit`, the output goes to ours instead. */
export async function runSandboxed(command, { asRoot = false, offline = false, inherit = false } = {}) {
  const wrapper = (asRoot && process.getuid?.() === 0 ? [AS_ROOT] : [offline ? OFFLINE : AS_USER]).find(
    works,
  );
  const folder = realpathSync(mkdtempSync(path.join(os.tmpdir(), 'coppice-test-')));
  chmodSync(folder, 0o755);
  const { cwd, node } = wrapper === AS_ROOT ? openToOthers(folder) : { cwd: root, node: process.execPath };
  const isMoved = wrapper && cwd === root && /^(?:\/var)?\/tmp\//.test(root);
  const asSeen = (text) => (isMoved ? text.replaceAll(root, ELSEWHERE) : text);
  const words = command.map((word) => asSeen(word === process.execPath ? node : word));
  const [program, ...args] = wrapper
    ? [...wrapper, ...(isMoved ? MOVE_CHECKOUT : []), ...INIT, ...words]
    : words;
  const variables = Object.entries(scratchEnvironment(folder, cwd));
  const env = {
    ...Object.fromEntries(variables.map(([name, value]) => [name, asSeen(value)])),
    ...(wrapper && { COPPICE_SCOPE: 'namespace', TEST_SANDBOX: '1' }),
    ...(wrapper === OFFLINE && { TEST_OFFLINE: '1' }),
  };
  const child = spawn(program, args, {
    cwd,
    env,
    stdio: inherit ? 'inherit' : ['ignore', 'pipe', 'pipe'],
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream?.on('data', (chunk) => (output += chunk));
  const exitCode = await new Promise((resolve) => child.on('close', resolve));
  remove(folder);
  return { exitCode, output };
}

/** For a script: runs it again in the sandbox, unless it is there already. */
export async function enterSandbox() {
  if (process.env.TEST_SANDBOX) return;
  if (!works(AS_USER)) throw new Error('This needs PID and mount namespaces, from unshare.');
  process.exit((await runSandboxed(process.argv, { inherit: true })).exitCode);
}

function works([program, ...args]) {
  return spawnSync(program, [...args, 'true']).status === 0;
}

/** Root's tests run our code as other users. What those cannot reach, as in root's home, is copied to where they can. */
function openToOthers(folder) {
  const isOpen = (file) =>
    spawnSync('test', ['-r', file], { uid: NOBODY, gid: NOBODY, cwd: '/' }).status === 0;
  const cwd = isOpen(coppiceBin) ? root : path.join(folder, 'package');
  if (cwd !== root) {
    mkdirSync(cwd);
    execFileSync('cp', ['-R', '--parents', ...TESTED_PARTS, cwd], { cwd: root });
    execFileSync('chmod', ['-R', 'go+rX', cwd]);
  }
  const node = isOpen(process.execPath) ? process.execPath : path.join(folder, 'node');
  if (node !== process.execPath) {
    copyFileSync(process.execPath, node);
    chmodSync(node, 0o755);
  }
  return { cwd, node };
}

function scratchEnvironment(folder, checkout) {
  const inherited = Object.entries(process.env).filter(
    ([name]) =>
      !/^(COPPICE_|XDG_|GIT_(?!SSL)|npm_|DOCKER_|CONTAINERS?_|CLAUDE|CODEX_|GEMINI_|WORKON_|POETRY_|HATCH_|UV_CACHE|PNPM_)/.test(
        name,
      ),
  );
  const own = { HOME: 'home', TMPDIR: 'tmp', XDG_RUNTIME_DIR: 'run' };
  for (const [name, child] of Object.entries(own)) mkdirSync((own[name] = path.join(folder, child)));
  const GIT_CONFIG_SYSTEM = path.join(checkout, 'test/support/gitconfig');
  // No engine listens there, and naming it keeps every scan away from the machine's own.
  const COPPICE_CONTAINER_SOCKETS = path.join(folder, 'no-engine.sock');
  // Its `crontab` and `podman` hide the real ones, which every scan would ask.
  const PATH = path.join(checkout, 'test/support/bin') + path.delimiter + process.env.PATH;
  // Where .ci/install-tools puts them.
  const cache = process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache');
  const TEST_FORGE_TOOLS = process.env.TEST_FORGE_TOOLS ?? path.join(cache, 'coppice-forges/bin');
  const TEST_BUILD_TOOLS = process.env.TEST_BUILD_TOOLS ?? path.join(cache, 'coppice-builders/bin');
  const TEST_AGENT_TOOLS = process.env.TEST_AGENT_TOOLS ?? path.join(cache, 'coppice-agents/bin');
  const TEST_RUSTUP_HOME = process.env.RUSTUP_HOME ?? path.join(os.homedir(), '.rustup');
  return {
    ...Object.fromEntries(inherited),
    ...own,
    TEST_FORGE_TOOLS,
    TEST_BUILD_TOOLS,
    TEST_NEW_GIT: process.env.TEST_NEW_GIT ?? path.join(cache, 'coppice-git-2.56/bin'),
    TEST_AGENT_TOOLS,
    TEST_RUSTUP_HOME,
    COPPICE_CONTAINER_SOCKETS,
    GIT_CONFIG_SYSTEM,
    PATH,
  };
}

function remove(folder) {
  if (process.platform === 'win32') return rmSync(folder, { recursive: true, force: true });
  // Tests leave read-only folders, and paths too deep for Node.
  spawnSync('chmod', ['-R', 'u+rwX', folder]);
  spawnSync('rm', ['-rf', folder]);
}
