// Reads the three parts of a save: a checkout's own files, its git folder and its own objects.
import { namesOfWork } from '../../store/about.js';
import { type SavedFile, toManifest } from '../../store/manifest.js';
import type { Intake } from '../../store/saves/intake.js';
import { OBJECTS_GAP, reuseHistory, takeHistory } from '../../store/saves/packs.js';
import type { Parts } from '../../store/saves/parts.js';
import type { Save } from '../../store/saves/shelf.js';
import type { Checkout } from '../../facts/target.js';
import { CoppiceError, errorCode } from '../../../system/errors.js';
import { digestOf, type GitFolder, SHARED_INDEX } from './look.js';
import { ownHistoryOf, type SavePlan } from './plan.js';

// Ignored files are mostly what some tool made, and must leave room for the work in other checkouts.
const SHARE_FOR_IGNORED = 0.25;
// A heap of untracked files must leave room for a `.env` and for commits.
const SHARE_FOR_WORK = 0.9;
const NEEDED_BY_GIT =
  /^(?:[A-Z_]*HEAD|index|sharedindex\..*|commondir|gitdir|config.*|shallow|packed-refs|(?:refs|reftable|rebase-\w+|sequencer)\/.*)$/;

export interface Earlier {
  save: Save;
  parts: Parts;
}

interface Taken {
  parts: Parts;
  about: Save['about'];
}

/** Null if the checkout has nothing of its own. Room goes first to what git needs, then to the work. */
export async function gatherParts(
  intake: Intake,
  checkout: Checkout,
  {
    plan,
    git,
    head,
    earlier,
    isLastTry,
  }: { plan: SavePlan; git: GitFolder; head: string | null; earlier: Earlier | null; isLastTry: boolean },
): Promise<Taken | null> {
  const { indexDigest } = plan;
  const gitDigest = digestOf(
    head,
    indexDigest,
    git.files.flatMap((file) => (isIndex(file) ? [] : [file.path, file.size, file.modifiedNs])),
  );
  const isGitAsBefore = earlier?.parts.gitDigest === gitDigest && earlier.save.gapCount === 0;
  // History that git cannot read must not cost the files.
  const readHistory = (): ReturnType<typeof ownHistoryOf> =>
    ownHistoryOf(checkout).catch((error: unknown) => {
      if (!isLastTry || !plan.hasFiles || errorCode(error) !== 'git_failed') throw error;
      intake.gaps.push({ path: OBJECTS_GAP, why: 'unreadable' });
      const history = {
        repository: checkout.repository.path,
        head,
        base: head ? [head] : [],
        isPartial: false,
      };
      return { own: [], loose: [], history, hasWork: false, commits: 0, subject: null };
    });
  const ownHistory = isGitAsBefore && plan.hasFiles ? null : await readHistory();
  if (!plan.hasFiles && !ownHistory?.hasWork) return null;

  const gitFiles = git.files.map((file) => ({ ...file, role: 'own' as const }));
  const needed = gitFiles.filter((file) => NEEDED_BY_GIT.test(file.path));
  if (!intake.reserve(needed.map(({ size }) => size))) {
    throw new CoppiceError('no_room_to_save', `There is no room for a save of ${checkout.path}.`, {
      hint: 'Make room on the disk, or in the settings raise save_cap.',
    });
  }
  const work = intake.admit(plan.work, { share: SHARE_FOR_WORK });
  const ignored = intake.admit(plan.ignored, { share: SHARE_FOR_IGNORED });
  const before = earlier?.parts.backups.history;
  const history =
    !ownHistory && before && reuseHistory(intake, before)
      ? before
      : await takeHistory(
          intake,
          checkout.repository.commonFolder,
          ownHistory ?? (await readHistory()),
          before,
        );
  const modules = gitFiles.filter((file) => file.path.startsWith('modules/'));
  const hasModules = intake.reserve(
    modules.map(({ size }) => size),
    SHARE_FOR_IGNORED,
  );
  if (!hasModules) intake.gaps.push({ path: '.git/modules', why: 'no_room' });
  const others = gitFiles.filter(
    (file) => !NEEDED_BY_GIT.test(file.path) && !file.path.startsWith('modules/'),
  );
  const forGit = [
    ...needed,
    ...(hasModules ? modules : []),
    ...intake.admit(others, { prefix: '.git/', share: SHARE_FOR_IGNORED }),
  ];

  // Every `git status` writes the index anew, and the same entries need no second copy.
  const index =
    earlier?.parts.indexDigest === indexDigest && !git.files.some((file) => SHARED_INDEX.test(file.path))
      ? wholeIndexOf(intake, earlier)
      : undefined;
  const registration = await intake.take(
    'registration',
    checkout.gitFolder,
    forGit.filter((file) => !index || file.path !== 'index'),
    '.git/',
  );
  // A submodule without its repository comes back as the files that were its own.
  const checkouts = plan.layout.checkouts?.filter((each) => hasModules || each.path === '') ?? [];
  const links = new Set(hasModules ? [] : plan.layout.checkouts?.map((each) => `${each.path}/.git`));
  const files = await intake.take(
    'worktree',
    checkout.path,
    [...work, ...ignored].filter((file) => !links.has(file.path)),
  );
  const backups = {
    worktree: toManifest(files, { ...plan.layout, checkouts }),
    registration: toManifest([...registration, ...(index ? [index] : [])], { folders: git.folders }),
    history,
  };
  const { subject = null, commits = 0 } = ownHistory ?? earlier?.save.about ?? {};
  return {
    parts: { version: 1, backups, indexDigest, gitDigest },
    about: { subject, commits, ...namesOfWork([...plan.staged.map((name) => ({ path: name })), ...files]) },
  };
}

function isIndex(file: { path: string }): boolean {
  return file.path === 'index' || SHARED_INDEX.test(file.path);
}

function wholeIndexOf(intake: Intake, { save, parts }: Earlier): SavedFile | undefined {
  const { files } = parts.backups.registration;
  const [index, ...shared] = files.filter(
    (file) => file.path === 'index' || file.path.startsWith('sharedindex'),
  );
  const isSound = index && intake.holds('registration', index);
  return isSound && shared.length === 0 && !save.gaps.some(({ why }) => why === 'changing')
    ? index
    : undefined;
}
