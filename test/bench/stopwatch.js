import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { coppiceBin } from '../support/locations.js';
import { exec } from '../support/programs.js';
import { scratchFolder } from '../support/scratch.js';

// Where this is set, loading the certificates adds to every start of Node. Peers are installed before the
// sandbox, and may need them.
if (process.env.TEST_SANDBOX) delete process.env.NODE_EXTRA_CA_CERTS;

/** Calls `work` with scratch folders on tmpfs, which is then thrown away. */
export async function inMemory(work) {
  const [onDisk, folder] = [process.env.TMPDIR, scratchFolder()];
  exec('mount', ['-t', 'tmpfs', 'bench', folder]);
  process.env.TMPDIR = folder;
  try {
    return await work();
  } finally {
    process.env.TMPDIR = onDisk;
    exec('umount', [folder]);
  }
}

/** A slow disk needs minutes for a round, so it gets fewer. `BENCH_PLACE=tmpfs` or `disk` leaves out the other. */
export const PLACES = [
  { place: 'on tmpfs', rounds: 5, within: inMemory },
  { place: 'on disk', rounds: 3, within: (work) => work() },
].filter(({ place }) => place.endsWith(process.env.BENCH_PLACE ?? ''));

/** Wall time of a whole command, which must succeed. */
export function timeCommand(command, ...args) {
  const startedMs = performance.now();
  const { status, stdout, stderr } = spawnSync(command, args, {
    encoding: 'utf8',
    maxBuffer: 2 ** 30,
    cwd: '/',
  });
  if (status !== 0) throw new Error(`${command} ${args.join(' ')} failed: ${stderr}`);
  return { ms: performance.now() - startedMs, stdout, stderr };
}

export const timeCoppice = (...args) => timeCoppiceAt(coppiceBin, ...args);

export function timeCoppiceAt(program, ...args) {
  const { ms, stdout, stderr } = timeCommand(
    process.execPath,
    '--require',
    fileURLToPath(new URL('report-memory.cjs', import.meta.url)),
    program,
    ...args,
    '--json',
  );
  return {
    ms,
    json: JSON.parse(stdout),
    peakMb: Math.round(Number(stderr.trim().split('\n').at(-1)) / 1000),
  };
}

/** Gives what each contender returned in each round. `BENCH_ROUNDS` sets their number for every benchmark. */
export async function takeTurns(rounds, contenders) {
  const results = contenders.map(() => []);
  for (let round = 0; round < Number(process.env.BENCH_ROUNDS ?? rounds); round++) {
    for (const [index, contender] of contenders.entries()) results[index].push(await contender());
  }
  return results;
}

/** The median of each contender's milliseconds. */
export async function race(rounds, contenders) {
  return (await takeTurns(rounds, contenders)).map(
    (each) => each.toSorted((left, right) => left - right)[Math.floor(each.length / 2)],
  );
}

/**
 * Prints a row for each contender: the median and range of its time, and of its time over the first one's in the
 * same round. Each returns `{ ms }`, and may add `peakMb`.
 */
export async function compare(rounds, contenders) {
  const runs = await takeTurns(rounds, Object.values(contenders));
  for (const [index, name] of Object.keys(contenders).entries()) {
    const peakMb = Math.max(...runs[index].map((run) => run.peakMb));
    const time = spread(
      runs[index].map(({ ms }) => ms / 1000),
      ' s',
    );
    const ratio = spread(
      runs[index].map(({ ms }, round) => ms / runs[0][round].ms),
      '×',
    );
    printRow(name, peakMb ? `${time}, ${peakMb} MB` : time, index === 0 ? '' : ratio);
  }
}

export function spread(values, unit, digits = 2) {
  const sorted = values.toSorted((left, right) => left - right).map((value) => value.toFixed(digits));
  return `${sorted[Math.floor(sorted.length / 2)]}${unit} (${sorted[0]} to ${sorted.at(-1)})`;
}

export const seconds = (ms) => `${(ms / 1000).toFixed(2)} s`;

export function printRow(...cells) {
  console.log(`| ${cells.join(' | ')} |`);
}

export function printHeader(...cells) {
  printRow(...cells);
  printRow(...cells.map(() => '---'));
}
