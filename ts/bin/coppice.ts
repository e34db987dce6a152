#!/usr/bin/env node
import type * as Main from '../cli/main.js';
import type * as QuickSave from '../cli/quick-save.js';
import { loadBundle } from '../system/bundles.js';

const words = process.argv.slice(2);

async function start(): Promise<void> {
  if (words[0] === 'save') {
    if (await (loadBundle('quick-save') as typeof QuickSave).answerQuickly(words.slice(1))) return;
  }
  await (loadBundle('main') as typeof Main).runCoppice(words);
}

void start();
