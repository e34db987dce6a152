// Paths, branches and command lines are other people's text, and must never act on a terminal or a shell.
import { toBytes } from './path-bytes.js';

// Controls, line separators, the marks that reorder text, and bytes that are not UTF-8.
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
const NAMES_TO_SHOW = 3;
const NAMED_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => NAMED_ESCAPES[character] ?? hexEscapes(character));
}

/** A command for a person to paste. We never run one of these ourselves. */
export function suggestedCommand(...words: string[]): string {
  return words.map(quoteWord).join(' ');
}

/** For a file that another program hands to `sh`. Unlike a suggested command, it keeps every character as it is. */
export function posixCommand(words: readonly string[]): string {
  const quote = (word: string): string => `'${word.replaceAll("'", String.raw`'\''`)}'`;
  return words.map((word) => (/^[\w+:,./-]+$/.test(word) ? word : quote(word))).join(' ');
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  // The first use of a locale costs a twentieth of a small scan.
  return `${count < 1000 ? count : count.toLocaleString('en-US')} ${count === 1 ? noun : nouns}`;
}

export function nameSome(names: readonly string[]): string {
  const others = names.length - NAMES_TO_SHOW;
  return names.slice(0, NAMES_TO_SHOW).join(', ') + (others > 0 ? ` and ${others} more` : '');
}

function quoteWord(word: string): string {
  if (/^[\w@+:,./-][\w@+=:,./-]*$/.test(word)) return word;
  if (process.platform === 'win32') return `'${printable(word).replaceAll("'", "''")}'`;
  if (printable(word) === word) return `'${word.replaceAll("'", String.raw`'\''`)}'`;
  return `$'${printable(word.replace(/['\\]/g, '\\$&'))}'`;
}

function hexEscapes(character: string): string {
  return [...toBytes(character)].map((byte) => `\\x${byte.toString(16).padStart(2, '0')}`).join('');
}
