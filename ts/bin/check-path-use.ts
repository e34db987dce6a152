#!/usr/bin/env node
import { main } from '../cli/check-path-use/main.js';

await main(process.argv.slice(2));
