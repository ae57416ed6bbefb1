// Search against a JS loop, and matmul against tfjs. The inputs are tensors in wasm memory.
import * as tf from '@tensorflow/tfjs-core';

import { type Kernels, load } from '../../dist/kernels.js';
import type { Suite } from '../host.js';
import { startTfjsBackend } from '../peers/tfjs.js';
import { runBenchmark, type BenchmarkOptions } from '../benchmark.js';
import { closeTo, generateValues } from '../values.js';

const [ROWS, LENGTH, BEST] = [100_000, 384, 10];
const SIDE = 512;

type Match = { index: number; value: number };
type Values = Float32Array | Int8Array;

/** Compiled anew for each type of array, and with its sizes as constants, so that V8 does its best. */
const searchLoop = (type: string) =>
  new Function(
    'table',
    'query',
    `// ${type}
    const best = [];
    for (let index = 0; index < ${ROWS}; index++) {
      let value = 0;
      const at = index * ${LENGTH};
      for (let i = 0; i < ${LENGTH}; i++) value += table[at + i] * query[i];
      if (best.length === ${BEST} && value <= best[${BEST - 1}].value) continue;
      best.push({ index, value });
      best.sort((a, b) => b.value - a.value).splice(${BEST});
    }
    return best;`,
  ) as (table: Values, query: Values) => Match[];

async function benchmarkSearch(
  ib: Kernels,
  name: string,
  table: Values,
  options: BenchmarkOptions,
) {
  const query = table.slice(1, LENGTH + 1);
  const data = ib.tensor(table);
  const loop = searchLoop(name);
  const flat = (matches: Match[]) => matches.flatMap(({ index, value }) => [index, value]);
  const implementations = {
    isobit: {
      run: () => ib.search({ data, shape: [ROWS, LENGTH] }, query, BEST),
      check: (matches: Match[]) => closeTo(flat(loop(table, query)), 1e-6)(flat(matches)),
    },
    'JS loop': { run: () => loop(table, query) },
  };
  const row = await runBenchmark(
    `${name}, the best ${BEST} of ${ROWS} rows of ${LENGTH}`,
    implementations,
    options,
  );
  data.dispose();
  return row;
}

/** Both read their result back. tfjs packs its right-hand side once, and isobit in every call. */
function benchmarkMatmul(ib: Kernels, options: BenchmarkOptions) {
  const values = generateValues('matmul', 2 * SIDE * SIDE);
  const [a, b] = [values.slice(0, SIDE * SIDE), values.slice(SIDE * SIDE)];
  const expected = new Float64Array(SIDE * SIDE).map((_, offset) => {
    let sum = 0;
    for (let k = 0; k < SIDE; k++)
      sum += a[offset - (offset % SIDE) + k]! * b[k * SIDE + (offset % SIDE)]!;
    return sum;
  });
  const check = closeTo(expected, 1e-2);
  const [ours, theirs] = [
    [a, b].map((x) => ({ data: ib.tensor(x), shape: [SIDE, SIDE] })),
    [a, b].map((x) => tf.tensor2d(x, [SIDE, SIDE])),
  ];
  const out = ib.tensor(SIDE * SIDE);
  const implementations = {
    isobit: { run: () => ib.matmul(ours[0]!, ours[1]!, { out }).data.read(), check },
    tfjs: {
      run() {
        const product = tf.matMul(theirs[0]!, theirs[1]!);
        const result = product.dataSync();
        product.dispose();
        return result;
      },
      check,
    },
  };
  return runBenchmark(`float32, ${SIDE} × ${SIDE}`, implementations, options);
}

const suite: Suite = async (host) => {
  const ib = await load();
  await startTfjsBackend(host);
  const options = { rounds: host.rounds, unit: 1 };
  const table = generateValues('search', ROWS * LENGTH);
  const quantized = new Int8Array(table.map((value) => value * 12.8));
  return {
    tables: {
      search: [await benchmarkSearch(ib, 'float32', table, options)],
      'search int8': [await benchmarkSearch(ib, 'int8', quantized, options)],
      matmul: [await benchmarkMatmul(ib, options)],
    },
  };
};
export default suite;
