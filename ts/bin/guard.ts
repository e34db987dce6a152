// What a scheduler starts every few minutes. With enough room it records nothing, and loads more only to save.
import type * as Main from '../cli/main.js';
import { guardHasRoom, guardMaySave } from '../schedule/room.js';

const [planFile = ''] = process.argv.slice(2);

if (!guardHasRoom(planFile)) void start('schedule', 'run', '--job', 'guard', '--plan', planFile);
else if (guardMaySave(planFile)) void start('hooks', 'save', planFile);

async function start(...args: string[]): Promise<void> {
  const { loadBundle } = await import('../system/bundles.js');
  await (loadBundle('main') as typeof Main).runCoppice(args);
}
