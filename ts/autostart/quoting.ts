// Each format that starts programs has its own special characters. Other people's text passes through here.
import { CoppiceError } from '../system/errors.js';
import { toBytes } from '../system/path-bytes.js';
import { printable } from '../system/text.js';

/** The value of `ExecStart=`. */
export function systemdCommand(argv: readonly string[]): string {
  const [program = ''] = argv;
  // systemd refuses these in the program's path however they are quoted, but not in an argument.
  const needsEnv = /["'\\$\p{Cc}]/u.test(program);
  if (needsEnv && program.includes('=')) throw unquotable(program, 'a systemd unit');
  const words = needsEnv ? ['/usr/bin/env', ...argv] : argv;
  return words.map((word) => systemdWord(word).replaceAll('$', '$$$$')).join(' ');
}

function systemdWord(word: string): string {
  if (word.includes('\0')) throw unquotable(word, 'a systemd unit');
  const escaped = word
    .replace(/["\\]/g, '\\$&')
    .replace(/[\p{Cc}\p{Cs}\p{Noncharacter_Code_Point}]/gu, (character) =>
      toBytes(character).toString('hex').replace(/../g, '\\x$&'),
    );
  return `"${escaped.replaceAll('%', '%%')}"`;
}

/** Text for people, such as `Description=`, where a last backslash would swallow the next line. */
export function systemdText(text: string): string {
  return printable(text)
    .replaceAll('%', '%%')
    .replace(/[\\\s]+$/, '');
}

export function xmlText(text: string): string {
  if (/[^\t\n\r\u0020-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u.test(text)) throw unquotable(text, 'XML');
  return text.replace(/[&<>"'\t\n\r]/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A command line as the C runtime splits it. It is not for cmd.exe. */
export function windowsCommand(argv: readonly string[]): string {
  const line = argv
    .map((word) => `"${word.replace(/(\\*)"/g, '$1$1\\"').replace(/\\+$/, '$&$&')}"`)
    .join(' ');
  // Windows may expand %NAME% before it starts the program, and has no way to escape that.
  if (/\p{Cc}|%[^%"]+%/u.test(line)) throw unquotable(line, 'a Windows command line');
  return line;
}

function unquotable(text: string, format: string): CoppiceError {
  return new CoppiceError('autostart_unquotable', `${format} cannot hold "${printable(text)}".`, {
    hint: 'Use a path or value without special characters.',
  });
}
