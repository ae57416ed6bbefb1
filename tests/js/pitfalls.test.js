// Calls that JavaScript allows, and that could silently give a wrong result.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { load } from 'isobit';

import { assertFails, assertSameBits, randomArray } from './support/helpers.js';

const ib = await load();

test("map's index is not taken for a second argument", () => {
  const arrays = [Uint8Array.of(1), Uint8Array.of(2)];
  for (const call of [ib.digest, ib.topK, ib.tensor, ib.logicalNot]) {
    assertFails(() => arrays.map(call), 'ARGUMENT');
  }
});

test('digest continues only a digest, signed or not', () => {
  const [start, rest] = [Buffer.from('12345'), Buffer.from('6789')];
  assert.equal(ib.digest(rest, ib.digest(start) | 0), 0xcbf43926);
  for (const previous of [0.5, 2 ** 32, NaN, '1', {}]) {
    assertFails(() => ib.digest(rest, previous), 'ARGUMENT', /previous/);
  }
});

test('a view whose buffer shrank is refused, whatever takes it', () => {
  const buffer = new ArrayBuffer(16, { maxByteLength: 16 });
  const views = [Uint8Array, Float64Array, DataView].map((View) => new View(buffer, 8, 1));
  buffer.resize(4);
  for (const view of views) {
    for (const call of [ib.digest, ib.loadModel, ib.parseRecord, ib.record]) {
      assertFails(() => call(view), 'DETACHED');
    }
  }
});

for (const threads of [1, 2]) {
  test(`overlap through two handles of one SharedArrayBuffer gives the right values, on ${threads} thread(s)`, async () => {
    const ib = await load({ threads });
    const x = randomArray(Float32Array, 400_000, -4, 4);
    const buffer = new SharedArrayBuffer(2 * x.byteLength);
    const twin = structuredClone(buffer);
    const quantized = ib.quantize(x, { scale: 0.1 });
    for (const [values, call] of [
      [x, (input, out) => ib.exp(input, { out, mode: 'fast' })],
      [x, (input, out) => ib.scale(input, [2, 3], { out })],
      [quantized, (input, out) => ib.dequantize(input, { scale: 0.1, out })],
    ]) {
      for (const offset of [0, 4, 200_000]) {
        const input = new values.constructor(buffer, 0, x.length);
        input.set(values);
        assertSameBits(call(input, new Float32Array(twin, offset, x.length)), call(values));
      }
    }
    ib.stopThreads();
  });
}

test("quantizedUnary's function is called only while the operator is made", () => {
  let factor = 2;
  const unit = { scale: 1 };
  const double = ib.quantizedUnary((value) => value * factor, { input: unit, output: unit });
  factor = 0;
  assertSameBits(double(Int8Array.of(-3)), Int8Array.of(-6));
  assertSameBits(double(Uint8Array.of(100)), Uint8Array.of(200));

  const int8Only = ib.quantizedUnary((value) => (value < 128 ? value : undefined), {
    input: unit,
    output: unit,
  });
  assertSameBits(int8Only(Int8Array.of(-3)), Int8Array.of(-3));
  assertFails(() => int8Only(Uint8Array.of(1)), 'TYPE', /undefined for 128/);
});

test('topK equals a stable sort, for any k and order of values', () => {
  const length = 70_000;
  const shuffled = randomArray(Int32Array, length, -5000, 5000);
  const ascending = Float32Array.from(shuffled).sort();
  for (const values of [shuffled, ascending, BigInt64Array.from(shuffled, BigInt)]) {
    const sorted = Array.from(values, (value, index) => ({ index, value: Number(value) }));
    sorted.sort((a, b) => b.value - a.value);
    for (const k of [0, 1, 300, 20_000, length]) {
      assert.deepEqual(ib.topK(values, k), sorted.slice(0, k));
    }
    assert.deepEqual(ib.topK(ib.tensor(values), 300), sorted.slice(0, 300));
  }
  const bools = ib.tensor(Uint8Array.of(0, 1, 0, 1), { dtype: 'bool' });
  assert.deepEqual(
    ib.topK(bools, 3).map(({ index }) => index),
    [1, 3, 0],
  );
});
