import path from 'node:path';
import test from 'ava';
import { hashesIn, hashOfFile } from '../../dist/system/hash.js';
import { scratchFolder, writeFiles } from '../support/scratch.js';

test('many files hash as each does alone, and one that cannot be read has no hash', async (t) => {
  const files = Object.fromEntries(
    Array.from({ length: 200 }, (_, index) => [`part-${index % 7}/é ${index}`, 'text'.repeat(index ** 2)]),
  );
  const folder = writeFiles(scratchFolder(), files);
  const names = ['missing', ...Object.keys(files), 'part-0'];
  const hashes = await hashesIn(folder, names);
  t.deepEqual(hashes, new Map(names.map((name) => [name, hashOfFile(path.join(folder, name))])));
  t.is(new Set(hashes.values()).size, 201);
});
