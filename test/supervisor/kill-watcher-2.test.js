import { sweep } from './crash-sweep.js';

sweep('watcher', 2, 2);
