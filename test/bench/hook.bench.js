import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { planFile } from '../../dist/schedule/plan.js';
import { changeLedger, readLedger } from '../../dist/tasks/ledger.js';
import { taskEnd, taskStart } from '../../dist/tasks/tasks.js';
import { replay } from '../../dist/tasks/state.js';
import { FAKE_CRONTAB, fakePrograms } from '../schedule/projects.js';
import { writeSettings } from '../support/cleanup.js';
import { hookBin } from '../support/locations.js';
import { coppice, eventually, exec } from '../support/programs.js';
import { addWorktree, makeRepository } from '../support/repositories.js';
import { enterSandbox } from '../support/sandbox.js';
import { freshHome } from '../support/scratch.js';
import { printHeader, printRow, spread, takeTurns } from './stopwatch.js';

await enterSandbox();

const worktree = addWorktree(makeRepository(), 'topic');
let session = 0;

function time(args, event) {
  const input = JSON.stringify({ session_id: `s${session}`, cwd: worktree, ...event });
  const timed = ['-c', 'TIMEFORMAT="%3R %3U %3S"; time "$@"', 'bash', process.execPath, ...args];
  const { stderr } = spawnSync('bash', timed, { input, encoding: 'utf8' });
  const [ms, userMs, systemMs] = stderr.split(' ').map((seconds) => seconds * 1000);
  return { ms, cpuMs: userMs + systemMs };
}

const hook = (event) => async () => {
  const taken = time([hookBin, 'claude'], event);
  // What it started must be over before the next turn. With no trial night behind it, a run does nothing.
  await eventually(() => !/hooks (after|save)/.test(exec('ps', ['-e', '-ww', '-o', 'args'])));
  return taken;
};
const edit = { tool_name: 'Edit', tool_input: { file_path: path.join(worktree, 'src/index.js') } };
const EVENTS = {
  'A start, which starts a save': hook({ hook_event_name: 'SessionStart' }),
  'An edit': hook({ hook_event_name: 'PostToolUse', ...edit }),
  "A turn's end, which starts a save": hook({ hook_event_name: 'Stop' }),
  'An end, which starts a run': hook({ hook_event_name: 'SessionEnd' }),
};

printHeader('Earlier sessions', 'Hook', 'Time over `node -e 0`', 'Processor time', 'Over `node -e 0`');
for (const count of [0, 1000]) {
  freshHome();
  writeSettings('auto_save = true');
  const install = ['schedule', 'install', worktree, '--scheduler', 'cron', '--after-sessions'];
  await coppice(install, { env: { PATH: `${fakePrograms({ crontab: FAKE_CRONTAB })}:${process.env.PATH}` } });
  assert.ok(existsSync(planFile('clean')));
  const starts = Array.from({ length: count }, (_, id) =>
    taskStart(replay([]), { id: `${id}`, path: worktree }),
  );
  await changeLedger(() => ({ records: starts.flatMap(({ records }) => records) }));
  await changeLedger((state) => ({
    records: starts.flatMap(({ result }) => taskEnd(state, result.id, {}).records),
  }));
  const [node, ...hooks] = await takeTurns(21, [
    () => (session++, time(['-e', '0'])),
    ...Object.values(EVENTS),
  ]);
  for (const [index, name] of Object.keys(EVENTS).entries()) {
    const ratio = (key) =>
      spread(
        hooks[index].map((run, round) => run[key] / node[round][key]),
        '×',
      );
    printRow(
      count,
      name,
      ratio('ms'),
      spread(
        hooks[index].map(({ cpuMs }) => cpuMs),
        ' ms',
        0,
      ),
      ratio('cpuMs'),
    );
  }
  const { tasks } = await readLedger();
  assert.equal(
    [...tasks.values()].filter(({ status }) => status === 'completed').length,
    count + node.length,
  );
}
