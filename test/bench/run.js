// `npm run bench [-- NAME...]`: runs the benchmarks one after another. Each prints a Markdown table.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import os from 'node:os';
import { fileURLToPath } from 'node:url';

const all = readdirSync(new URL('.', import.meta.url)).flatMap(
  (file) => /^(.+)\.bench\.js$/.exec(file)?.[1] ?? [],
);
const names = process.argv.length > 2 ? process.argv.slice(2) : all;

const memory = Math.round(os.totalmem() / 2 ** 30);
console.log(
  `${os.availableParallelism()} cores of ${os.cpus()[0].model}, ${memory} GiB, ${os.type()} ${os.release()}, Node ${process.version}`,
);
for (const name of names) {
  console.log(`\n## ${name}\n`);
  const script = fileURLToPath(new URL(`${name}.bench.js`, import.meta.url));
  if (spawnSync(process.execPath, [script], { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
}
