import { existsSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { prepare, runObserved, takeInventory, trigger } from '../../dist/managed/index.js';
import { testNeeding } from '../support/needs.js';
import { coppice, exec, mount } from '../support/programs.js';
import { scratchFolder, writeFiles } from '../support/scratch.js';
import { setVariable } from './support/gate-cases.js';
import { ledgerWorkspace } from './support/workspace.js';

const test = testNeeding('sandbox');

const WAY_OUT = /`coppice clean --caches-only "\$WORKSPACE"`/;

function smallDisk(t) {
  const disk = scratchFolder();
  mount(t, '-t', 'tmpfs', '-o', 'size=4m', 'small', disk);
  const fill = () =>
    t.throws(() => writeFileSync(path.join(disk, 'filler'), Buffer.alloc(2 ** 23)), { code: 'ENOSPC' });
  return { disk, fill };
}

test('on a full disk each step refuses with a way out, and after it a cleanup works', async (t) => {
  const { disk, fill } = smallDisk(t);
  const w = await ledgerWorkspace({ folder: disk });
  const worktree = await w.addTask('TASK-1');
  writeFiles(worktree, { 'node_modules/big': 'x'.repeat(2 ** 20) });
  const scratch = writeFiles(path.join(w.workspace, '.happyranch/task-tmp/TASK-1'), { file: 'x' });
  exec('find', [scratch, '-exec', 'touch', '-d', '2 hours ago', '{}', '+']);
  const ready = async () => {
    const taken = await takeInventory(w.binding);
    const prepared = await prepare(w.binding, { ...taken, outputDir: path.join(w.out, 'prepared') });
    return { ...taken, ...prepared, evidenceDir: path.join(w.out, 'evidence') };
  };
  const files = await ready();
  fill();

  const inventory = await w.managed(['inventory', '--output-dir', path.join(w.out, 'again')]);
  t.is(inventory.exitCode, 2);
  t.regex(inventory.stderr, WAY_OUT);
  t.regex((await runObserved(w.binding, files)).errors.join(), WAY_OUT);
  const swept = await w.managed(['sweep', '--mode', 'on', '--json']);
  t.deepEqual([swept.exitCode, swept.json.candidates[0].reasons[0].code], [1, 'disk_full']);
  t.true([scratch, path.join(worktree, 'node_modules/big')].every(existsSync));

  t.is((await coppice(['clean', '--caches-only', w.workspace, '--yes', '--older-than', '0s'])).exitCode, 0);
  await w.nextRun();
  t.true((await runObserved(w.binding, await ready())).complete);
  t.false(existsSync(worktree));
});

test('a trigger that the ledger has no room for says so', async (t) => {
  const { disk, fill } = smallDisk(t);
  setVariable(t, 'XDG_STATE_HOME', disk);
  fill();
  const { code, hint } = await t.throwsAsync(trigger({ agent: 'dev', workspace: disk }));
  t.is(code, 'disk_full');
  t.regex(hint, WAY_OUT);
});
