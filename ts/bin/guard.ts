// What a scheduler starts every few minutes. With enough room it loads nothing more, and records nothing.
import { guardHasRoom } from '../schedule/room.js';

const [planFile = ''] = process.argv.slice(2);
if (!guardHasRoom(planFile)) {
  const args = ['schedule', 'run', '--job', 'guard', '--plan', planFile];
  void import('../cli/main.js').then(({ runCoppice }) => runCoppice(args));
}
