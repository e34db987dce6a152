#!/usr/bin/env node
import { main } from '../cli/check-path-use/main.js';

void main(process.argv.slice(2));
