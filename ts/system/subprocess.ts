import { type ChildProcess, spawn } from 'node:child_process';
import { errorCode } from './errors.js';

const DEFAULT_TIMEOUT_MS = 120_000;
const DEFAULT_MAX_OUTPUT_BYTES = 256 * 1024 * 1024;

export interface RunOptions {
  cwd?: string | undefined;
  env?: NodeJS.ProcessEnv | undefined;
  input?: Buffer | string | undefined;
  timeoutMs?: number | undefined;
  /** For each stream. */
  maxOutputBytes?: number | undefined;
  signal?: AbortSignal | undefined;
  /** Called before the program can be reaped, so the pid is still its own. */
  onStart?: ((pid: number) => void) | undefined;
}

export type RunFailure = 'not_found' | 'cannot_start' | 'timed_out' | 'output_cap' | 'signalled' | 'aborted';

export interface RunResult {
  /** Null exactly when `failure` is set: then the output is partial and proves nothing. */
  exitCode: number | null;
  failure: RunFailure | null;
  stdout: Buffer;
  stderr: Buffer;
}

let givesOwnSessions = process.platform !== 'win32';

/** For a process whose parent ends its whole group: no program that it runs may be left outside that group. */
export function keepChildrenInOurGroup(): void {
  givesOwnSessions = false;
}

/**
 * Runs a program, with no shell, and never rejects. The program gets its own session, so that it cannot prompt
 * on our terminal, Ctrl-C cannot stop it halfway, and a time-out ends its children too.
 */
export function run(command: string, args: readonly string[], options: RunOptions = {}): Promise<RunResult> {
  const { cwd, env, input, signal } = options;
  const { timeoutMs = DEFAULT_TIMEOUT_MS, maxOutputBytes = DEFAULT_MAX_OUTPUT_BYTES } = options;
  if (signal?.aborted) return Promise.resolve(neverRan('aborted'));

  let child: ChildProcess;
  try {
    child = spawn(command, args, {
      cwd,
      env,
      detached: givesOwnSessions,
      windowsHide: true,
      stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
    });
  } catch {
    return Promise.resolve(neverRan('cannot_start'));
  }

  if (child.pid !== undefined) options.onStart?.(child.pid);

  return new Promise((resolve) => {
    let failure: RunFailure | null = null;
    const stop = (why: RunFailure): void => {
      failure ??= why;
      killGroup(child);
    };
    const abort = (): void => stop('aborted');
    const timer = setTimeout(stop, timeoutMs, 'timed_out');
    const stdout = collect(child.stdout, maxOutputBytes, () => stop('output_cap'));
    const stderr = collect(child.stderr, maxOutputBytes, () => stop('output_cap'));
    signal?.addEventListener('abort', abort);
    // A program may exit without reading its input; its exit code tells the story.
    child.stdin?.on('error', () => {}).end(input);
    child.on('error', (error) => (failure ??= errorCode(error) === 'ENOENT' ? 'not_found' : 'cannot_start'));
    child.on('close', (exitCode) => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
      if (exitCode === null) failure ??= 'signalled';
      resolve({ exitCode: failure ? null : exitCode, failure, stdout: stdout(), stderr: stderr() });
    });
  });
}

/** Why a run did not succeed, in one line. */
export function describeRun({ exitCode, failure, stderr }: RunResult): string {
  if (failure) return failure.replaceAll('_', ' ');
  const lines = stderr.toString().trim().split(/\r?\n/);
  return lines.find((line) => /^(fatal|error):/.test(line)) ?? (lines[0] || `exit code ${exitCode}`);
}

function neverRan(failure: RunFailure): RunResult {
  return { exitCode: null, failure, stdout: Buffer.alloc(0), stderr: Buffer.alloc(0) };
}

function collect(stream: ChildProcess['stdout'], maxBytes: number, onOverflow: () => void): () => Buffer {
  const chunks: Buffer[] = [];
  let bytes = 0;
  stream?.on('data', (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes > maxBytes) onOverflow();
    else chunks.push(chunk);
  });
  return () => Buffer.concat(chunks);
}

function killGroup(child: ChildProcess): void {
  // Until the child is reaped, its pid cannot name anyone else's group.
  if (child.pid !== undefined && child.exitCode === null && child.signalCode === null) {
    try {
      process.kill(givesOwnSessions ? -child.pid : child.pid, 'SIGKILL');
    } catch {
      // It has just exited.
    }
  }
  // A descendant that left the group could hold these open for ever.
  child.stdout?.destroy();
  child.stderr?.destroy();
}
