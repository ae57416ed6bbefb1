// Runs one suite in a process of its own: node.ts SUITE ROUNDS RESULTS.json
import { writeFileSync } from 'node:fs';

import type { Suite } from '../host.js';
import { imitateWorker, locate, read } from './node-host.js';

const [name, rounds, path = ''] = process.argv.slice(2);
imitateWorker();
const { default: suite } = (await import(`../suites/${name}.js`)) as { default: Suite };
writeFileSync(path, JSON.stringify(await suite({ rounds: Number(rounds), read, locate })));
