// A local branch. Its commits and its reflog go into the store, and its settings into the journal.
import * as v from 'valibot';
import { restoreHistory } from '../../store/history.js';
import { forgetGitState } from '../../store/registration.js';
import { INTENT_ENTRIES, RepositoryRecord } from '../../../engine/journal/records.js';
import { orUndefined } from '../../facts/describe.js';
import { branchPath, readTip } from '../../../git/branches.js';
import { OBJECT_ID } from '../../../git/head.js';
import { changeRefs, clearDeadLocks, PACKED_LOCKS } from '../../../git/changes.js';
import { CoppiceError, errorMessage } from '../../../system/errors.js';
import { suggestedCommand } from '../../../system/text.js';
import { mayGoWhole } from '../../discovery/clones.js';
import { listCommits, onlyOn } from '../../removal/checkout/show.js';
import type { PersonalKind } from '../../removal/kind.js';
import { type BranchItem, branchesIn, lastMovedMs, tipOf } from './facts.js';
import { readReflogs, restoreReflog } from './reflog.js';
import { prepareRemoval } from './remove.js';
import { dropSettings, writeSettings } from './settings.js';

// So that no branch waits long between its checks and its deletion.
const MOST_TOGETHER = 250;
const LONGEST_REMOVAL_MS = 300_000;

const BranchIntent = v.object({
  ...INTENT_ENTRIES,
  repository: RepositoryRecord,
  name: v.pipe(v.string(), v.regex(/^(?!.*\.\.)[^ \t\n\\]+$/)),
  commit: v.pipe(v.string(), v.regex(OBJECT_ID)),
  settings: v.array(v.tuple([v.string(), v.string()])),
});

type BranchIntent = v.InferOutput<typeof BranchIntent>;

export const branch: PersonalKind<BranchItem, BranchIntent> = {
  name: 'branch',
  includeWords: ['branches'],
  find: (scope, { settings }) =>
    settings.include.includes('branches')
      ? scope.repositories
          // A repository in which nobody works is a remote or a mirror.
          .filter(({ repository, registrations }) => repository.hasCheckout || registrations.length > 0)
          .map(({ repository }) => ({
            place: repository.commonFolder,
            // A clone is stored with its branches.
            async find(pass) {
              if (
                (scope.named?.has(repository.path) ?? true) &&
                (await mayGoWhole(pass, scope, repository))
              ) {
                return [];
              }
              const branches = await branchesIn(pass, repository);
              return branches.map((each) => ({ ...each, isNamed: scope.named?.has(each.path) }));
            },
          }))
      : [],
  describe: async (item, pass) => ({
    name: item.name,
    repository: item.repository.path,
    branch: item.name,
    idleSinceMs: await orUndefined(lastMovedMs(pass, item)),
  }),
  async preview(item, pass) {
    const commits = await listCommits(
      item.repository.commonFolder,
      onlyOn(await tipOf(pass, item), item.name),
    );
    return { commits: commits.map(({ subject }) => subject) };
  },
  stateOf: (item, pass) => tipOf(pass, item),
  lockOf: ({ repository }) => repository.commonFolder,
  mostTogether: MOST_TOGETHER,
  prepare: ([item], pass, stamp) => prepareRemoval(item, pass, stamp),

  intent: BranchIntent,
  parts: ({ container, name, commit }) => [{ kind: 'branch', path: container, name, branch: name, commit }],
  async recover({ intent, steps }) {
    const { repository, name, container, atMs } = intent;
    await clearDeadLocks(
      repository.commonFolder,
      [`refs/heads/${name}.lock`, ...PACKED_LOCKS],
      atMs,
      atMs + LONGEST_REMOVAL_MS,
    );
    if ((await readTip(repository, name)) === null) {
      await dropSettings(repository, [name]);
      return [container];
    }
    if (!steps.includes('removing')) return [];
    const { saved, now } = await readReflogs(intent);
    const isInPlace = (await readTip(repository, name)) === intent.commit;
    // Git deletes the reflog first, and may have died before it came to the ref.
    if (isInPlace && saved && !now) await restoreReflog(intent);
    // A branch that was made after ours had gone does not carry its reflog on.
    return (saved && now ? now.indexOf(saved) === 0 : isInPlace) ? [] : [container];
  },
  async undo({ intent, steps }, { repository: moved, record }) {
    const { id, name, commit, settings } = intent;
    const repository = moved ?? intent.repository;
    const [{ commonFolder }, ref] = [repository, `refs/heads/${name}`];
    const lost = await restoreHistory(id, repository);
    const tip = await readTip(repository, name);
    const inTheWay = (message: string): CoppiceError => {
      const beside = ['git', '-C', repository.path, 'branch', `${name.replaceAll('/', '-')}-${id}`, commit];
      return new CoppiceError('in_the_way', message, {
        hint: `To have the old one beside it: ${suggestedCommand(...beside)}`,
      });
    };
    const isHalfUndone = tip === commit && steps.includes('undoing') && !steps.includes('undone');
    if (tip !== null && !isHalfUndone) throw inTheWay(`The branch ${name} is there already.`);
    await record('undoing');
    if (tip === null) {
      if (steps.includes('undoing')) {
        await clearDeadLocks(commonFolder, [`${ref}.lock`], intent.atMs, Date.now());
      }
      await changeRefs(commonFolder, [{ ref, to: commit, from: null }]).catch((error: unknown) => {
        const [, other] = /'refs\/heads\/(\S+)' exists; cannot create/.exec(errorMessage(error)) ?? [];
        throw other === undefined ? error : inTheWay(`Git cannot have a branch ${name} beside ${other}.`);
      });
    }
    lost.push(...(await restoreReflog({ id, repository, name })));
    await writeSettings(repository, name, settings);
    await record('undone');
    return { path: branchPath(repository, name), commit, branch: name, lost };
  },
  discard: ({ id, repository }) => forgetGitState(id, repository),
};
