import assert from 'node:assert/strict';
import { after, test } from 'node:test';

import { load } from 'isobit/kernels';

import { assertFails, assertSameBits, BACKENDS, randomArray, seeded } from './support/helpers.js';

const { fround } = Math;
const random = seeded(15);
const countShapeElements = (shape) => shape.reduce((a, b) => a * b, 1);
const floats = (shape) => ({
  data: randomArray(Float32Array, countShapeElements(shape), -9, 9, random),
  shape,
});
const int8s = (shape) => ({
  data: randomArray(Int8Array, countShapeElements(shape), -129, 128, random),
  shape,
});

/** The definitions of docs/vectors.md, on plain arrays. */
function sum(terms) {
  const sums = new Float32Array(16);
  terms.forEach((term, i) => (sums[i % 16] += term));
  for (let half = 8; half >= 1; half /= 2) for (let i = 0; i < half; i++) sums[i] += sums[i + half];
  return sums[0];
}
const dot = (a, b) =>
  a instanceof Int8Array
    ? a.reduce((total, v, i) => total + v * b[i], 0)
    : sum(a.map((v, i) => v * b[i]));
const REDUCTIONS = {
  sum,
  mean: (x) => fround(sum(x) / x.length),
  min: (x) => x.reduce((a, b) => Math.min(a, b)),
  max: (x) => x.reduce((a, b) => Math.max(a, b)),
  argMax: (x) => x.reduce((best, v, i) => (Number.isNaN(x[best]) || v <= x[best] ? best : i), 0),
};
const ARITHMETIC = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  div: (a, b) => a / b,
  minimum: Math.min,
  maximum: Math.max,
};

/** JavaScript leaves a NaN's bits unspecified. */
function canonical(values) {
  const bits = new Uint32Array(values.buffer);
  values.forEach((v, i) => Number.isNaN(v) && (bits[i] = 0x7fc00000));
  return values;
}

/** The element of a broadcast input at `index` of the result. */
function broadcastAt({ data, shape }, whole, index) {
  let offset = 0;
  for (let back = 1, stride = 1; back <= shape.length; stride *= shape.at(-back++)) {
    if (shape.at(-back) > 1) offset += (index % whole.at(-back)) * stride;
    index = Math.floor(index / whole.at(-back));
  }
  return data[offset];
}

/** The vectors along an axis, each with the indices of its elements. */
function getVectorsAlong({ data, shape }, axis) {
  const [length, inner] = [shape[axis], countShapeElements(shape.slice(axis + 1))];
  return Array.from({ length: data.length / length }, (_, i) => {
    const start = Math.floor(i / inner) * length * inner + (i % inner);
    const indices = Array.from({ length }, (_, k) => start + k * inner);
    return { indices, values: Float32Array.from(indices, (index) => data[index]) };
  });
}

const instances = await Promise.all([
  ...BACKENDS.map((backend) => load({ backend })),
  load({ threads: 2 }),
]);
after(() => instances.forEach((each) => each.stopThreads()));
const [ib] = instances;

/**
 * Calls on arrays, on tensors and on a mix, with each backend and with threads, whose chunks are
 * larger.
 */
function runOnAllConfigurations(inputs, call, check) {
  for (const each of instances) {
    for (const residents of new Set([0, 1, 2 ** inputs.length - 1, 2 ** (inputs.length - 1)])) {
      const operands = inputs.map((x, i) =>
        (residents >> i) & 1 ? { ...x, data: each.tensor(x.data) } : x,
      );
      const result = call(each, ...operands);
      if (result.data) assert.equal('read' in result.data, (residents & 1) === 1);
      check(result.data?.read ? { ...result, data: result.data.read() } : result);
      for (const x of [...operands, result]) x.data?.dispose?.();
    }
  }
}

const equals = (data, shape) => (result) => {
  assert.deepEqual(result.shape, shape);
  assert.equal(result.dtype, data instanceof Int32Array ? 'int32' : 'float32');
  assertSameBits(result.data, data);
};

test('arithmetic broadcasts, however the result is tiled into chunks', () => {
  const names = Object.keys(ARITHMETIC);
  [
    [[], [], []],
    [[3, 1], [4], [3, 4]],
    [[0, 3], [1], [0, 3]],
    [[70001], [70001], [70001]],
    [[], [70001], [70001]],
    [[301, 259], [259], [301, 259]],
    [
      [3, 1],
      [3, 20011],
      [3, 20011],
    ],
    [
      [2, 1, 3, 9001],
      [3, 1, 1],
      [2, 3, 3, 9001],
    ],
    [
      [5, 1, 70],
      [1, 211, 1],
      [5, 211, 70],
    ],
  ].forEach(([first, second, shape], i) => {
    const [name, a, b] = [names[i % names.length], floats(first), floats(second)];
    const expected = Float32Array.from({ length: countShapeElements(shape) }, (_, k) =>
      ARITHMETIC[name](broadcastAt(a, shape, k), broadcastAt(b, shape, k)),
    );
    runOnAllConfigurations([a, b], (each, x, y) => each[name](x, y), equals(expected, shape));
  });
});

test('arithmetic treats NaN, infinities and zeros as JavaScript does', () => {
  const data = Float32Array.of(NaN, 0, -0, 1, -1, Infinity, -Infinity, 1e-45, 3e38);
  new Uint32Array(data.buffer)[0] = 0xffc01234;
  for (const [name, operation] of Object.entries(ARITHMETIC)) {
    const expected = Float32Array.from(
      [...data].flatMap((a) => [...data].map((b) => operation(a, b))),
    );
    const inputs = [
      { data, shape: [9, 1] },
      { data, shape: [9] },
    ];
    runOnAllConfigurations(
      inputs,
      (each, a, b) => each[name](a, b),
      equals(canonical(expected), [9, 9]),
    );
  }
});

test('arithmetic takes a number on either side, and writes in place', () => {
  const { data } = floats([40000]);
  assertSameBits(
    ib.mul(data, 0.1),
    data.map((v) => v * fround(0.1)),
  );
  const tensor = ib.tensor(data);
  assertSameBits(
    ib.sub(1, tensor).read(),
    data.map((v) => 1 - v),
  );
  const doubled = data.map((v) => 2 * v);
  assert.equal(ib.add(data, tensor, { out: tensor }), tensor);
  assertSameBits(tensor.read(), doubled);
  assertSameBits(ib.add(data, data, { out: data }), doubled);
});

test('whole reductions and dot do not depend on the chunk size', () => {
  for (const length of [1, 17, 16384, 16385, 140003]) {
    const x = floats([length]);
    for (const [name, reduce] of Object.entries(REDUCTIONS)) {
      const expected = reduce(x.data);
      runOnAllConfigurations(
        [x],
        (each, v) => each[name](v),
        (actual) => assert.equal(actual, expected, name),
      );
    }
    for (const make of [floats, int8s]) {
      const [a, b] = [make([length]), make([1, length])];
      const expected = dot(a.data, b.data);
      runOnAllConfigurations(
        [a, b],
        (each, p, q) => each.dot(p, q),
        (actual) => assert.equal(actual, expected),
      );
    }
  }
  const lowest = new Int8Array(300000).fill(-128);
  assert.equal(ib.dot(ib.tensor(lowest), lowest), 16384 * 300000);
});

test('NaN, zeros and ties are reduced alike in any chunk', () => {
  for (const [fill, odd] of [
    [0, -0],
    [-0, 0],
    [1, NaN],
    [-1, 5],
    [-Infinity, -Infinity],
    [Infinity, -Infinity],
  ]) {
    const data = new Float32Array(50000).fill(fill);
    data[20000] = data[40000] = odd;
    for (const [name, reduce] of Object.entries(REDUCTIONS))
      assert.deepEqual(
        [ib[name](data), ib[name](ib.tensor(data))],
        Array(2).fill(reduce(data)),
        name,
      );
  }
});

test('reductions and normalize work along any axis', () => {
  for (const [shape, axis] of [
    [[5], 0],
    [[300, 131], 1],
    [[300, 131], 0],
    [[2, 20001], 1],
    [[2, 20001], 0],
    [[900, 7, 3], 1],
  ]) {
    const x = floats(shape);
    const vectors = getVectorsAlong(x, axis);
    const rest = shape.toSpliced(axis, 1);
    for (const [name, reduce] of Object.entries(REDUCTIONS)) {
      const expected = (name === 'argMax' ? Int32Array : Float32Array).from(vectors, ({ values }) =>
        reduce(values),
      );
      runOnAllConfigurations([x], (each, v) => each[name](v, { axis }), equals(expected, rest));
      assertSameBits(ib[name](x.data, { shape, axis: axis - shape.length }), expected);
    }
    const unit = new Float32Array(x.data.length);
    for (const { indices, values } of vectors) {
      const norm = fround(Math.sqrt(dot(values, values)));
      indices.forEach((index, k) => (unit[index] = values[k] / norm));
    }
    runOnAllConfigurations([x], (each, v) => each.normalize(v, { axis }), equals(unit, shape));
  }
});

test('normalize gives a unit vector where the squares overflow or underflow', () => {
  const rows = [2 ** 100, 2 ** -75, 2 ** -140, 1].flatMap((scale) => [3 * scale, -4 * scale]);
  const expected = Float32Array.from(rows, (_, i) => (i % 2 ? -0.8 : 0.6));
  assertSameBits(ib.normalize(rows, { shape: [4, 2] }), expected);
});

test('empty and zero vectors have their documented results', () => {
  assert.deepEqual([ib.sum([]), ib.mean([]), ib.dot([], [])], [0, NaN, 0]);
  assertSameBits(ib.sum([], { shape: [40000, 0] }), new Float32Array(40000));
  assertSameBits(ib.max([], { shape: [0, 3] }), new Float32Array(0));
  assertSameBits(ib.normalize([]), new Float32Array(0));
  assertSameBits(ib.normalize([0, -0, 3, 4], { shape: [2, 2] }), Float32Array.of(0, -0, 0.6, 0.8));
  assert.deepEqual(ib.search({ data: [], shape: [0, 2] }, [1, 2], 3), []);
  assert.deepEqual(ib.search({ data: [], shape: [2, 0] }, [], 1), [{ index: 0, value: 0 }]);
});

test('matmul sums float32 in GEMM order, and int8 exactly', () => {
  for (const [left, right] of [
    [
      [2, 3, 5],
      [5, 7],
    ],
    [
      [131, 70],
      [70, 67],
    ],
    [[1100], [1100, 9]],
    [[6, 4], [4]],
    [
      [2, 0],
      [0, 3],
    ],
  ]) {
    const [depth, columns = 1] = right;
    const shape = [...left.slice(0, -1), ...right.slice(1)];
    for (const [make, Type] of [
      [floats, Float32Array],
      [int8s, Int32Array],
    ]) {
      const [a, b] = [make(left), make(right)];
      const expected = new Type(countShapeElements(shape));
      for (let i = 0; i < expected.length; i++) {
        for (let k = 0; k < depth; k++)
          expected[i] += fround(
            a.data[Math.floor(i / columns) * depth + k] * b.data[k * columns + (i % columns)],
          );
      }
      runOnAllConfigurations([a, b], (each, p, q) => each.matmul(p, q), equals(expected, shape));
    }
  }
});

test('search gives the rows with the largest dot, and ties by index', () => {
  for (const shape of [
    [2003, 96],
    [5000, 1],
    [3, 70001],
  ]) {
    for (const make of [floats, int8s]) {
      const [rows, length] = shape;
      const [table, query] = [make(shape), make([length])];
      table.data.copyWithin((rows - 1) * length, 0, length);
      const expected = Array.from({ length: rows }, (_, index) => ({
        index,
        value: dot(table.data.subarray(index * length, (index + 1) * length), query.data),
      })).sort((a, b) => b.value - a.value);
      for (const k of [0, 10, rows + 1]) {
        runOnAllConfigurations(
          [table, query],
          (each, t, q) => each.search(t, q, k),
          (actual) => assert.deepEqual(actual, expected.slice(0, k)),
        );
      }
    }
  }
  const found = ib.search({ data: [NaN, -Infinity, 1], shape: [3, 1] }, [1], 3);
  assert.deepEqual(
    found.map(({ index }) => index),
    [2, 1, 0],
  );
});

test('long arrays do not make wasm memory grow', async () => {
  const fresh = await load();
  const before = fresh.memoryBytes;
  const data = new Float32Array(2_000_000);
  const table = { data, shape: [4000, 500] };
  const row = data.subarray(0, 500);
  fresh.add(table, row);
  fresh.dot(data, data);
  fresh.argMax(data);
  fresh.mean(table, { axis: 1 });
  fresh.normalize(table);
  fresh.search(table, row, 5);
  assert.equal(fresh.memoryBytes, before);
});

test('wrong shapes and types are errors that name both operands', () => {
  const [matrix, bytes] = [floats([2, 3]), int8s([2, 3])];
  const tensor = ib.tensor(4);
  const square = { data: tensor, shape: [2, 2] };
  for (const [call, code, message] of [
    [() => ib.add(matrix, [1, 2]), 'SHAPE', /add: a is float32 \[2, 3\] and b is float32 \[2\]/],
    [() => ib.div(1, bytes), 'TYPE', /a is float32 \[\] and b is int8 \[2, 3\]/],
    [() => ib.add([1], '1'), 'TYPE', /b is '1'/],
    [() => ib.add({ data: [1], shape: [2] }, 1), 'SHAPE', /a has 1 values, but must have 2/],
    [() => ib.add(matrix, 1, { out: tensor }), 'SHAPE', /out has 4 values, but must have 6/],
    [() => ib.add(matrix, matrix.data.subarray(0, 3), { out: matrix.data }), 'OVERLAP'],
    [() => ib.add(floats(Array(9).fill(1)), 1), 'LIMIT', /9 dimensions/],
    [() => ib.add(floats([70000, 1]), floats([70000])), 'OVERFLOW', /too large/],
    [() => ib.dot([1, 2], [1]), 'SHAPE', /a is float32 \[2\] and b is float32 \[1\]/],
    [() => ib.dot(matrix, matrix), 'SHAPE', /must be vectors/],
    [() => ib.dot(matrix.data, bytes.data), 'TYPE', /a is float32 \[6\] and b is int8 \[6\]/],
    [() => ib.dot(new Uint8Array(1), new Uint8Array(1)), 'TYPE', /uint8/],
    [() => ib.matmul(matrix, matrix), 'SHAPE', /a is float32 \[2, 3\] and b is float32 \[2, 3\]/],
    [() => ib.matmul(matrix, floats([3, 3, 3])), 'SHAPE', /\[3, 3, 3\]/],
    [() => ib.matmul(square, square, { out: tensor }), 'OVERLAP'],
    [() => ib.matmul(int8s([131072]), int8s([131072])), 'LIMIT', /131071/],
    [
      () => ib.search(matrix, [1, 2], 1),
      'SHAPE',
      /table is float32 \[2, 3\] and query is float32 \[2\]/,
    ],
    [() => ib.search(bytes, new Float32Array(3), 1), 'TYPE', /table is int8 .* query is float32/],
    [() => ib.search(bytes, [0.5, 1, 1], 1), 'TYPE', /query\[0\] is 0.5/],
    [() => ib.search(matrix, [1, 2, 3], -1), 'ARGUMENT', /k must be/],
    [() => ib.sum(bytes), 'TYPE', /sum: x .* int8 .* float32/],
    [() => ib.sum(matrix, { axis: 2 }), 'AXIS', /\[2, 3\] has no axis 2/],
    [() => ib.sum(matrix, { shape: [6] }), 'ARGUMENT', /x has a shape/],
    [() => ib.mean([1, 2], { shape: [3] }), 'SHAPE', /holds 3 values, but there are 2/],
    [() => ib.min([]), 'SHAPE', /min: the reduced axis has size 0/],
    [() => ib.argMax([], { shape: [2, 0] }), 'SHAPE', /argMax: the reduced axis has size 0/],
  ]) {
    assertFails(call, code, message);
  }
});
