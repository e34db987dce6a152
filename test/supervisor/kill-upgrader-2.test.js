import { sweep } from './crash-sweep.js';

sweep('upgrader', 2, 2);
