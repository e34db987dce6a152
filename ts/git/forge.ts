import * as v from 'valibot';
import { CoppiceError } from '../system/errors.js';
import { describeRun, run } from '../system/subprocess.js';

const TIMEOUT_MS = 20_000;
const MAX_REPLY_BYTES = 16 * 1024 * 1024;

export interface GitHubRepository {
  host: string;
  owner: string;
  name: string;
}

/** Reads any form of remote URL. Null unless it is on github.com, or on the host that `GH_HOST` names. */
export function parseGitHubRemote(url: string): GitHubRepository | null {
  const match =
    /^[a-z+]+:\/\/(?:[^/]*@)?([^/:]+)(?::\d*)?\/+([\w.-]+)\/([\w.-]+?)(?:\.git)?\/*$/i.exec(url) ??
    /^(?:[^/:]*@)?([^/:]+):\/?([\w.-]+)\/([\w.-]+?)(?:\.git)?\/*$/.exec(url);
  if (!match) return null;
  const [, written = '', owner = '', name = ''] = match;
  // `github.com-work` is the usual ssh alias for a second account.
  const host = /^((www|ssh)\.)?github\.com(-[\w-]+)?$/i.test(written) ? 'github.com' : written.toLowerCase();
  return host === 'github.com' || host === process.env.GH_HOST?.toLowerCase() ? { host, owner, name } : null;
}

/** Runs `gh api` and validates its JSON. Throws a `CoppiceError` whose code starts with `gh_`. */
export async function ghApi<T>(
  { host }: GitHubRepository,
  args: readonly string[],
  schema: v.GenericSchema<unknown, T>,
  signal?: AbortSignal,
): Promise<T> {
  const { GH_FORCE_TTY: _tty, CLICOLOR_FORCE: _colour, ...inherited } = process.env;
  const result = await run('gh', ['api', ...args], {
    env: { ...inherited, GH_HOST: host, GH_PROMPT_DISABLED: '1', GH_NO_UPDATE_NOTIFIER: '1', NO_COLOR: '1' },
    timeoutMs: TIMEOUT_MS,
    maxOutputBytes: MAX_REPLY_BYTES,
    signal,
  });
  signal?.throwIfAborted();
  if (result.failure === 'not_found') throw new CoppiceError('gh_missing', 'gh is not on PATH');
  if (result.failure === 'timed_out') throw new CoppiceError('gh_timed_out', 'gh api timed out');
  if (result.exitCode !== 0) {
    const said = result.stderr.toString();
    const code = /rate limit|HTTP 429/i.test(said)
      ? 'gh_rate_limited'
      : /HTTP (404|422)/.test(said)
        ? 'gh_not_found'
        : 'gh_failed';
    throw new CoppiceError(code, `gh api failed: ${describeRun(result)}`);
  }
  const reply = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), result.stdout.toString());
  if (reply.success) return reply.output;
  throw new CoppiceError('gh_bad_reply', `gh api gave an unexpected reply: ${reply.issues[0].message}`);
}
