import { createHmac } from 'node:crypto';
import path from 'node:path';
import { ownProcess } from '../../dist/system/process-identity.js';
import { isProvedGone, toTaskProcess } from '../../dist/tasks/task-process.js';
import { testNeeding } from '../support/needs.js';
import { mount } from '../support/programs.js';
import { freshHome, scratchFolder, writeFiles } from '../support/scratch.js';

const test = testNeeding('sandbox');
const [ONE, OTHER] = ['1', '2'].map((digit) => `${digit.repeat(32)}\n`);

/** Gives a function that sets the machine's id. */
function machine(t, homeFilesystem) {
  mount(t, '-t', homeFilesystem, 'none', freshHome());
  const folder = writeFiles(scratchFolder(), { id: ONE });
  mount(t, '--bind', path.join(folder, 'id'), '/etc/machine-id');
  return (id) => writeFiles(folder, { id });
}

const beforeRebootAndRename = () => ({ ...toTaskProcess(ownProcess()), bootId: 'earlier', host: 'dhcp-17' });

test('a process of an earlier boot is gone, though the host name has changed', (t) => {
  const setId = machine(t, 'tmpfs');
  const recorded = beforeRebootAndRename();
  t.true(isProvedGone(recorded));
  t.false(JSON.stringify(recorded).includes(ONE.trim()));
  t.false(isProvedGone({ ...recorded, machine: undefined }));
  setId(OTHER);
  t.false(isProvedGone(recorded));
});

test('a machine has the name that earlier releases stored for it', (t) => {
  machine(t, 'tmpfs');
  const stored = createHmac('sha256', ONE.trim()).update('coppice').digest('hex').slice(0, 32);
  t.is(toTaskProcess(ownProcess()).machine, stored);
});

test('two machines with no id are not the same machine', (t) => {
  const setId = machine(t, 'tmpfs');
  for (const id of ['', 'uninitialized\n']) {
    setId(id);
    t.false(isProvedGone(beforeRebootAndRename()));
  }
});

test('the id proves nothing where the state folder is not known to be local', (t) => {
  machine(t, 'ramfs');
  t.false(isProvedGone(beforeRebootAndRename()));
});
