import { planFile, writeJobPlan } from '../../dist/schedule/plan.js';
import { coppiceBin } from '../support/locations.js';
import { enterSandbox } from '../support/sandbox.js';
import { scratchFolder } from '../support/scratch.js';
import { printHeader, printRow, spread, takeTurns, timeCommand } from './stopwatch.js';

await enterSandbox();

// Were the guard to go past its first look, it would refuse this short plan and fail the benchmark.
await writeJobPlan({ job: 'guard', keepFreeBytes: 1, watched: [scratchFolder()] });
const script = coppiceBin.replace(/coppice\.js$/, 'guard.js');
const [guard, node] = await takeTurns(41, [
  () => timeCommand(process.execPath, script, planFile('guard')).ms,
  () => timeCommand(process.execPath, '-e', '0').ms,
]);
printHeader('The guard, with enough room', '`node -e 0`', 'Ratio');
const ratios = guard.map((ms, round) => ms / node[round]);
printRow(spread(guard, ' ms', 0), spread(node, ' ms', 0), spread(ratios, '×'));
