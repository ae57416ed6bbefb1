// Packed weights in WebAssembly. tests/python/test_weights.py has more cases, natively.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { load } from 'isobit';

import { assertSameBits } from '../js/support/helpers.js';
import { model, node, port, raw, tensor } from './support/writer.js';

const ib = await load();
const loadModel = (nodes, initializers, input) =>
  ib.loadModel(model({ nodes, initializers, inputs: [input], outputs: [port('y', 'float32')] }));

test('a QDQ sum past 2^31 does not wrap', () => {
  const k = 33100;
  const values = new Uint8Array(k).fill(255);
  const nodes = [
    node('DequantizeLinear', ['x', 'scale'], ['a']),
    node('DequantizeLinear', ['w', 'scale'], ['b']),
    node('MatMul', ['a', 'b'], ['y']),
  ];
  const initializers = [
    tensor('w', 'uint8', [k, 1], raw(values)),
    tensor('scale', 'float32', [], raw(Float32Array.of(0.5))),
  ];
  const [y] = loadModel(nodes, initializers, port('x', 'uint8', [1, k])).run([values]);
  assertSameBits(y, Float32Array.of((k * 255 * 255) / 4));
});

test('ConvTranspose of one pixel is linear in the kernel area', { timeout: 10_000 }, () => {
  const size = 512;
  const weights = Float32Array.from({ length: size * size }, (_, i) => i + 1);
  const convolution = loadModel(
    [node('ConvTranspose', ['x', 'w'], ['y'])],
    [tensor('w', 'float32', [1, 1, size, size], raw(weights))],
    port('x', 'float32', [1, 1, 1, 1]),
  );
  const expected = weights.map((weight) => weight * 3);
  assertSameBits(convolution.run([Float32Array.of(3)])[0], expected);
});

test('a tied embedding is stored once', () => {
  const [rows, width, id] = [4001, 64, 4000];
  const table = Float32Array.from({ length: rows * width }, (_, i) => i % 37);
  const tied = loadModel(
    [
      node('Gather', ['w', 'ids'], ['e']),
      node('Transpose', ['w'], ['t']),
      node('MatMul', ['e', 't'], ['y']),
    ],
    [tensor('w', 'float32', [rows, width], raw(table))],
    port('ids', 'int32', [1]),
  );
  assert.ok(tied.totalMemory < 1.4 * table.byteLength, `totalMemory is ${tied.totalMemory}`);
  const embedding = table.subarray(id * width);
  const expected = Float32Array.from({ length: rows }, (_, row) =>
    embedding.reduce((sum, value, i) => sum + value * table[row * width + i], 0),
  );
  assertSameBits(tied.run([Int32Array.of(id)])[0], expected);
});
