// Memory and work limits in WebAssembly. tests/native/resources_test.c has the native cases.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import { load } from 'isobit';

import { assertFails } from '../js/support/helpers.js';
import { model, node, port, raw, tensor } from './support/writer.js';

const MIB = 2 ** 20;
const ib = await load();

const readCase = (name) => readFileSync(new URL(`../golden/cases/${name}.onnx`, import.meta.url));
const makeOnes = (...shape) => ({
  data: new Float32Array(shape.reduce((a, b) => a * b)).fill(1),
  shape,
});

test('inputs that fit the memory limit fit in any order', () => {
  const loaded = ib.loadModel(readCase('memory_limit_history'), { memoryLimit: 8 * MIB });
  const run = (rowCount, k) =>
    loaded.run([makeOnes(rowCount, 1), makeOnes(1024), makeOnes(k), BigInt64Array.of(BigInt(k))]);
  for (let repetition = 0; repetition < 2; repetition++) {
    assert.equal(run(1900, 1)[0].data[0], 2);
    assert.deepEqual(run(1, 250_000)[1].shape, [250_000]);
    assertFails(() => run(2100, 1), 'LIMIT');
  }
  loaded.dispose();
});

test('rising sizes reuse the memory of earlier runs', async () => {
  const instance = await load();
  const loaded = instance.loadModel(readCase('wasm_growth'), { memoryLimit: 2000 * MIB });
  const row = makeOnes(MIB / 4);
  // Two arenas of the last sizes exceed the 2 GiB of WebAssembly's memory.
  for (const mebibytes of [1000, 1010, 1020, 1300]) {
    const indices = { data: new BigInt64Array(mebibytes), shape: [mebibytes] };
    assert.equal(loaded.run([makeOnes(1, 1), indices, row])[0].data[0], 2);
    // The memory itself grows in steps of up to 96 MiB.
    assert.ok(instance.memoryBytes < (mebibytes + 200) * MIB, `${instance.memoryBytes} bytes`);
  }
  loaded.dispose();
});

test('a large input is copied though the arena of an earlier run fills the memory', async () => {
  const instance = await load();
  const file = model({
    nodes: [
      node('Expand', ['one', 'size'], ['expanded']),
      node('ReduceMax', ['expanded'], ['max']),
      node('Shape', ['x'], ['shape']),
    ],
    inputs: [port('one', 'float32', [1]), port('size', 'int64', [1]), port('x', 'uint8', ['n'])],
    outputs: [port('max', 'float32'), port('shape', 'int64')],
  });
  const loaded = instance.loadModel(file, { memoryLimit: Infinity });
  for (const [arenaSize, inputSize] of [
    [1300 * MIB, 1],
    [4, 800 * MIB],
  ]) {
    const x = { data: new Uint8Array(inputSize), shape: [inputSize] };
    const [max, shape] = loaded.run([[7], BigInt64Array.of(BigInt(arenaSize / 4)), x]);
    assert.deepEqual([max.data[0], shape.data[0]], [7, BigInt(inputSize)]);
    assert.ok(instance.memoryBytes > 1300 * MIB);
  }
  loaded.dispose();
});

test('constant nodes past the folding limit are not evaluated at load', () => {
  const loaded = ib.loadModel(readCase('nms_at_load'));
  assert.equal(loaded.outputs.length, 1);
  loaded.dispose();
});

/** The least CPU time of a run of `count` Reshape nodes whose shapes change on every run. */
function measureReshapeChain(count) {
  const nodes = Array.from({ length: count }, (_, i) =>
    node('Reshape', [`v${i}`, 'shape'], [`v${i + 1}`]),
  );
  const inputs = [port('v0', 'float32', [6]), port('shape', 'int64', [2])];
  const loaded = ib.loadModel(model({ nodes, inputs, outputs: [port(`v${count}`, 'float32')] }));
  const times = [1, 2, 3, 6, 1, 2].map((rowCount) => {
    const shape = [rowCount, 6 / rowCount];
    const start = process.cpuUsage();
    const [output] = loaded.run([makeOnes(6), BigInt64Array.from(shape, BigInt)]);
    const { user, system } = process.cpuUsage(start);
    assert.deepEqual(output.shape, shape);
    return user + system;
  });
  loaded.dispose();
  return Math.min(...times);
}

test('shape inference is linear in the number of data-dependent shapes', () => {
  // Quadratic time would give a ratio of 256.
  const ratio = measureReshapeChain(48_000) / measureReshapeChain(3000);
  assert.ok(ratio < 100, `16 times the nodes took ${ratio} times as long`);
});

test('totalMemory suffices as the limit when small weights are read for packing', () => {
  const count = 40;
  const file = model({
    nodes: Array.from({ length: count }, (_, i) =>
      node('MatMul', [`v${i}`, `w${i}`], [`v${i + 1}`]),
    ),
    initializers: Array.from({ length: count }, (_, i) =>
      tensor(`w${i}`, 'float32', [16, 16], raw(new Float32Array(256).fill(1 / 16))),
    ),
    inputs: [port('v0', 'float32', [1, 16])],
    outputs: [port(`v${count}`, 'float32')],
  });
  const unlimited = ib.loadModel(file);
  const limited = ib.loadModel(file, { memoryLimit: unlimited.totalMemory });
  assert.deepEqual(limited.run([makeOnes(1, 16)])[0].data, makeOnes(16).data);
  unlimited.dispose();
  limited.dispose();
});
