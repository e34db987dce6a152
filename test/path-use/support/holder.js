import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { joinWithNul } from '../../../dist/system/path-bytes.js';
import { eventually, exec } from '../../support/programs.js';
import { scratchFolder } from '../../support/scratch.js';

let built;

export function holderProgram() {
  if (built === undefined) {
    built = path.join(scratchFolder(), 'holder');
    exec('cc', ['-pthread', '-o', built, fileURLToPath(new URL('holder.c', import.meta.url))]);
  }
  return built;
}

/** Starts holder.c with these steps. `stop()` ends it with all that it forked, as the end of the test does. */
export async function hold(t, steps, { program = holderProgram(), ...options } = {}) {
  const child = spawn(program, [], { cwd: '/', detached: true, ...options });
  let stopped;
  child.stop = () => (stopped ??= stopGroup(child.pid));
  t.teardown(child.stop);
  child.stdin.end(joinWithNul(steps.map(String)));
  const isReady = await Promise.race([
    once(child.stdout, 'data'),
    once(child.stdout, 'end').then(() => false),
  ]);
  if (!isReady) throw new Error(`The holder failed: ${await text(child.stderr)}`);
  return child;
}

async function stopGroup(leader) {
  await eventually(() => {
    try {
      process.kill(-leader, 'SIGKILL');
      return false;
    } catch {
      return true;
    }
  });
}

export function threadsOf(pid) {
  return readdirSync(`/proc/${pid}/task`).filter((id) => id !== String(pid));
}

export function isZombie(pid) {
  return /\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'latin1'));
}
