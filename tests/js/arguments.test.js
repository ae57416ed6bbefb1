import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';

import { load } from 'isobit';

import { assertFails, assertSameBits, fashion } from './support/helpers.js';

const ib = await load();
const x = Float32Array.of(1, 4, 9, 16);
const roots = Float32Array.of(1, 2, 3, 4);
const q = Int8Array.of(1, 2, 3, 4);
const unit = { scale: 1, zeroPoint: 0 };

test('values may be a plain array, a view at an offset, shared, or from another realm', () => {
  const shared = new Float32Array(new SharedArrayBuffer(64), 12, 4);
  shared.set(x);
  for (const values of [[1, 4, 9, 16], shared, runInNewContext('Float32Array.of(1, 4, 9, 16)')]) {
    assertSameBits(ib.sqrt(values), roots);
  }
  assertSameBits(ib.sqrt(x, { out: shared }).slice(), roots);
});

test('Uint8ClampedArray and Buffer count as uint8', () => {
  for (const quantized of [Uint8ClampedArray.of(200), Buffer.from([0, 200]).subarray(1)]) {
    assertSameBits(ib.dequantize(quantized, { scale: 2, zeroPoint: 128 }), Float32Array.of(144));
  }
  assert.deepEqual([...ib.quantize([200], { scale: 1, out: new Uint8ClampedArray(1) })], [200]);
});

test('a detached array is an error that names it', () => {
  const [detached, shrunk] = [
    new Float32Array(4),
    new Float32Array(new ArrayBuffer(16, { maxByteLength: 16 }), 0, 4),
  ];
  structuredClone(detached.buffer, { transfer: [detached.buffer] });
  shrunk.buffer.resize(4);
  assertFails(() => ib.exp(detached), 'DETACHED', /^x is detached/);
  assertFails(() => ib.exp(shrunk), 'DETACHED');
  assertFails(() => ib.exp(x, { out: detached }), 'DETACHED', /^out is detached/);
  assertFails(() => ib.concat([x, detached]), 'DETACHED', /^parts\[1\]/);
  assertFails(() => ib.loadModel(detached), 'DETACHED', /model/);
  assertFails(() => ib.loadModel(detached.buffer), 'DETACHED', /model/);
});

const backing = new Float32Array(8);
const INVALID_CALLS = [
  [() => ib.exp(new Float64Array(2)), 'TYPE', /Float64Array.*Float32Array\.from\(x\)/],
  [() => ib.exp(new Int16Array(2)), 'TYPE', /x is an Int16Array/],
  [() => ib.exp(new ArrayBuffer(8)), 'TYPE', /x is an ArrayBuffer/],
  [() => ib.exp(), 'TYPE', /x is undefined/],
  [() => ib.exp([1, '2']), 'TYPE', /x\[1\] is '2'/],
  [() => ib.exp([[1]]), 'TYPE', /x\[0\] is an Array/],
  [() => ib.dequantize([1, 200], unit), 'TYPE', /q\[1\] is 200, which is no int8/],
  [() => ib.dequantize(x, unit), 'TYPE', /Float32Array.*must be int8.*or uint8/],
  [() => ib.quantize(q, unit), 'TYPE', /Int8Array.*must be float32/],
  [() => ib.quantize(x, { ...unit, dtype: 'int4' }), 'TYPE', /'int4'.*int8, uint8/],
  [() => ib.exp(x, { out: q }), 'TYPE', /^out is an Int8Array/],
  [() => ib.exp(x, { out: [0, 0, 0, 0] }), 'TYPE', /^out is an Array/],
  [() => ib.exp(x, { out: new Float32Array(3) }), 'SHAPE', /out has 3 values, but must have 4/],
  [() => ib.exp(backing.subarray(0, 4), { out: backing.subarray(1, 5) }), 'OVERLAP'],
  [() => ib.exp(x, { mdoe: 'fast', out: x }), 'ARGUMENT', /'mdoe'.*mode, strict, out/],
  [() => ib.exp(x, { mode: 'quick', out: x }), 'ARGUMENT', /'quick'.*exact, fast/],
  [() => ib.exp(x, 'fast'), 'ARGUMENT', /object of options/],
  [() => ib.exp(x, null), 'ARGUMENT', /object of options/],
  [() => ib.acos(x, { strict: true, out: x }), 'DOMAIN', /index 1 /],
  [() => ib.exp(x, x), 'ARGUMENT', /object of options/],
  [() => ib.log(x, { strict: 'no' }), 'ARGUMENT', /true or false/],
  [() => ib.unary('geluTanh', x), 'ARGUMENT', /'geluTanh'.*gelu_tanh/],
  [() => ib.unary('constructor', x), 'ARGUMENT'],
  [() => ib.quantizedUnary('sigmod', { input: unit, output: unit }), 'ARGUMENT', /sigmoid/],
  [() => ib.quantizedUnary('exp', { input: unit }), 'ARGUMENT', /^output/],
  [() => ib.quantize(x, { scale: 1, zero_point: 0 }), 'ARGUMENT', /zeroPoint/],
  [() => ib.quantize(x), 'ARGUMENT', /scale/],
  [() => ib.quantize(x, {}), 'SCALE'],
  [() => ib.quantize(x, { scale: 0 }), 'SCALE'],
  [() => ib.quantize([], { scale: NaN }), 'SCALE'],
  [() => ib.quantize(x, { scale: 1, zeroPoint: 128 }), 'ZERO_POINT'],
  [() => ib.quantize(x, { scale: 1, zeroPoint: 0.5 }), 'ZERO_POINT'],
  [() => ib.quantize(x, { scale: 1, zeroPoint: 2 ** 32 }), 'ZERO_POINT'],
  [() => ib.quantize(x, { scale: 1, min: 5, max: 4 }), 'BOUNDS'],
  [() => ib.quantize(x, { scale: 1, min: NaN }), 'NAN_BOUND'],
  [() => ib.quantize(x, { scale: [1, 2], zeroPoint: [0] }), 'SHAPE', /zeroPoint has 1/],
  [() => ib.requantize(q, { input: { scale: 1e30 }, output: { scale: 1e-30 } }), 'SCALE'],
  [() => ib.lookup(q, q), 'SHAPE', /256/],
  [() => ib.scale(x, []), 'CHANNELS'],
  [() => ib.scale(x, [1, 2, 3]), 'SHAPE', /rows of 3/],
  [() => ib.scale(x, [1, 2], { bias: [1] }), 'SHAPE', /bias/],
  [() => ib.softmax([], { shape: [3, 0] }), 'CHANNELS'],
  [() => ib.split(q, { shape: [2, 2], axis: 2, parts: 2 }), 'AXIS', /\[2, 2\] has no axis 2/],
  [() => ib.split(q, { shape: [2, 3], parts: 2 }), 'SHAPE', /holds 6 values, but there are 4/],
  [() => ib.split(q, { sizes: [1, 2] }), 'SIZES'],
  [() => ib.split(q, { sizes: [-1, -1] }), 'SIZES'],
  [() => ib.split(q, { parts: 3 }), 'SIZES'],
  [() => ib.split(q, { parts: 2, input: unit }), 'ARGUMENT', /input and outputs/],
  [() => ib.split(q, { parts: 2, input: unit, outputs: [unit] }), 'SIZES'],
  [() => ib.split(q, { sizes: [4, 0], input: unit, outputs: [unit, { scale: 0 }] }), 'SCALE'],
  [() => ib.concat([x, q]), 'TYPE', /parts\[1\]/],
  [() => ib.concat([[1], [2, 3, 4]], { shape: [2, 2] }), 'SIZES'],
  [() => ib.loadModel('model.tflite'), 'TYPE', /ArrayBuffer/],
  [() => ib.loadModel(fashion.bytes, { reference: 'tf' }), 'ARGUMENT', /litert2.3, tf2.19/],
];

for (const [call, code, message] of INVALID_CALLS) {
  test(`${String(call).replace(/^\(\)\s*=>\s*/, '')} is a ${code} error`, () => {
    assertFails(call, code, message);
    assertSameBits(ib.sqrt(x), roots);
  });
}

test('a size that would wrap at 2^31 or 2^32 is a RangeError', () => {
  const wraps = [
    () => ib.tensor(2 ** 30),
    () => ib.tensor(2 ** 32 + 4),
    () => ib.tensor(2 ** 31 - 1, { dtype: 'int8' }),
    () => ib.split(q, { shape: [2 ** 32 + 4], parts: 2 }),
    () => ib.split([], { shape: [65536, 65536], parts: 2 }),
    () => ib.split(q, { sizes: [2 ** 32 + 2, 2] }),
    () => ib.split([], { parts: 2 ** 30 }),
    () => ib.scale(x, [1], { shape: [2 ** 30 + 1, 4, 1] }),
    () =>
      ib.imageToInput(
        { data: [0], width: 1, height: 1 },
        { dtype: 'float32', shape: [32768, 32768] },
      ),
    () => ib.loadModel(fashion.bytes, { batch: 2 ** 32 + 1 }),
  ];
  for (const call of wraps) assert.throws(call, RangeError, String(call));
  assertSameBits(ib.sqrt(x), roots);
});

test('an array of more than 2^31 elements gets the right result', () => {
  const quantized = new Uint8Array(2 ** 31 + 5).fill(9, -1);
  ib.clamp(quantized, { min: 1, max: 8, out: quantized });
  assert.deepEqual([...quantized.subarray(-7)], [1, 1, 1, 1, 1, 1, 8]);
});
