import os from 'node:os';
import path from 'node:path';
import { run, type RunResult } from '../system/subprocess.js';
import { OWNER_MARK } from './owned-file.js';
import { xmlText } from './quoting.js';

export type PlistValue = string | number | boolean | readonly PlistValue[] | { [key: string]: PlistValue };

export function renderPlist(settings: Record<string, PlistValue>): string {
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">',
    `<!-- ${OWNER_MARK} -->`,
    '<plist version="1.0">',
    ...plistLines(settings),
    '</plist>\n',
  ].join('\n');
}

export function agentFile(label: string): string {
  return path.join(os.homedir(), 'Library', 'LaunchAgents', `${label}.plist`);
}

/** The domain of the user's desktop session, or with a label one agent in it. */
export function launchdTarget(label?: string): string {
  return `gui/${process.getuid?.()}${label === undefined ? '' : `/${label}`}`;
}

export function launchctl(...args: string[]): Promise<RunResult> {
  return run('launchctl', args, { timeoutMs: 60_000 });
}

function plistLines(value: PlistValue): string[] {
  if (typeof value === 'string') return [`<string>${xmlText(value)}</string>`];
  if (typeof value === 'number') return [`<integer>${value}</integer>`];
  if (typeof value === 'boolean') return [`<${value}/>`];
  if (Array.isArray(value)) return nest('array', value.flatMap(plistLines));
  const entries = Object.entries(value);
  return nest(
    'dict',
    entries.flatMap(([key, inner]) => [`<key>${xmlText(key)}</key>`, ...plistLines(inner)]),
  );
}

function nest(tag: string, lines: string[]): string[] {
  return [`<${tag}>`, ...lines.map((line) => `  ${line}`), `</${tag}>`];
}
