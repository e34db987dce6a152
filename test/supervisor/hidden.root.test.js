import { chownSync, copyFileSync } from 'node:fs';
import path from 'node:path';
import { listProcesses } from '../../dist/system/process-identity.js';
import { coppiceBin } from '../support/locations.js';
import { testNeeding } from '../support/needs.js';
import { exec, launch } from '../support/programs.js';
import { freshHome } from '../support/scratch.js';
import { freePort } from './harness.js';

const UID = 4242;

testNeeding('root')('a service that the system hides from its watcher never runs twice', async (t) => {
  const home = freshHome();
  chownSync(home, UID, UID);
  // Nobody may trace a program that they may run but not read, and so `hidepid` hides it from them.
  const program = path.join(home, 'secretive');
  copyFileSync(exec('sh', ['-c', 'command -v sleep']), program);
  exec('chmod', ['111', program]);
  exec('mount', ['-t', 'proc', '-o', 'hidepid=2', 'proc', '/proc']);

  const asUser = [`--reuid=${UID}`, `--regid=${UID}`, '--clear-groups', process.execPath, coppiceBin];
  const flags = ['--port', String(await freePort()), '--no-autostart'];
  const words = [...asUser, 'supervisor', 'install', 'web', ...flags, '--', program, '600'];
  const { exitCode, stderr } = await launch('setpriv', words, { cwd: home }).result;
  t.is(exitCode, 1);
  t.regex(stderr, /did not start.*we may not look at it/);
  t.false((await listProcesses()).some(({ name }) => name === 'secretive'));
});
