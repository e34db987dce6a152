import { whyProcessesAreHidden } from '../../dist/path-use/verdict.js';
import { testNeeding } from '../support/needs.js';
import { mount } from '../support/programs.js';
import { ask, assertClear, assertUnknown, checkPathUse, makeTree } from './support/ask.js';
import { hold } from './support/holder.js';

const test = testNeeding('sandbox');
const UNSET = { env: { COPPICE_SCOPE: '' } };

test('a private PID namespace is unknown until the user vouches for it', async (t) => {
  const { tree } = makeTree();
  const { state, reasons, coverage } = await ask(t, tree, [], UNSET);
  t.deepEqual([state, coverage.host_context.ok], ['unknown', false]);
  t.regex(reasons.join(), /^host_context_unestablished:(pid1_not_host_init|container)$/);
  t.regex((await checkPathUse([tree], UNSET)).stdout, /COPPICE_SCOPE=namespace/);
  await assertUnknown(t, tree, reasons, ['--scope', 'host']);
  await assertClear(t, tree, ['--scope', 'namespace', '--strict'], UNSET);
  const asInSettings = { env: { COPPICE_SCOPE: ' Namespace' } };
  t.true((await assertClear(t, tree, [], asInSettings)).coverage.host_context.ok);
  await hold(t, ['chdir:', tree]);
  t.is((await ask(t, tree, [], UNSET)).state, 'blocked');
});

test("a container's volume is unknown", async (t) => {
  const { tree } = makeTree();
  mount(t, '-t', 'tmpfs', 'none', tree);
  const env = { COPPICE_SCOPE: '', container: 'podman' };
  await assertUnknown(t, tree, ['host_context_unestablished:container'], [], { env });
});

test('a /proc that hides processes is unknown in any scope', async (t) => {
  mount(t, '-t', 'proc', '-o', 'hidepid=2', 'proc', '/proc');
  await assertUnknown(t, makeTree().tree, ['host_context_unestablished:hidepid']);
});

test('a /proc of another namespace, or none, is unknown in any scope', async (t) => {
  const { tree } = makeTree();
  const borrowed = await checkPathUse([tree, '--json'], { wrapper: ['unshare', '--pid', '--fork'] });
  t.true(borrowed.json.reasons.includes('host_context_unestablished:proc_of_another_namespace'));
  const wrapper = ['unshare', '--mount', 'sh', '-c', 'mount -t tmpfs none /proc && exec "$@"', 'sh'];
  await assertUnknown(t, tree, ['enumeration_error', 'host_context_unestablished:proc_unreadable'], [], {
    wrapper,
  });
});

test('the host is known by its namespace or its init, and a container by its marker', (t) => {
  const plain = { mountinfo: 'ok', procIsOurs: true, procMounts: 1, pid1Name: 'sh' };
  const why = (host, { onRootFilesystem = true, ...options } = {}) =>
    whyProcessesAreHidden({ ...plain, ...host }, [{ onRootFilesystem }], options);
  t.is(why({}), 'pid1_not_host_init');
  t.is(why({ initialPidNamespace: true, containerMarker: true }, { strict: true }), null);
  t.is(why({ pid1Name: 'systemd' }, { strict: true }), null);
  t.is(why({ pid1Name: 'init' }), null);
  t.is(why({ pid1Name: 'init(Ubuntu)' }), 'pid1_not_host_init');
  t.is(why({ pid1Name: 'init(Ubuntu)', wsl: true }), null);
  t.is(why({ pid1Name: 'bwrap', wsl: true }), 'pid1_not_host_init');
  t.is(why({ containerMarker: true }), null);
  t.is(why({ containerMarker: true, pid1Name: 'systemd' }, { strict: true }), 'container');
  t.is(why({ containerMarker: true, wsl: true }, { onRootFilesystem: false }), 'container');
  t.is(why({ containerMarker: true, pid1Name: 'bwrap' }), 'container');
  t.is(why({ containerMarker: true, procMounts: 2 }), 'container');
});
