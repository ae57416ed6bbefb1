import assert from 'node:assert/strict';
import { test } from 'node:test';

import { load } from 'isobit';

import { checkGolden } from './support/golden.js';
import {
  bundledModel,
  cases,
  layers,
  noSharedModels,
  randomLayers,
  read,
  sharedModels,
} from './support/golden-list.js';
import { assertFails, assertSameBits, randomArray, runInNode } from './support/helpers.js';

const x = randomArray(Float32Array, 1_000_003, -8, 8);
const unit = { scale: 0.1, zeroPoint: 1 };

function work(ib) {
  const rows = x.subarray(3);
  const inPlace = x.slice();
  const q = ib.quantize(x, unit);
  return [
    ib.gelu(x),
    ib.tanh(inPlace, { mode: 'fast', out: inPlace }),
    ib.sin(x.subarray(0, 40_000)),
    ib.exp(ib.tensor(x)).read(),
    ib.softmax(rows, { shape: [1000, 1000] }),
    ib.scale(rows, [1, 2, 3, 4, 5], { shape: [100, 5, 2000], axis: 1 }),
    q,
    ib.quantizedUnary('silu', { input: unit, output: unit })(q),
    ...ib.split(q.subarray(3), {
      shape: [100_000, 10],
      sizes: [3, -1],
      input: unit,
      outputs: [unit, { scale: 1 }],
    }),
  ];
}

const expected = work(await load());

for (const [threads, backend] of [[2], [3], [7], [2, 'scalar']]) {
  test(`${threads} threads give the bits of one, on ${backend ?? 'wasm_simd'}`, async (t) => {
    const ib = await load({ threads, backend });
    t.after(() => ib.stopThreads());
    assert.equal(ib.threads, threads);
    work(ib).forEach((result, i) => assertSameBits(result, expected[i], `result ${i}`));
    assertFails(
      () => ib.log(new Float32Array(500_000).fill(1, 0, -1), { strict: true }),
      'DOMAIN',
      /499999/,
    );
    for (const item of [...layers, ...randomLayers, ...cases, bundledModel])
      assert.deepEqual(await checkGolden(ib, item, read), []);

    await t.test('and on mobilenet_v2_int8', { skip: noSharedModels }, async () => {
      const item = sharedModels.find(({ name }) => name === 'mobilenet_v2_int8');
      assert.deepEqual(await checkGolden(ib, { ...item, cases: item.cases.slice(0, 1) }, read), []);
    });
  });
}

test('work goes on after stopThreads', async () => {
  const ib = await load({ threads: 3 });
  ib.stopThreads();
  assert.equal(ib.threads, 1);
  work(ib).forEach((result, i) => assertSameBits(result, expected[i], `result ${i}`));
});

test('workers do some of the jobs', async () => {
  // Each worker has its own Atomics, so this counts only the jobs that the calling thread ends.
  const { exchange } = Atomics;
  const ib = await load({ threads: 2 });
  const chunkCount = Math.ceil(x.length / 16384);
  let mine = chunkCount;
  Atomics.exchange = (...args) => (mine++, exchange(...args));
  for (let attempt = 0; attempt < 100 && mine === chunkCount; attempt++) {
    mine = 0;
    ib.gelu(x);
  }
  Atomics.exchange = exchange;
  assert.ok(mine < chunkCount);
});

test('workers do not keep Node alive, on any Node 20', async () => {
  for (const prelude of ['', 'delete process.getBuiltinModule;']) {
    const output = await runInNode(`import { load } from 'isobit/kernels'; ${prelude}
      const ib = await load({ threads: 3 });
      console.log(ib.threads, ib.exp(new Float32Array(1e6))[999999]);`);
    assert.equal(output, '3 1');
  }
});

test('the workers of a forgotten instance end when it is collected', async () => {
  const output = await runInNode(
    `import { load } from 'isobit/kernels';
     let exits = 0;
     process.on('worker', (worker) => worker.on('exit', () => exits++));
     await (async () => void (await load({ threads: 3 })))();
     for (let i = 0; i < 500 && exits < 2; i++) {
       gc();
       await new Promise((resolve) => setTimeout(resolve, 20));
     }
     console.log(exits);`,
    ['--expose-gc'],
  );
  assert.equal(output, '2');
});
