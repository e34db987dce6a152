import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { root } from '../support/locations.js';
import { eventually } from '../support/programs.js';
import { testWithSystemd, userSession } from '../support/systemd.js';
import { AWKWARD_WORDS, CONTROL_WORDS } from './samples.js';

testWithSystemd('systemd starts an entry at log-on with its exact words, until it is removed', async (t) => {
  const { home, run, logOn } = userSession(t, ['coppice-test.service']);
  const call = async (method, argument) => {
    const script = `const { autostart } = await import(${JSON.stringify(path.join(root, 'dist/autostart/index.js'))});
      console.log(JSON.stringify(await autostart().${method}(${JSON.stringify(argument)})));`;
    return (await run(process.execPath, '--input-type=module', '-e', script)).json;
  };
  const program = path.join(home, `it's $a "node" 100%`);
  symlinkSync(process.execPath, program);
  const record = path.join(home, 'record');
  const starts = () => (existsSync(record) ? readFileSync(record, 'utf8').split('\n').slice(0, -1) : []);
  const script = `fs.appendFileSync(process.argv[1], JSON.stringify(process.argv.slice(2)) + '\\n')`;
  const words = [...AWKWARD_WORDS, ...CONTROL_WORDS];
  const argv = [program, '-e', script, record, ...words];

  const { location, warning } = await call('install', { name: 'coppice-test', description: '50%\n\\', argv });
  t.regex(warning, /No systemd user manager/);
  t.false(await call('restart', 'coppice-test'));

  await logOn();
  await eventually(() => starts().length === 1);
  t.deepEqual(JSON.parse(starts()[0]), words);
  t.true(await call('restart', 'coppice-test'));
  await eventually(() => starts().length === 2);

  t.true(await call('remove', 'coppice-test'));
  t.false(existsSync(location));
  t.not((await run('systemctl', '--user', 'start', 'coppice-test.service')).exitCode, 0);
});
