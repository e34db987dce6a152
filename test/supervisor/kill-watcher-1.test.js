import { sweep } from './crash-sweep.js';

sweep('watcher', 1, 2);
