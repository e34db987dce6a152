import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import test from 'ava';
import { autostart } from '../../dist/autostart/index.js';
import { windowsCommand } from '../../dist/autostart/quoting.js';
import { eventually, launch } from '../support/programs.js';
import { scratchFolder, writeFiles } from '../support/scratch.js';
import { AWKWARD_WORDS } from './samples.js';

test('backslashes are doubled only before a quote', (t) => {
  t.is(windowsCommand(['C:\\a b\\', 'c\\"d']), String.raw`"C:\a b\\" "c\\\"d"`);
});

if (process.env.TEST_WINE) {
  test('the Run key starts an entry at log-on with its exact words, until it is removed', async (t) => {
    const script = `require('fs').writeFileSync(__dirname + '/record', JSON.stringify(process.argv.slice(2)))`;
    const folder = writeFiles(scratchFolder(), { 'a.cjs': script });
    const words = AWKWARD_WORDS.map((word) => word.replace('%h', ''));
    const argv = [process.execPath, path.join(folder, 'a.cjs'), ...words];
    const { location } = await autostart().install({ name: 'coppice-test', description: '', argv });
    t.is(await autostart().find('coppice-test'), location);

    await launch('wineboot.exe', []).result;
    const record = path.join(folder, 'record');
    t.deepEqual(
      JSON.parse(await eventually(() => existsSync(record) && readFileSync(record, 'utf8'))),
      words,
    );
    t.true(await autostart().remove('coppice-test'));
    t.is(await autostart().find('coppice-test'), null);
  });
}
