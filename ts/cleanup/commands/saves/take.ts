// Makes one save. The checkout lives on and git may be at work in it, so nothing there is locked or linked: a save
// that finds git's state changed when it ends starts again.
import { randomBytes } from 'node:crypto';
import path from 'node:path';
import type { Manifest } from '../../store/manifest.js';
import { dropSaves, measure, roomOnDisk, roomUnderCap, wasCutShort } from '../../store/saves/bounds.js';
import { Intake, statsOf } from '../../store/saves/intake.js';
import { type Parts, readParts, writeParts } from '../../store/saves/parts.js';
import { currentSave, retireCurrent, type Shelf, shelfFolder, writeShelf } from '../../store/saves/shelf.js';
import { Pass } from '../../../engine/pass.js';
import type { Run } from '../../../engine/run.js';
import type { Checkout } from '../../facts/target.js';
import { readHead } from '../../../git/head.js';
import { mountPointOf } from '../../../system/disk.js';
import { CoppiceError, errorCode, isMissing } from '../../../system/errors.js';
import { deleteOwnFolder } from '../../../system/tree.js';
import { type Earlier, gatherParts } from './gather.js';
import { digestOf, folderIdentity, hadSettled, readGitFolder, stampOf } from './look.js';
import { hasLostWork } from './loss.js';
import { planSave } from './plan.js';

const MOST_TRIES = 5;
const GAPS_TO_NAME = 100;

/** Needs the lock of the saves. It updates `shelf`, and returns whether it added a save. */
export async function takeSave(run: Run, checkout: Checkout, shelf: Shelf): Promise<boolean> {
  if (await wasCutShort(shelf)) await dropSaves(shelf, []);
  const first = await readGitFolder(checkout);
  for (let tries = 1; ; tries++) {
    const isLastTry = tries === MOST_TRIES;
    try {
      const isAdded = await Pass.with(run, (pass) => tryOnce(pass, checkout, shelf, isLastTry));
      if (isAdded !== null) return isAdded;
    } catch (error) {
      // A file or an object can go between the look that finds it and the read.
      if (!isMissing(error) && errorCode(error) !== 'git_failed') throw error;
      if (isLastTry && (await readGitFolder(checkout)).stamp === first.stamp) throw error;
      if (isLastTry) {
        throw new CoppiceError('git_busy', 'Git kept changing it as it was read.', {
          hint: 'Save again once git has finished.',
          cause: error,
        });
      }
    }
  }
}

/** Null if git's state changed meanwhile. */
async function tryOnce(
  pass: Pass,
  checkout: Checkout,
  shelf: Shelf,
  isLastTry: boolean,
): Promise<boolean | null> {
  const { settings, signal } = pass.run;
  const { path: root, repository, gitFolder, isPrimary } = checkout;
  const [diskBytes, roomBytes] = [roomOnDisk(settings), await roomUnderCap(shelf, settings)];
  const bounds = { limitBytes: settings.saveLimitBytes, roomBytes, diskBytes };
  const intake = new Intake(shelfFolder(root), bounds, signal);
  const [atMs, identity] = [Date.now(), folderIdentity(root)];
  const [git, { commit: head, branch }] = [await readGitFolder(checkout), await readHead(gitFolder)];
  const plan = await planSave(pass, checkout);
  const stamp = stampOf(root, plan.skip, plan.summary, git, settings);
  const earlier = openEarlier(shelf);

  await intake.begin();
  intake.gaps.push(...plan.gaps);
  const taken = await gatherParts(intake, checkout, { plan, git, head, earlier, isLastTry });
  // What is left of a checkout that is being deleted must not take the place of its last save.
  if (!statsOf(path.join(root, '.git'))) {
    throw new CoppiceError('path_missing', 'It vanished as it was being saved.');
  }
  if ((await readGitFolder(checkout)).stamp !== git.stamp) {
    if (!isLastTry) return null;
    intake.gaps.push({ path: '.git', why: 'changing' });
  }
  const gaps = intake.gaps.toSorted(
    (left, right) => left.why.localeCompare(right.why) || (left.path < right.path ? -1 : 1),
  );
  const digest = taken && digestOf(contentOf(taken.parts), head, branch, gaps);
  const before = currentSave(shelf);
  const isAdded = taken !== null && digest !== before?.digest;
  if (taken) await intake.finish();
  if (before && digest !== before.digest) {
    before.precedesLoss = earlier?.save === before && hasLostWork(root, earlier.parts, taken?.parts, gaps);
    retireCurrent(shelf);
  }
  if (isAdded) {
    const id = randomBytes(6).toString('hex');
    await writeParts(shelf, id, taken.parts);
    shelf.current = id;
    shelf.saves.push({
      id,
      atMs,
      mountPoint: await mountPointOf(root),
      repository,
      gitFolder,
      isPrimary,
      head,
      branch,
      bytes: roomBytes - intake.roomBytes,
      about: taken.about,
      gaps: gaps.slice(0, GAPS_TO_NAME),
      gapCount: gaps.length,
      digest: digest ?? '',
      precedesLoss: false,
    });
  }

  const isSteady =
    hadSettled(plan.summary, atMs) && !intake.isDiskShort && !gaps.some(({ why }) => why === 'changing');
  shelf.look = { stamp: isSteady ? stamp : '', gitFolder, isPrimary, skip: plan.skip };
  Object.assign(shelf, { identity, problem: null });
  await measure(shelf);
  await writeShelf(shelf);
  await deleteOwnFolder(intake.incoming);
  return isAdded;
}

/** A damaged one only makes this save cost more. */
function openEarlier(shelf: Shelf): Earlier | null {
  const save = shelf.saves.at(-1);
  try {
    return save ? { save, parts: readParts(shelf, save.id) } : null;
  } catch {
    retireCurrent(shelf);
    return null;
  }
}

/** All that two saves of the same work have in common. Times are not part of that. */
function contentOf({ backups: { worktree, registration, history }, indexDigest }: Parts): unknown[] {
  const named = ({ files }: Manifest): string[] =>
    files.flatMap((file) => (file.path === 'index' ? [] : `${file.path} ${file.mode} ${file.sha256}`));
  return [{ ...worktree, files: named(worktree) }, named(registration), history.history, indexDigest];
}
