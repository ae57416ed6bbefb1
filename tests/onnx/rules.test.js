// Rules of docs/onnx.md that depend on what is known at import.
import { test } from 'node:test';

import { load } from 'isobit';

import { assertFails, assertSameBits } from '../js/support/helpers.js';
import { model, node, port, raw, tensor } from './support/writer.js';

const ib = await load();
const ARRAYS = { float32: Float32Array, int8: Int8Array, int64: BigInt64Array };
const constant = (name, type, shape, values) =>
  tensor(name, type, shape, raw(ARRAYS[type].from(values)));
const makeFile = (nodes, initializers, input, opset) =>
  model({ nodes, initializers, inputs: [input], outputs: [port('y', 'float32')] }, opset);
const run = (file, input) => ib.loadModel(file).run([input])[0];
const makeInt8 = (length, step) => Int8Array.from({ length }, (_, i) => i * step);

for (const [operator, operands] of [
  ['Reshape', ['flat', 'sizes']],
  ['Tile', ['stored', 'ones']],
]) {
  test(`QDQ sums are exact when a ${operator} gives the weights their three dimensions`, () => {
    const [x, w, scales] = [
      makeInt8(64, 37),
      makeInt8(2 * 64 * 3, 91),
      Float32Array.of(0.1, 0.3, 0.7),
    ];
    const nodes = [
      node(operator, operands, ['w']),
      node('DequantizeLinear', ['x', 'scale'], ['a']),
      node('DequantizeLinear', ['w', 'scales'], ['b'], { axis: { int: 2 } }),
      node('MatMul', ['a', 'b'], ['y']),
    ];
    const initializers = [
      constant('flat', 'int8', [w.length], w),
      constant('stored', 'int8', [2, 64, 3], w),
      constant('sizes', 'int64', [3], [2n, 64n, 3n]),
      constant('ones', 'int64', [3], [1n, 1n, 1n]),
      constant('scale', 'float32', [], [0.013]),
      constant('scales', 'float32', [3], scales),
    ];
    const expected = Float32Array.from({ length: 6 }, (_, i) => {
      const first = Math.floor(i / 3) * 64 * 3 + (i % 3);
      const sum = x.reduce((total, value, k) => total + value * w[first + 3 * k], 0);
      return sum * Math.fround(Math.fround(0.013) * scales[i % 3]);
    });
    assertSameBits(run(makeFile(nodes, initializers, port('x', 'int8', [1, 64])), x), expected);
  });
}

test('a convolution without attributes takes its rank from computed weights', () => {
  const nodes = [
    node('Mul', ['v', 'g'], ['w']),
    node('Relu', ['x'], ['a']),
    node('Conv', ['a', 'w'], ['y']),
  ];
  const weights = [constant('v', 'float32', [1, 1, 2], [1, 10]), constant('g', 'float32', [], [2])];
  const file = makeFile(nodes, weights, port('x', 'float32', [1, 1, 3]));
  assertSameBits(run(file, [1, 2, 3]), Float32Array.of(42, 64));
});

test('biases and scales are not broadcast into more outputs', () => {
  const transposed = makeFile(
    [node('ConvTranspose', ['x', 'w', 'b'], ['y'])],
    [constant('w', 'float32', [1, 1, 1], [1]), constant('b', 'float32', [3], [1, 2, 3])],
    port('x', 'float32', [1, 1, 2]),
  );
  assertFails(() => ib.loadModel(transposed), 'FORMAT', /one bias for each output channel/);
  const batched = makeFile(
    [node('QLinearMatMul', ['x', 's', 'z', 'w', 'scales', 'z', 's', 'z'], ['y'])],
    [
      constant('s', 'float32', [], [1]),
      constant('z', 'int8', [], [0]),
      constant('w', 'int8', [2, 1, 2], [1, 2, 3, 4]),
      constant('scales', 'float32', [2, 1, 1], [1, 2]),
    ],
    port('x', 'int8', [1, 1]),
  );
  assertFails(() => ib.loadModel(batched), 'UNSUPPORTED', /shape \[2,1,1\].*per output channel/);
});

test('an integer power is exact if the exponent is a float with an integer value', () => {
  const nodes = [node('Pow', ['x', 'twenty'], ['y'])];
  const file = makeFile(nodes, [constant('twenty', 'float32', [], [20])], port('x', 'int64', [1]));
  assertSameBits(run(file, BigInt64Array.of(3n)), BigInt64Array.of(3n ** 20n));
});

test('the slopes of PRelu lie along the channels before opset 7', () => {
  const slopes = [constant('slopes', 'float32', [2], [2, 3])];
  const withOpset = (opset) =>
    makeFile(
      [node('PRelu', ['x', 'slopes'], ['y'])],
      slopes,
      port('x', 'float32', [1, 2, 2]),
      opset,
    );
  assertSameBits(run(withOpset(6), [-1, -1, -1, -1]), Float32Array.of(-2, -2, -3, -3));
  assertSameBits(run(withOpset(7), [-1, -1, -1, -1]), Float32Array.of(-2, -3, -2, -3));
});
