// A real HTTP service, whose "code" is `release.json` in its folder. It records it if two ever run at once.
import { spawn } from 'node:child_process';
import { appendFileSync, readFileSync, writeSync } from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { tryLock } from '../../dist/durable/lock.js';

const [folder, port] = process.argv.slice(2);
const record = (name, text) => appendFileSync(path.join(folder, name), `${text}\n`);
if (!tryLock(path.join(folder, 'service.lock'))) record('overlaps', process.pid);

const release = JSON.parse(readFileSync('release.json', 'utf8'));
const { version, crashes, bootMs = 0, status = 200, isStubborn, hasDaemon, noiseBytes = 0 } = release;
record('boots', version);
console.log(`${version} is booting`);
if (noiseBytes) writeSync(1, `${'x'.repeat(noiseBytes)}\n`);
if (crashes) throw new Error(`${version} cannot boot`);

for (const signal of ['SIGTERM', 'SIGBREAK']) {
  process.on(signal, () => {
    record('polite-stops', version);
    if (!isStubborn) process.exit();
  });
}

// Its parent exits at once, so that nothing ties it to us.
if (hasDaemon) {
  const daemon = `process.on('SIGTERM', () => {}); setTimeout(() => {}, 120000)`;
  const parent = `child_process.spawn(process.execPath, ['-e', ...process.argv.slice(1)], { detached: true, stdio: 'ignore' }).unref()`;
  spawn(process.execPath, ['-e', parent, daemon, folder], { stdio: 'ignore' });
}

const server = http.createServer((request, response) => {
  if (request.url === '/run') spawn(process.execPath, JSON.parse(request.headers.words), { stdio: 'ignore' });
  console.log(`${version} was asked`);
  response.statusCode = status;
  response.end(JSON.stringify({ version, pid: process.pid, args: process.argv.slice(4), env: process.env }));
});
setTimeout(() => server.listen(Number(port), '127.0.0.1'), bootMs);
