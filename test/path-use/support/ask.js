import path from 'node:path';
import { checkPathUseBin } from '../../support/locations.js';
import { launch } from '../../support/programs.js';
import { scratchFolder, writeFiles } from '../../support/scratch.js';
import { holderProgram } from './holder.js';

const EXIT_CODES = { clear_observation: 0, unknown: 2, blocked: 3 };

/** A tree to ask about, an empty folder beside it, and the folder around both. */
export function makeTree(name = 'tree') {
  const parent = scratchFolder();
  writeFiles(parent, { [`${name}/a/b/file`]: 'text', [`${name}/top`]: 'text', 'elsewhere/.keep': '' });
  const tree = path.join(parent, name);
  return { parent, tree, deep: `${tree}/a/b`, file: `${tree}/a/b/file`, elsewhere: `${parent}/elsewhere` };
}

/** Runs the command once, behind the words of `wrapper`. */
export function checkPathUse(args, { wrapper = [], ...options } = {}) {
  const [program, ...rest] = [...wrapper, process.execPath, checkPathUseBin, ...args];
  return launch(program, rest, options).result;
}

/** The JSON of the command, which must give the same answer where kcmp and PROCMAP_QUERY are forbidden. */
export async function ask(t, target, flags = [], { wrapper = [], ...options } = {}) {
  const answers = [];
  for (const prefix of [wrapper, [...wrapper, holderProgram(), 'without-fast-paths']]) {
    const result = await checkPathUse([target, '--json', ...flags], { ...options, wrapper: prefix });
    t.is(result.stderr, '');
    t.is(result.exitCode, EXIT_CODES[result.json.state]);
    answers.push(result.json);
  }
  const [tuned, fallback] = answers.map(({ state, hits, reasons, exempt }) => ({
    state,
    hits,
    reasons,
    exempt,
  }));
  t.deepEqual(fallback, tuned);
  return answers[0];
}

export async function assertClear(t, target, flags, options) {
  const answer = await ask(t, target, flags, options);
  t.deepEqual([answer.state, answer.hits, answer.reasons], ['clear_observation', [], []]);
  return answer;
}

/** `expected` lists every hit as `[pid, kind, evidence]`. */
export async function assertHits(t, target, expected, flags, options) {
  const answer = await ask(t, target, flags, options);
  t.deepEqual(
    answer.hits.map(({ pid, kind, evidence }) => [Number(pid), kind, evidence]),
    expected,
  );
  t.deepEqual([answer.state, answer.reasons], ['blocked', []]);
  return answer;
}

export async function assertUnknown(t, target, reasons, flags, options) {
  const answer = await ask(t, target, flags, options);
  t.deepEqual([answer.state, answer.reasons], ['unknown', reasons]);
  return answer;
}
