// Each situation puts MARKER where it is the only copy. `kept` is the reason's code; without it the worktree must go.
import { writeFiles } from '../../support/scratch.js';

export const MARKER = 'only-copy-7f3a91';

export const SOURCE = 'src/index.js';
export const edit = (folder) => writeFiles(folder, { [SOURCE]: `${MARKER}\n` });
