// npm runs scripts in the package's folder, but a relative path means where the user typed it.
process.chdir(process.env.INIT_CWD ?? '.');
await import('../../dist/bin/coppice.js');
