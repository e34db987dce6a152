// A scheduler starts its jobs with next to no environment, so a plan carries what the installing shell had.
import path from 'node:path';
import { CoppiceError } from '../system/errors.js';
import { findProgram, searchFolders } from '../system/programs.js';
import type { Job } from './plan.js';

const TOOLS = ['git', 'gh', 'git-lfs', 'ssh'];
// Never a token: the plan is a plain file.
const FOR_EVERY_JOB =
  /^(COPPICE_\w+|HOME|XDG_(CONFIG|STATE|DATA)_HOME|GH_HOST|GH_CONFIG_DIR|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM))$/;
const FOR_MANAGED_JOBS = /^(WORKSPACE|PRIMARY|AGENT|ORG)$/;

export async function captureVariables(job: Job): Promise<Record<string, string>> {
  const tools = await Promise.all(TOOLS.map(findProgram));
  if (!tools[0]) {
    throw new CoppiceError('git_missing', 'git is not on PATH.', { hint: 'Install git 2.34 or newer.' });
  }
  const toolFolders = searchFolders().filter((folder) =>
    tools.some((tool) => tool && path.dirname(tool) === path.resolve(folder)),
  );
  const variables: Record<string, string> = { PATH: toolFolders.join(path.delimiter) };
  for (const [name, value] of Object.entries(process.env)) {
    if (value && (FOR_EVERY_JOB.test(name) || (job !== 'clean' && FOR_MANAGED_JOBS.test(name)))) {
      variables[name] = value;
    }
  }
  return variables;
}

/** Changes this process's environment, so that a run by hand does just what the scheduler's would. */
export function applyVariables({ PATH, ...others }: Record<string, string>): void {
  for (const name of Object.keys(process.env)) if (FOR_EVERY_JOB.test(name)) delete process.env[name];
  Object.assign(process.env, others, { PATH: [PATH, process.env.PATH].filter(Boolean).join(path.delimiter) });
}
