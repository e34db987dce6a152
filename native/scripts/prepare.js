import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { compileTypeScript } from './compile.js';
import { installDependencies, root } from './run.js';

// A global install from a git URL gives this script no development dependencies.
if (!existsSync(path.join(root, 'node_modules', 'typescript'))) installDependencies();
rmSync(path.join(root, 'dist'), { recursive: true, force: true });
compileTypeScript();
