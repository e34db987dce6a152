// Branches go together: one look at what their commits need, one transaction, and one change of the settings.
import pMap from 'p-map';
import { baseTipsOf, asLines, SLOW, storeBaseOnly, storeHistory } from '../../store/history.js';
import { mustPass, Refusal } from '../../../engine/attempt.js';
import type { Action, Stamp } from '../../../engine/kind.js';
import type { Pass } from '../../../engine/pass.js';
import { reasonFromError } from '../../../engine/verdict.js';
import { branchesOf, reflogsOf } from '../../facts/git-state.js';
import { readTip } from '../../../git/branches.js';
import { changeRefs, type RefChange } from '../../../git/changes.js';
import { gitLines } from '../../../git/run.js';
import type { Repository } from '../../../git/worktrees.js';
import { errorMessage } from '../../../system/errors.js';
import { type BranchItem, tipOf } from './facts.js';
import { readReflogs, storeReflog } from './reflog.js';
import { dropSettings, readSettings } from './settings.js';

const STORES_AT_ONCE = 8;

interface Removal {
  id: string;
  repository: Repository;
  name: string;
  commit: string;
}

/** What went wrong, for those of the removals that failed. */
type Failures = Map<Removal, unknown>;

export async function prepareRemoval(item: BranchItem, pass: Pass, stamp: Stamp): Promise<Action> {
  const { name, repository } = item;
  const commit = (await tipOf(pass, item)) ?? '';
  const settings =
    (await pass.once('own-branch-settings', '', () => readSettings(repository))).get(name) ?? [];
  const intent = { ...stamp, container: item.path, repository, name, commit, settings };
  const throwOwn = (failures: Failures): void => {
    if (failures.has(intent)) throw failures.get(intent);
  };
  return {
    intent,
    async run(steps) {
      await mustPass(() => steps.together(intent, (all) => saveAll(pass, repository, all)).then(throwOwn));
      // A pin that comes after this record is told that it is too late.
      await steps.record('removing');
      // One refusal fails the whole transaction. The rest may have been checked out since, so they get a new look.
      let refusals: Failures;
      do {
        await steps.confirm();
        refusals = await steps.together(intent, (all) => deleteAll(repository, all));
        throwOwn(refusals);
      } while (refusals.size > 0);
      steps.removed.push(item.path);
      await steps.together(settings.length > 0 ? [name] : [], (all) => dropSettings(repository, all.flat()));
    },
  };
}

/** Commits that were amended away are held by the reflog alone. */
async function saveAll(pass: Pass, repository: Repository, removals: readonly Removal[]): Promise<Failures> {
  const [branches, readReflog] = [await branchesOf(pass, repository), await reflogsOf(pass, repository)];
  const logged = await pMap(
    removals,
    async ({ name, commit }) => [
      commit,
      ...(await readReflog(`refs/heads/${name}`)).map((entry) => entry.commit),
    ],
    { concurrency: STORES_AT_ONCE },
  );
  const input = asLines([...new Set(logged.flat()), ...baseTipsOf(branches).map((tip) => `^${tip}`)]);
  const list = ['--git-dir=.', 'rev-list', '--ignore-missing', '--stdin'];
  const beyondBase = new Set(await gitLines(repository.commonFolder, list, { ...SLOW, input }));
  const failures: Failures = new Map();
  const save = async (removal: Removal, index: number): Promise<void> => {
    const { id, commit: head } = removal;
    const commits = [...new Set(logged[index])].filter((each) => beyondBase.has(each));
    await (commits.length === 0
      ? storeBaseOnly(id, repository, head)
      : storeHistory(id, repository, { head, commits, others: [] }, undefined, branches));
    await storeReflog(removal, readReflog);
  };
  await pMap(
    removals,
    (removal, index) => save(removal, index).catch((error: unknown) => void failures.set(removal, error)),
    { concurrency: STORES_AT_ONCE },
  );
  return failures;
}

/** Deletes all, or none and refuses at least one. If git may have stopped halfway it throws, for recovery to mend. */
async function deleteAll(repository: Repository, removals: readonly Removal[]): Promise<Failures> {
  const changes = removals.map(({ name, commit }): RefChange => ({
    ref: `refs/heads/${name}`,
    to: null,
    from: commit,
  }));
  try {
    await changeRefs(repository.commonFolder, changes);
    return new Map();
  } catch (error) {
    // Git locks and compares every ref before it changes any, and names the first that fails.
    const message = errorMessage(error);
    const named = removals.filter(({ name }) => message.includes(`cannot lock ref 'refs/heads/${name}'`));
    if (named.length === 0 && (!/: (fatal|error): /.test(message) || (await hasBegun(removals)))) throw error;
    const refusal = new Refusal([reasonFromError(error)]);
    return new Map((named.length > 0 ? named : removals).map((removal) => [removal, refusal]));
  }
}

async function hasBegun(removals: readonly Removal[]): Promise<boolean> {
  for (const removal of removals) {
    // Git deletes the reflog first.
    const { saved, now } = await readReflogs(removal);
    if (saved ? !now : (await readTip(removal.repository, removal.name)) === null) return true;
  }
  return false;
}
