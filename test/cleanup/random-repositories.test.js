import path from 'node:path';
import fc from 'fast-check';
import { cleanNow, NODE_MODULES, survives, VENV } from '../support/cleanup.js';
import { testNeeding } from '../support/needs.js';
import { addWorktree, commit, git, makeRepository } from '../support/repositories.js';
import { freshHome, writeFiles } from '../support/scratch.js';

const test = testNeeding('sandbox');

// Unlike the name, this appears in no manifest or journal.
const content = (marker) => `content of ${marker}`;

// Each writes its marker in a place of its own, so that no later step destroys it.
const STEPS = {
  commit: (worktree, marker) => commit(worktree, { [marker]: content(marker) }),
  untracked: (worktree, marker) => writeFiles(worktree, { [marker]: content(marker) }),
  ignored: (worktree, marker) => writeFiles(worktree, { [`deep/${marker}.local`]: content(marker) }),
  environment: (worktree, marker) => writeFiles(worktree, { ...VENV, [`.venv/${marker}`]: content(marker) }),
  nested: (worktree, marker) =>
    makeRepository({ folder: path.join(worktree, 'node_modules', marker), files: { a: content(marker) } }),
  hiddenEdit(worktree, marker) {
    commit(worktree, { [marker]: '' });
    git(worktree, 'update-index', '--assume-unchanged', marker);
    writeFiles(worktree, { [marker]: content(marker) });
  },
  abandoned(worktree, marker) {
    git(writeFiles(worktree, { [marker]: content(marker) }), 'add', marker);
    git(worktree, 'commit', '--quiet', '-m', 'Abandoned');
    git(worktree, 'reset', '--quiet', '--keep', 'HEAD~1');
  },
};

const worktreePlan = fc.record({
  steps: fc.array(fc.constantFrom(...Object.keys(STEPS)), { maxLength: 3 }),
  ending: fc.constantFrom('none', 'merge', 'squash'),
  detached: fc.boolean(),
  installed: fc.boolean(),
});

test('nothing unique is ever lost, and a second run removes nothing more', async (t) => {
  let removals = 0;
  const property = fc.asyncProperty(fc.array(worktreePlan, { minLength: 1, maxLength: 3 }), async (plans) => {
    const home = freshHome();
    const repository = makeRepository();
    const markers = [];
    for (const [index, { steps, ending, detached, installed }] of plans.entries()) {
      const worktree = addWorktree(repository, `topic-${index}`);
      if (detached) git(worktree, 'switch', '--quiet', '--detach');
      if (installed) writeFiles(worktree, NODE_MODULES);
      for (const step of steps) {
        const name = `unique-${markers.length}-x`;
        markers.push(name);
        STEPS[step](worktree, name);
      }
      if (ending === 'none') continue;
      git(
        repository,
        'merge',
        '--quiet',
        ending === 'squash' ? '--squash' : '--no-edit',
        git(worktree, 'rev-parse', 'HEAD'),
      );
      commit(repository, {}, 'Land');
    }

    const first = await cleanNow(repository);
    t.is(first.totals.anomaly.count + (await cleanNow(repository)).totals.removed.count, 0);
    removals += first.candidates.filter(
      ({ kind, decision }) => kind === 'worktree' && decision === 'removed',
    ).length;
    for (const marker of markers) {
      t.true(
        survives(content(marker), repository, [path.dirname(repository), home], { keepReflogs: true }),
        marker,
      );
    }
  });
  await fc.assert(property, { seed: 20_261_225, numRuns: 20 });
  t.true(removals >= 10);
});
