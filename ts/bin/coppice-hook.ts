// What an agent starts at each event. It is apart from `coppice` so that it loads next to nothing.
import type * as Hook from '../cli/hooks/run.js';
import { loadBundle } from '../system/bundles.js';

void (loadBundle('hook') as typeof Hook).runHook(process.argv[2] ?? '');
