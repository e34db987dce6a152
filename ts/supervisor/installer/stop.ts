import { unpublishSync } from '../../durable/publish-sync.js';
import type { Layout } from '../layout.js';
import { changeState } from './state.js';
import { awaitStop } from './watchers.js';

/** With nothing active, the watcher stops its service and then itself. A pending handoff is dropped. */
export async function stopEverything(layout: Layout): Promise<void> {
  changeState(layout, { active: null, pending: null });
  await awaitStop(layout, () => false);
  unpublishSync(layout.journal);
  unpublishSync(layout.lease);
}
