// What the addon answers in place of a git, beside git's own answer.
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import test from 'ava';
import fc from 'fast-check';
import { readListing } from '../../dist/git/listing.js';
import { addon } from '../../dist/system/addon.js';
import { exec } from '../support/programs.js';
import { git } from '../support/repositories.js';
import { scratchFolder, writeFiles } from '../support/scratch.js';

const line = fc.oneof(
  fc.constantFrom('\n', '}\n', '}\r\n'),
  fc.nat(40).map((number) => `line ${number}\n`),
  fc.nat(40).map((number) => `other ${number}\n`),
);
const splice = fc.tuple(fc.nat(20), fc.nat(2), fc.array(line, { maxLength: 2 }));
const text = (lines, splices) =>
  Buffer.from(
    splices.reduce((all, [start, count, added]) => all.toSpliced(start, count, ...added), lines).join(''),
  );

test("a change is held only where git's merge agrees, or conflicts over an edit that was made", (t) => {
  const folder = scratchFolder();
  const stories = fc.tuple(fc.array(line, { minLength: 20, maxLength: 20 }), splice, splice, fc.boolean());
  let agreed = 0;
  for (const [lines, own, other, isMade] of fc.sample(stories, { seed: 5, numRuns: 400, unbiased: true })) {
    const [base, theirs, ours] = [[], [own], isMade ? [own, other] : [other]].map((each) =>
      text(lines, each),
    );
    if (!addon().holdsChange(ours, base, theirs)) continue;
    writeFiles(folder, { base, theirs, ours });
    const merge = spawnSync('git', ['merge-file', '-p', 'ours', 'base', 'theirs'], { cwd: folder });
    const agrees = merge.status === 0 && merge.stdout.equals(ours);
    t.true(agrees || (isMade && merge.status > 0), JSON.stringify([base, theirs, ours].map(String)));
    agreed += Number(agrees);
  }
  t.true(agreed > 150);
});

test('a change is not held by a near miss, nor in a binary file', (t) => {
  const holds = (...files) =>
    addon().holdsChange(...files.map((words) => Buffer.from(words.replaceAll(' ', '\n'))));
  t.true(holds('a X c Y', 'a b c d', 'a X c d'));
  for (const [ours, theirs] of [
    ['a Y c d', 'a X c d'],
    ['a b c X d', 'a X b c d'],
    ['a X c d', 'a X c Y'],
    ['a b c d', 'a c d'],
    ['a b c d', 'a c b d'],
    ['a b c d', 'a b c d '],
    ['a X c \0', 'a X c d'],
  ]) {
    t.false(holds(ours, 'a b c d', theirs), `${ours} and ${theirs}`);
  }
});

// These names sort differently as files and as folders.
const name = fc.constantFrom('a', 'a.b', 'a-', 'a0', 'b c', 'é');
const entry = fc.tuple(
  fc.constantFrom('100644', '100755', '120000', '160000'),
  fc.array(name, { minLength: 1, maxLength: 4 }),
);

for (const format of ['sha1', 'sha256']) {
  test(`the index has the id that git gives its tree, under ${format}`, async (t) => {
    const folder = scratchFolder();
    git(folder, 'init', '--quiet', `--object-format=${format}`);
    writeFiles(folder, { untracked: 'text' });
    const blob = git(folder, 'hash-object', '-w', 'untracked');
    const idOf = async (rows) => {
      git(folder, 'read-tree', '--empty');
      exec('git', ['-C', folder, 'update-index', '--index-info'], { input: rows.join('') });
      const { raw } = await readListing({ path: folder, gitFolder: path.join(folder, '.git') });
      return addon().indexTreeId(raw);
    };
    for (const entries of fc.sample(fc.array(entry, { minLength: 1, size: 'medium' }), {
      seed: 3,
      numRuns: 20,
    })) {
      const rows = entries.map(([mode, names]) => `${mode} ${blob} 0\t${names.join('/')}\n`);
      t.is(await idOf(rows), git(folder, 'write-tree'));
    }
    t.is(await idOf([`100644 ${blob} 2\tconflict\n`]), null);
  });
}
