import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { scan } from '../../dist/index.js';
import { codesFor, finishedWorktree } from '../support/cleanup.js';
import { testNeeding } from '../support/needs.js';
import { git } from '../support/repositories.js';
import { writeFiles } from '../support/scratch.js';

const test = testNeeding('sandbox');

test('an LFS file is checked against its pointer, without running the filter', async (t) => {
  const id = createHash('sha256').update('large').digest('hex');
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${id}\nsize 5\n`;
  const { home, repository, worktree } = finishedWorktree({
    files: { '.gitattributes': '*.bin filter=lfs\n', 'a.bin': pointer },
  });
  git(repository, 'config', 'filter.lfs.clean', `touch ${home}/ran; cat`);
  const codes = async () => codesFor(await scan({ paths: [repository], olderThanMs: 0 }), worktree);

  writeFiles(worktree, { 'a.bin': 'large' });
  t.deepEqual(await codes(), ['merged', 'saves_files']);
  writeFiles(repository, { [`.git/lfs/objects/${id.slice(0, 2)}/${id.slice(2, 4)}/${id}`]: 'large' });
  t.deepEqual(await codes(), ['merged']);
  writeFiles(worktree, { 'a.bin': 'other' });
  t.deepEqual(await codes(), ['uncommitted_changes']);
  t.false(existsSync(`${home}/ran`));
});
