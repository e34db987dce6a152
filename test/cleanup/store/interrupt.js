// Plays one row of the table of interruptions: a kind's removal and its undo are each stopped at some of their steps,
// and must then lose nothing. `TEST_STEPS` says at how many, or is `all`.
import path from 'node:path';
import fc from 'fast-check';
import { history, recover, undo } from '../../../dist/index.js';
import { remount } from '../../support/disks.js';
import { exec } from '../../support/programs.js';
import { hiddenBeside } from '../whole-or-gone.js';
import { sh } from '../kinds/round-trip.js';
import { watchSteps } from './steps.js';

const WANTED_STEPS = process.env.TEST_STEPS === 'all' ? Infinity : Number(process.env.TEST_STEPS ?? 1);
// The last few steps vary with what earlier rounds have left in the state folder.
const UNSTEADY_STEPS = 3;

/** Runs the work in this process, with `fault` just before that step. Gives the number of steps that it came to. */
export async function faultAt(step, fault, work) {
  let steps = 0;
  const stop = watchSteps(() => ++steps === step && fault());
  await work()
    .catch((error) => (steps < step ? Promise.reject(error) : null))
    .finally(stop);
  return steps;
}

/** Cuts the power before that step of the work, or just after its end. Says whether the step came. */
export async function cutAt(disks, step, work) {
  for (const { folder } of disks) exec('sync', ['-f', folder]);
  // With `-f` the names reach the disk and their content does not, as when another program has just synced.
  const cut = () =>
    disks.forEach(({ folder }) =>
      exec('xfs_io', ['-x', '-c', step % 2 ? 'shutdown -f' : 'shutdown', folder]),
    );
  const hasFired = (await faultAt(step, cut, work)) >= step;
  if (!hasFired) cut();
  for (const disk of disks) await remount(disk);
  return hasFired;
}

export function checksFor(t, { repository, folder, look, rest }) {
  const before = { own: look(), rest: rest() };
  return {
    assertSound: (when) => {
      t.notThrows(() => sh(repository, 'git fsck --no-dangling; git worktree list'), when);
      t.is(rest(), before.rest, when);
    },
    assertBack: (when) => {
      t.deepEqual(look(), before.own, when);
      t.notThrows(() => sh(repository, 'git gc -q; git fsck --no-dangling'), when);
      t.is(sh(repository, "find .git -name 'coppice*' -o -name '*.lock'"), '', when);
      if (!folder.includes(`${path.sep}.git${path.sep}`)) t.is(hiddenBeside(folder), undefined, when);
    },
  };
}

/**
 * `interrupt(phase, step)` says whether its fault fired. `stepsOf(phase)` runs the phase whole, and lists the steps at
 * which it can be interrupted.
 */
export async function assertSurvives(t, scene, { interrupt, stepsOf = countedSteps(scene) }) {
  const { folder, isThere, remove } = scene;
  const { assertSound, assertBack } = checksFor(t, scene);
  // The first round makes the state folder, and so has more steps than any other.
  if ((await history()).entries.length === 0) await remove().then(() => undo(folder));
  // This packs the refs as it does before each later round, and git deletes a packed one in other steps.
  assertBack('at the start');
  const steps = { removal: await stepsOf('removal'), undo: await stepsOf('undo') };
  assertBack('with no fault');

  for (const step of sample(steps.removal, t.title)) {
    const when = `removal, step ${step}`;
    t.true(await interrupt('removal', step), `${when} never came`);
    assertSound(when);
    const { recovered } = await recover();
    t.deepEqual(
      recovered.filter(({ result }) => result === 'anomaly'),
      [],
      when,
    );
    if (!isThere()) t.deepEqual((await undo(folder)).lost, [], when);
    assertBack(when);
  }
  for (const step of sample(steps.undo, t.title)) {
    const when = `undo, step ${step}`;
    await remove();
    t.true(await interrupt('undo', step), `${when} never came`);
    assertSound(when);
    await undo(folder).catch((error) =>
      t.regex(error.code, /nothing_to_undo|in_the_way/, `${when}: ${error.message}`),
    );
    assertBack(when);
  }
}

function countedSteps({ call }) {
  return async (phase) => {
    const count = await faultAt(Infinity, null, () => call(phase));
    return Array.from({ length: count - UNSTEADY_STEPS }, (_, index) => index + 1);
  };
}

function sample(steps, title) {
  const length = Math.min(steps.length, WANTED_STEPS);
  const seed = Buffer.from(title).reduce((sum, byte) => sum + byte);
  return fc.sample(fc.subarray(steps, { minLength: length, maxLength: length }), { seed, numRuns: 1 })[0];
}
