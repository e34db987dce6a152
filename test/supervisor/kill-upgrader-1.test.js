import { sweep } from './crash-sweep.js';

sweep('upgrader', 1, 2);
