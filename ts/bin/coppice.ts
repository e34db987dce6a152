#!/usr/bin/env node
import { runCoppice } from '../cli/main.js';

void runCoppice(process.argv.slice(2));
