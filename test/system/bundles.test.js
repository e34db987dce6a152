import { cpSync, readdirSync, readFileSync, rmSync, symlinkSync, truncateSync } from 'node:fs';
import path from 'node:path';
import test from 'ava';
import { compiledFile } from '../../dist/system/bundles.js';
import { root } from '../support/locations.js';
import { exec } from '../support/programs.js';
import { scratchFolder } from '../support/scratch.js';

const BUNDLES = ['main', 'quick-save', 'hook'];

test('V8 accepts the code that the build has stored for each bundle', (t) => {
  // This process has flags of its own, under which V8 would refuse it.
  const script = `
    import { readFileSync } from 'node:fs';
    import { compiledFile, scriptOf } from './dist/system/bundles.js';
    console.log(scriptOf(process.argv[1], readFileSync(compiledFile(process.argv[1]))).cachedDataRejected);`;
  for (const name of BUNDLES) {
    t.is(exec(process.execPath, ['--input-type=module', '-e', script, name], { cwd: root }), 'false', name);
  }
});

test('a command runs when its stored code is cut short or missing', (t) => {
  const copy = scratchFolder();
  for (const part of ['package.json', 'dist/bin']) {
    cpSync(path.join(root, part), path.join(copy, part), { recursive: true });
  }
  symlinkSync(path.join(root, 'node_modules'), path.join(copy, 'node_modules'));
  const { version } = JSON.parse(readFileSync(path.join(root, 'package.json'), 'utf8'));
  const stored = path.join(copy, path.relative(root, compiledFile('main')));
  for (const damage of [
    () => truncateSync(stored, 100_000),
    () => truncateSync(stored),
    () => rmSync(stored),
  ]) {
    damage();
    t.is(exec(process.execPath, [path.join(copy, 'dist/bin/coppice.js'), '--version']), version);
  }
  t.is(readdirSync(path.dirname(stored)).length, BUNDLES.length - 1);
});
