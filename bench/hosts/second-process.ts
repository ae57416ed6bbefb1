// A child process that runs the named workload on one thread, and replies 'ready' after each run.
import { load } from '../../dist/index.js';
import { readThreadedWork } from '../threaded-work.js';
import { locate, read } from './node-host.js';

const ib = await load();
const work = await readThreadedWork({ rounds: 0, read, locate }, ib);
const implementations = new Map([...work].map(([name, prepare]) => [name, prepare(ib)]));
process.on('message', (name: string) => {
  implementations.get(name)!.run();
  process.send!('ready');
});
process.send!('ready');
