import { type FileToSave, storedBytesOf } from '../store/save.js';
import type { Gate } from '../../engine/gate.js';
import type { Pass } from '../../engine/pass.js';
import { allow, because, refuse } from '../../engine/verdict.js';
import { nameSome, plural } from '../../system/text.js';
import { formatSize } from '../../system/units.js';

export type Saved = Pick<FileToSave, 'path' | 'allocated' | 'role'>;

export function saveable<T>(filesOf: (pass: Pass, item: T) => Promise<Saved[]>): Gate<T> {
  return {
    id: 'saveable',
    async check(item, pass) {
      const files = (await filesOf(pass, item)).toSorted((left, right) => right.allocated - left.allocated);
      const bytes = storedBytesOf(files);
      if (bytes > pass.run.settings.saveLimitBytes) {
        const largest = files
          .slice(0, 3)
          .map((file) => `${file.path} (${formatSize(storedBytesOf([file]))})`);
        return refuse(
          'too_much_to_save',
          `${formatSize(bytes)} would have to be saved; the largest: ${largest.join(', ')}`,
          'Delete them, or in the settings add them to disposable or raise save_limit.',
        );
      }
      // The ones that people know, such as `.env`, lie near the top.
      const own = files
        .filter(({ role, path }) => role !== 'reference' && !path.startsWith('.git/'))
        .map(({ path }) => ({ path, depth: path.split('/').length }))
        .toSorted((left, right) => left.depth - right.depth)
        .map(({ path }) => path);
      if (own.length === 0) return allow();
      return allow(
        because('saves_files', `${plural(own.length, 'file')} saved first: ${nameSome(own)}`, null),
      );
    },
  };
}
