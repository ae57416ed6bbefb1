// float16 data in JavaScript, and the conversion kernels in WebAssembly.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { load } from 'isobit';

import { assertFails } from '../js/support/helpers.js';
import { model, node, port, raw, tensor, TYPES } from './support/writer.js';

const ib = await load();
const OutputArray = globalThis.Float16Array ?? Uint16Array;
const ALL_BITS = Uint16Array.from({ length: 1 << 16 }, (_, index) => index);

const getBits = (array) => new Uint16Array(array.buffer, array.byteOffset, array.length);

function decode(bits) {
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023];
  const finite = (exponent ? 1024 + fraction : 2 * fraction) * 2 ** (exponent - 25);
  return (bits >> 15 ? -1 : 1) * (exponent < 31 ? finite : fraction ? NaN : Infinity);
}

function loadCast(from, to, length) {
  return ib.loadModel(
    model({
      nodes: [node('Cast', ['x'], ['y'], { to: { int: TYPES[to] } })],
      inputs: [port('x', from, [length])],
      outputs: [port('y', to, [length])],
    }),
  );
}

/** Each midpoint of two adjacent float16 values and its float32 neighbours, with their rounding. */
function listBoundaries() {
  const [values, expected] = [
    [NaN, Infinity, 1e30, -0],
    [0x7e00, 0x7c00, 0x7c00, 0x8000],
  ];
  for (let bits = 0; bits < 0x7c00; bits++) {
    const midpoint = (decode(bits) + Math.min(decode(bits + 1), 65536)) / 2;
    const margin = midpoint * 2 ** -23;
    values.push(midpoint - margin, -midpoint, midpoint + margin);
    expected.push(bits, 0x8000 + bits + (bits & 1), bits + 1);
  }
  return { values, expected: Uint16Array.from(expected) };
}

test('every float16 is widened exactly', () => {
  const cast = loadCast('float16', 'float32', ALL_BITS.length);
  const expected = Array.from(ALL_BITS, decode);
  assert.deepEqual([...cast.run([ALL_BITS])[0]], expected);
  assert.deepEqual([...cast.run([new OutputArray(ALL_BITS.buffer)])[0]], expected);
});

test('Cast and plain arrays round to the nearest even float16', () => {
  const { values, expected } = listBoundaries();
  for (const from of ['float32', 'float16']) {
    const [result] = loadCast(from, 'float16', values.length).run([values]);
    assert.ok(result instanceof OutputArray);
    assert.deepEqual(getBits(result), expected);
  }
});

test('a Uint16Array may receive an output', () => {
  const out = new Uint16Array(2);
  assert.equal(loadCast('float32', 'float16', 2).run([[1, -2]], { out: [out] })[0], out);
  assert.deepEqual(out, Uint16Array.of(0x3c00, 0xc000));
});

test('packed weights hold every positive finite value, in GEMV and in GEMM', () => {
  const weights = ALL_BITS.slice(0, 0x7c00);
  const matmul = ib.loadModel(
    model({
      nodes: [node('MatMul', ['x', 'w'], ['y'])],
      initializers: [tensor('w', 'float16', [1, weights.length], raw(weights))],
      inputs: [port('x', 'float16', ['m', 1])],
      outputs: [port('y', 'float16', ['m', weights.length])],
    }),
  );
  for (const rowCount of [1, 5]) {
    const [{ data }] = matmul.run([{ data: Array(rowCount).fill(1), shape: [rowCount, 1] }]);
    assert.deepEqual(getBits(data).slice(-weights.length), weights);
  }
});

test('float16 is a TYPE error where it does not apply', () => {
  assertFails(() => loadCast('float16', 'float32', 1).run([Float32Array.of(1)]), 'TYPE', /float16/);
  const values = ib.tensor([1, 2], { dtype: 'float16' });
  assert.deepEqual(getBits(values.read()), Uint16Array.of(0x3c00, 0x4000));
  assertFails(() => ib.exp(values), 'TYPE', /float16/);
  assertFails(() => ib.clamp(values, { min: 0 }), 'TYPE', /float16/);
  assertFails(() => ib.sum(values), 'TYPE', /float16/);
  assertFails(() => ib.topK(values, 1), 'TYPE', /float16/);
});
