// Two threads against one. Two independent concurrent runs are the baseline for perfect scaling.
import { fork } from 'node:child_process';
import { once } from 'node:events';

import { load } from '../../dist/index.js';
import type { Suite } from '../host.js';
import { runBenchmark } from '../benchmark.js';
import { AT_ONCE } from '../report/tables.js';
import { readThreadedWork } from '../threaded-work.js';

const suite: Suite = async (host) => {
  const [one, two] = [await load(), await load({ threads: 2 })];
  if (two.threads !== 2) throw new Error(`asked for 2 threads, but got ${two.threads}`);
  const second = fork(new URL('../hosts/second-process.ts', import.meta.url));
  await once(second, 'message');
  const rows = [];
  for (const [name, prepare] of await readThreadedWork(host, one)) {
    const alone = prepare(one);
    const runBoth = () => {
      second.send(name);
      alone.run();
      return once(second, 'message');
    };
    const row = await runBenchmark(
      name,
      { 'isobit, 2 threads': prepare(two), 'isobit, 1 thread': alone, [AT_ONCE]: { run: runBoth } },
      { rounds: host.rounds, unit: 1 },
    );
    row.samples[AT_ONCE] = row.samples[AT_ONCE]!.map((time) => time / 2);
    rows.push(row);
  }
  second.disconnect();
  return { tables: { threads: rows } };
};
export default suite;
