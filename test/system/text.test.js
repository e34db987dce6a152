import { spawnSync } from 'node:child_process';
import test from 'ava';
import fc from 'fast-check';
import { fromBytes, joinWithNul, splitOnNul, toBytes } from '../../dist/system/path-bytes.js';
import { printable, suggestedCommand } from '../../dist/system/text.js';

const SEED = { seed: 7 };
const name = fc
  .oneof(
    fc.uint8Array({ min: 1 }),
    fc.string({ unit: 'binary' }).map((text) => text.replaceAll('\0', '')),
  )
  .map((bytes) => Buffer.from(bytes));

test('any bytes survive as a string, through JSON too', (t) => {
  const survives = (bytes) => t.deepEqual(toBytes(JSON.parse(JSON.stringify(fromBytes(bytes)))), bytes);
  fc.assert(fc.property(name, survives), SEED);
  fc.assert(
    fc.property(fc.array(name.map(fromBytes)), (names) => t.deepEqual(splitOnNul(joinWithNul(names)), names)),
    SEED,
  );
});

test('printable text has nothing for a terminal to act on', (t) => {
  t.is(printable('a\u001B[31m\n\u202E\udcff日本'), String.raw`a\x1b[31m\n\xe2\x80\xae\xff日本`);
  for (const bytes of fc.sample(name, SEED)) t.notRegex(printable(fromBytes(bytes)), /[\p{Cc}\p{Cs}]/u);
});

test('a suggested command gives a shell back exactly its words', (t) => {
  const words = [
    ...fc.sample(name, SEED).map(fromBytes),
    '$(id)',
    '`id`',
    "it's",
    'a=b',
    '~',
    '*',
    '%s',
    'x\ny\\',
    '!',
  ];
  const { stdout } = spawnSync('bash', ['-c', suggestedCommand('printf', String.raw`%s\0`, ...words)]);
  t.deepEqual(splitOnNul(stdout), words);
});
