// The report is meant to be sent to strangers, and the errors in it can name any path.
import path from 'node:path';
import { PACKAGE_FOLDER } from '../../system/own-files.js';
import type { Finding } from '../finding.js';

// A name can hold spaces, quotes and colons, so all that follows the start of a path goes with it.
const FROM_A_PATH_ON =
  /(?:file:\/\/|(?<![\w>/\\])(?:[A-Za-z]:[/\\]|\\\\|~[/\\])|(?<![\w>/\\:])\/(?=\S)|(?<=:)\/(?=[^\s/])).*/s;

export function withoutPrivatePaths({ status, detail, fix }: Finding, scratch: string): Finding {
  const hide = (text: string): string =>
    text
      .replaceAll(scratch, '<scratch>')
      .replaceAll(PACKAGE_FOLDER + path.sep, `<coppice>${path.sep}`)
      .replace(FROM_A_PATH_ON, '<path>');
  return { status, detail: hide(detail), fix: fix && hide(fix) };
}
