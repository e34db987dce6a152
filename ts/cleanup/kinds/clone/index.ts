// A whole clone. Its `.git` is stored like any other of its own files, but for the objects that its home can keep.
import path from 'node:path';
import { forgetGitState } from '../../store/registration.js';
import { deleteBackups, openBackup } from '../../store/store.js';
import { evidence } from '../../../engine/pass.js';
import { expendableCachesIn } from '../../facts/contents.js';
import { checkoutStateOf, describeWhole } from '../../facts/describe.js';
import { cacheIntent } from '../../removal/tool-folder/intent.js';
import type { PersonalKind } from '../../removal/kind.js';
import { hashedTies } from '../../facts/ties.js';
import { checkoutFactsOf, planBackup, WORKTREE_BACKUP } from '../../removal/checkout/save.js';
import { showStored } from '../../removal/checkout/show.js';
import { standaloneAction, standaloneRecords } from '../../removal/checkout/standalone.js';
import { seenWhole } from '../../removal/checkout/take-away.js';
import { type CloneItem, cloneSearches } from '../../discovery/clones.js';
import { previewCheckout } from '../../removal/checkout/preview.js';
import { hasHistory, OBJECTS_BACKUP, splitOf, storedObjectVariables, storeObjects } from './objects.js';
import { CloneIntent, undoClone, undoCloneAsPlainFiles } from './undo.js';

export const clonePlanOf = evidence('clone-plan', async (pass, item: CloneItem) => {
  const { checkout } = item;
  const [caches, facts] = [await expendableCachesIn(pass, checkout), await checkoutFactsOf(pass, checkout)];
  const split = await splitOf(pass, item);
  const plan = await planBackup(
    pass,
    item,
    caches,
    facts,
    (name) => split !== null && name.startsWith('.git/objects/'),
  );
  return split ? { ...plan, otherBytes: split.ownBytes } : plan;
});

const records = standaloneRecords('clone');

export const clone: PersonalKind<CloneItem, CloneIntent> = {
  name: 'clone',
  includeWords: ['clones'],
  find: cloneSearches,
  describe: describeWhole,
  async storedBytes(item, pass) {
    const { ownBytes, otherBytes } = await clonePlanOf(pass, item);
    return ownBytes + otherBytes;
  },
  preview: async (item, pass) => previewCheckout(pass, item, await clonePlanOf(pass, item)),
  stateOf: checkoutStateOf,
  lockOf: (item) => item.home?.commonFolder ?? path.dirname(item.path),
  async prepare([target], pass, stamp) {
    const [plan, split] = [await clonePlanOf(pass, target), await splitOf(pass, target)];
    const intent = {
      ...(await cacheIntent(
        pass,
        stamp,
        target.checkout,
        plan.caches.map((cache) => cache.target),
      )),
      repository: split?.home ?? null,
      worktree: await seenWhole(pass, target, plan, stamp.id),
      shared: split?.shared ?? [],
      ties: await hashedTies(pass, target.checkout),
    };
    const store = split ? () => storeObjects(stamp.id, target.checkout.gitFolder, split) : undefined;
    return standaloneAction({ pass, target, plan, intent, store });
  },

  intent: CloneIntent,
  ...records,
  canUndoFrom: ({ id, shared }, repository) => hasHistory(id, repository, shared),
  undoWithoutBase: undoCloneAsPlainFiles,
  undo: undoClone,
  async show({ id, repository }) {
    const gitFolder = path.join((await openBackup(id, WORKTREE_BACKUP))?.filesFolder ?? '', '.git');
    return showStored(id, {
      gitFolder,
      revisions: ['--all', '--not', '--remotes'],
      env: repository ? await storedObjectVariables(id, repository) : {},
    });
  },
  async discard(intent, isUnwanted) {
    await records.discard(intent, isUnwanted);
    if (!isUnwanted(intent.container)) return;
    await forgetGitState(intent.id, intent.repository);
    await deleteBackups(intent.id, [OBJECTS_BACKUP]);
  },
};
