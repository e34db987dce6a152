import path from 'node:path';
import { type Node, type ParseError, parseTree } from 'jsonc-parser';
import * as v from 'valibot';
import { AbsolutePath, badEvidence, parseInput, readInput, sha256, type Stored, textOf } from './files.js';

export const MOST_CANDIDATES = 40;

export const ITEM_ENTRIES = {
  candidate: AbsolutePath,
  containing: AbsolutePath,
  kind: v.picklist(['worktree', 'cache']),
  allocated_bytes: v.pipe(v.number(), v.safeInteger(), v.minValue(0)),
};

export const Item = v.pipe(
  v.strictObject(ITEM_ENTRIES),
  v.check(
    (item) => liesAsItsKind(item),
    'A worktree is its own containing path, and a cache lies directly in its own',
  ),
);
export type Item = v.InferOutput<typeof Item>;

/** A JSON array, one object or JSON lines. Returns the rows in the order in which they run. */
export async function readBatchManifest(file: string): Promise<Stored<Item[]>> {
  const bytes = await readInput(file);
  const items: Item[] = [];
  for (const { line, text } of splitRows(file, textOf(file, bytes))) {
    const where = `${file}, line ${line}`;
    const item = parseInput(where, text, Item);
    if (items.some(({ candidate }) => candidate === item.candidate)) {
      throw badEvidence(`${where}: ${item.candidate} is listed twice.`);
    }
    if (items.push(item) > MOST_CANDIDATES) {
      throw badEvidence(`${where}: a manifest holds at most ${MOST_CANDIDATES} rows.`);
    }
  }
  const value = items.toSorted(
    (one, other) =>
      worktreesFirst(one, other) || other.allocated_bytes - one.allocated_bytes || byPath(one, other),
  );
  return { value, bytes, sha256: sha256(bytes) };
}

export function liesAsItsKind({
  candidate,
  containing,
  kind,
}: Record<'candidate' | 'containing' | 'kind', string>): boolean {
  return containing === (kind === 'cache' ? path.dirname(candidate) : candidate);
}

export function worktreesFirst(one: Pick<Item, 'kind'>, other: Pick<Item, 'kind'>): number {
  return Number(one.kind === 'cache') - Number(other.kind === 'cache');
}

export function checkoutsToRemove(items: readonly Item[]): string[] {
  return items.filter(({ kind }) => kind === 'worktree').map(({ candidate }) => candidate);
}

export function checkoutsToSpare(items: readonly Item[]): Set<string> {
  return new Set(items.filter(({ kind }) => kind === 'cache').map(({ containing }) => containing));
}

export function byPath(one: Pick<Item, 'candidate'>, other: Pick<Item, 'candidate'>): number {
  return one.candidate < other.candidate ? -1 : 1;
}

function splitRows(file: string, text: string): { line: number; text: string }[] {
  const lineAt = (offset: number): number => text.slice(0, offset).split('\n').length;
  if (text.trim() === '') throw badEvidence(`${file} is empty.`, 'A manifest with no rows is [].');
  if (/^\s*\{.*\}\s*(\n|$)/.test(text)) {
    const lines = text.split('\n').map((each, index) => ({ line: index + 1, text: each }));
    return lines.filter((row) => row.text.trim() !== '');
  }
  // `JSON.parse` cannot say on which line a row or a fault is.
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { disallowComments: true });
  if (!root || errors[0]) {
    throw badEvidence(`${file}, line ${lineAt(errors[0]?.offset ?? 0)}: this is not JSON.`);
  }
  const rows: Node[] = root.type === 'array' ? (root.children ?? []) : [root];
  return rows
    .slice(0, MOST_CANDIDATES + 1)
    .map(({ offset, length }) => ({ line: lineAt(offset), text: text.slice(offset, offset + length) }));
}
