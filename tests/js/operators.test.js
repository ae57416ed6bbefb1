import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { load } from 'isobit/kernels';

import { assertFails, assertSameBits, BACKENDS, randomArray, seeded } from './support/helpers.js';
import * as reference from './support/reference.js';

const { getArrayType, makeChannelIndexer, countShapeElements } = reference;

/** Shapes that cover every way of tiling an array into chunks. */
const LAYOUTS = [
  [[5, 3], -1],
  [[0, 3], 1],
  [[2, 3, 4, 5], -3],
  [[9001, 7], 1],
  [[3, 41, 1001], 1],
  [[2, 3, 70_001], 1],
  [[2, 70_003], 1],
  [[5, 20_001], 0],
];

function randomEncoding(random, dtype = random() < 0.5 ? 'int8' : 'uint8') {
  const zeroPoint = Math.floor(random() * 256) - (dtype === 'int8' ? 128 : 0);
  return { dtype, scale: 2 ** (random() * 8 - 7), zeroPoint };
}

function withClamp(encoding, random) {
  const typeMin = encoding.dtype === 'int8' ? -128 : 0;
  return {
    ...encoding,
    min: typeMin + Math.floor(random() * 60),
    max: typeMin + 255 - Math.floor(random() * 60),
  };
}

const createAllValues = (dtype) => getArrayType(dtype).from({ length: 256 }, (_, i) => i);

for (const backend of BACKENDS) {
  const ib = await load({ backend });

  /** Checks a call on an array, and on a tensor of the same values. */
  function assertResult(call, x, expected, what) {
    assertSameBits(call(x), expected, what);
    assertSameBits(call(ib.tensor(x)).read(), expected, `${what} on a tensor`);
  }

  describe(`quantization on ${backend}`, () => {
    test('saturates before it casts, and rounds ties as asked', () => {
      const unit = { scale: 1, zeroPoint: 0 };
      assertSameBits(
        ib.quantize([Infinity, 3e9, -Infinity, NaN], unit),
        Int8Array.of(127, 127, -128, 0),
      );
      assertSameBits(ib.quantize([1, 3, 5, -5], { scale: 2 }), Int8Array.of(1, 2, 3, -3));
      assertSameBits(
        ib.quantize([1, 3, 5, -5], { scale: 2, rounding: 'even' }),
        Int8Array.of(0, 2, 2, -2),
      );
    });

    test('per tensor', () => {
      const random = seeded(1);
      for (const length of [0, 1, 33, 70_001]) {
        const [from, to] = [randomEncoding(random), withClamp(randomEncoding(random), random)];
        const x = randomArray(Float32Array, length, -20, 20);
        const q = randomArray(getArrayType(from.dtype), length, 0, 256);
        const OutputArray = getArrayType(to.dtype);
        assertResult(
          (v) => ib.quantize(v, to),
          x,
          OutputArray.from(x, (v) => reference.quantize(v, to)),
        );
        assertResult(
          (v) => ib.dequantize(v, from),
          q,
          Float32Array.from(q, (v) => reference.dequantize(v, from)),
        );
        const expected = OutputArray.from(q, (v) => reference.requantize(v, from, to));
        assertResult((v) => ib.requantize(v, { input: from, output: to }), q, expected);
      }
    });

    test('per channel, on any axis', () => {
      const random = seeded(2);
      for (const [shape, axis] of LAYOUTS) {
        const encodings = Array.from({ length: shape.at(axis) }, () =>
          randomEncoding(random, 'uint8'),
        );
        const channel = makeChannelIndexer(shape, axis);
        const [scale, zeroPoint] = [
          encodings.map((e) => e.scale),
          encodings.map((e) => e.zeroPoint),
        ];
        const options = { dtype: 'uint8', shape, axis, scale, zeroPoint };
        const x = randomArray(Float32Array, countShapeElements(shape), -5, 5);
        const q = Uint8Array.from(x, (v, i) =>
          reference.quantize(v, encodings[channel(i)], reference.roundEven),
        );
        const back = Float32Array.from(q, (v, i) => reference.dequantize(v, encodings[channel(i)]));
        assertResult((v) => ib.quantize(v, { ...options, rounding: 'even' }), x, q, `${shape}`);
        assertResult((v) => ib.dequantize(v, options), q, back, `${shape}`);
      }
    });

    test('a bad scale of the last channel is found before anything is written', () => {
      const out = new Int8Array(90_000).fill(7);
      const options = { shape: [3, 30_000], axis: 0, scale: [1, 1, 0], out };
      assertFails(() => ib.quantize(new Float32Array(90_000), options), 'SCALE');
      assert.ok(out.every((value) => value === 7));
    });

    test('chooseEncoding covers the finite values of every chunk', () => {
      const x = new Float32Array(70_001);
      [x[5], x[40_000], x[70_000], x[9]] = [-64, Infinity, 446, NaN];
      assert.deepEqual(ib.chooseEncoding(x, { dtype: 'uint8' }), {
        scale: 2,
        zeroPoint: 32,
        dtype: 'uint8',
      });
      assert.deepEqual(ib.chooseEncoding([-254, 3], { symmetric: true }), {
        scale: 2,
        zeroPoint: 0,
        dtype: 'int8',
      });
    });
  });

  describe(`quantized unary operators on ${backend}`, () => {
    test('every function follows the formula on all 256 inputs', () => {
      const random = seeded(3);
      for (const { name } of ib.functions) {
        for (let round = 0; round < 8; round++) {
          const [input, output] = [
            randomEncoding(random),
            withClamp(randomEncoding(random), random),
          ];
          const q = createAllValues(input.dtype);
          const y = ib.unary(
            name,
            Float32Array.from(q, (value) => reference.dequantize(value, input)),
          );
          const expected = getArrayType(output.dtype).from(y, (v) => reference.quantize(v, output));
          assertSameBits(ib.quantizedUnary(name, { input, output })(q), expected, name);
        }
      }
    });

    test("the caller's own function, on a long array", () => {
      const [input, output] = [
        { scale: 0.1, zeroPoint: 3 },
        { scale: 0.3, zeroPoint: -9 },
      ];
      const cube = (x) => x ** 3;
      const q = randomArray(Int8Array, 150_001, -128, 128);
      const expected = q.map((value) =>
        reference.quantize(Math.fround(cube(reference.dequantize(value, input))), output),
      );
      assertResult(ib.quantizedUnary(cube, { input, output }), q, expected);
      assertFails(() => ib.quantizedUnary(() => 'x', { input, output }), 'TYPE', /'x'/);
    });

    test('abs and neg of -128 saturate, and lookup covers all 256 entries', () => {
      const unit = { scale: 1, zeroPoint: 0 };
      for (const name of ['abs', 'neg']) {
        assertSameBits(
          ib.quantizedUnary(name, { input: unit, output: unit })([-128]),
          Int8Array.of(127),
        );
      }
      assertSameBits(
        ib.lookup(createAllValues('int8'), createAllValues('int8')),
        createAllValues('int8'),
      );
      assertSameBits(ib.lookup([-1, 0], createAllValues('uint8').reverse()), Uint8Array.of(0, 255));
    });

    test("the input array's type is used unless dtype is set", () => {
      const unit = { scale: 1, zeroPoint: 0 };
      const square = ib.quantizedUnary('square', { input: unit, output: unit });
      assertSameBits(square(Int8Array.of(15)), Int8Array.of(127));
      assertSameBits(square(Uint8Array.of(15)), Uint8Array.of(225));
      const offset = { scale: 1, zeroPoint: 128 };
      assertSameBits(
        ib.quantizedUnary('neg', { input: offset, output: offset })(Uint8Array.of(130)),
        Uint8Array.of(126),
      );
      const stated = ib.quantizedUnary('abs', { input: { ...unit, dtype: 'int8' }, output: unit });
      assertFails(() => stated(Uint8Array.of(1)), 'TYPE', /uint8.*must be int8/);
    });
  });

  describe(`split and concat on ${backend}`, () => {
    const sizesFor = (channels) => [1, 0, channels - 2, 1];

    test('move every type', () => {
      for (const [shape, axis] of LAYOUTS) {
        for (const Type of [Float32Array, Uint8Array, Int32Array, BigInt64Array]) {
          const x = Type.from({ length: countShapeElements(shape) }, (_, i) =>
            Type === BigInt64Array ? BigInt(i) << 33n : i,
          );
          const expected = reference.split(x, shape, axis, sizesFor(shape.at(axis)));
          const options = { shape, axis, sizes: [1, 0, -1, 1] };
          const tensors = ib.split(ib.tensor(x), options);
          ib.split(x, options).forEach((part, i) => assertSameBits(part, expected[i], `${shape}`));
          tensors.forEach((part, i) => assertSameBits(part.read(), expected[i], `${shape}`));
          assertSameBits(ib.concat(expected, { shape, axis }), x, `${shape}`);
          assertSameBits(ib.concat(tensors, { shape, axis }).read(), x, `${shape}`);
          assertSameBits(ib.concat(expected.with(2, tensors[2]), { shape, axis }), x, `${shape}`);
        }
      }
    });

    test('requantize and clamp each part', () => {
      const random = seeded(4);
      for (const [shape, axis] of LAYOUTS) {
        const sizes = sizesFor(shape.at(axis));
        const whole = randomEncoding(random);
        const inputs = [randomEncoding(random), whole, randomEncoding(random), whole];
        const outputs = inputs.map((encoding) => withClamp(encoding, random));
        const q = randomArray(getArrayType(whole.dtype), countShapeElements(shape), 0, 256);
        const convert = (parts, from, to) =>
          parts.map((part, i) =>
            getArrayType(to(i).dtype).from(part, (value) =>
              reference.requantize(value, from(i), to(i)),
            ),
          );

        const expected = convert(
          reference.split(q, shape, axis, sizes),
          () => whole,
          (i) => outputs[i],
        );
        const parts = ib.split(q, { shape, axis, sizes, input: whole, outputs });
        parts.forEach((part, i) => assertSameBits(part, expected[i], `${shape} part ${i}`));

        const joined = ib.concat(parts, { shape, axis, inputs, output: whole });
        const back = convert(
          parts,
          (i) => inputs[i],
          () => whole,
        );
        reference
          .split(joined, shape, axis, sizes)
          .forEach((part, i) => assertSameBits(part, back[i], `${shape}`));
      }
    });

    test('equal parts', () => {
      assert.deepEqual(ib.split([1, 2, 3, 4], { parts: 2 }), [
        Float32Array.of(1, 2),
        Float32Array.of(3, 4),
      ]);
      const outputs = [{ scale: 1 }, { scale: 4 }];
      assert.deepEqual(ib.split([10, 10], { input: { scale: 2 }, outputs }), [
        Int8Array.of(20),
        Int8Array.of(5),
      ]);
    });
  });

  describe(`scale and softmax on ${backend}`, () => {
    test('scale rounds twice, on any axis', () => {
      const x = 1 + 2 ** -12;
      assertSameBits(ib.scale([x], [x], { bias: [-(1 + 2 ** -11)] }), Float32Array.of(0));
      assertSameBits(ib.scale([1, 2, 3, 4], [10, 100]), Float32Array.of(10, 200, 30, 400));
      for (const [shape, axis] of LAYOUTS) {
        const values = randomArray(Float32Array, countShapeElements(shape), -9, 9);
        const [factors, bias] = [1, 2].map((seed) =>
          randomArray(Float32Array, shape.at(axis), -2, 2, seeded(seed)),
        );
        const channel = makeChannelIndexer(shape, axis);
        const expected = values.map(
          (v, i) => Math.fround(v * factors[channel(i)]) + bias[channel(i)],
        );
        assertResult(
          (v) => ib.scale(v, factors, { bias, shape, axis }),
          values,
          expected,
          `${shape}`,
        );
      }
    });

    test('softmax matches its reference implementation, for short rows and long ones', () => {
      for (const [shape, mode] of [
        [[1, 10], 'exact'],
        [[900, 37], 'fast'],
        [[3, 40_001], 'exact'],
      ]) {
        const x = randomArray(Float32Array, countShapeElements(shape), -20, 20);
        const expected = new Float32Array(x.length);
        for (let offset = 0; offset < x.length; offset += shape[1]) {
          expected.set(
            reference.softmax(x.subarray(offset, offset + shape[1]), (v) => ib.exp(v, { mode })),
            offset,
          );
        }
        assertResult((v) => ib.softmax(v, { shape, mode }), x, expected, `${shape}`);
      }
      assertSameBits(ib.softmax([3, 3]), Float32Array.of(0.5, 0.5));
      assertSameBits(ib.softmax([]), new Float32Array(0));
    });
  });

  describe(`helpers on ${backend}`, () => {
    const input = { dtype: 'float32', shape: [1, 1, 2, 3] };
    const rgba = {
      data: Uint8ClampedArray.of(255, 0, 51, 255, 0, 255, 102, 255),
      width: 2,
      height: 1,
    };

    test('imageToInput takes RGBA and RGB, and normalises', () => {
      const rgb = { ...rgba, data: Buffer.from([255, 0, 51, 0, 255, 102]) };
      assertSameBits(
        ib.imageToInput(rgba, { ...input, dtype: 'uint8', scale: 1 }),
        Uint8Array.from(rgb.data),
      );
      const normalization = { mean: [1, 2, 3], deviation: [2] };
      assertSameBits(
        ib.imageToInput(rgb, input, { normalization }),
        Float32Array.of(127, -1, 24, -0.5, 126.5, 49.5),
      );
      const planes = ib.imageToInput(
        rgb,
        { ...input, shape: [1, 3, 1, 2] },
        { normalization: 'raw', layout: 'nchw' },
      );
      assertSameBits(planes, Float32Array.of(255, 0, 0, 255, 51, 102));
      assert.equal(ib.normalizationFor(input), undefined);
      assert.equal(
        ib.normalizationFor({ ...input, dtype: 'int8', scale: 0.01866, zeroPoint: -14 }),
        'imagenet',
      );
      assertFails(() => ib.imageToInput({ ...rgba, width: 3 }, input), 'SHAPE', /8 bytes/);
    });

    test('imageToInput resizes or crops', () => {
      const image = { data: [0, 0, 80, 80, 0, 0, 0, 0, 80, 80, 0, 0], width: 6, height: 2 };
      const square = { dtype: 'uint8', shape: [1, 2, 2, 1], scale: 1 };
      assertSameBits(
        ib.imageToInput(image, square, { fit: 'crop' }),
        Uint8Array.of(80, 80, 80, 80),
      );
      assert.ok(ib.imageToInput(image, square).every((value) => value > 0 && value < 80));
    });

    test('topK is stable across chunks, and puts NaNs last', () => {
      const values = randomArray(Uint8Array, 200_000, 0, 250)
        .fill(250, 199_990)
        .fill(250, 70_000, 70_002);
      const sorted = Array.from(values, (value, index) => ({ index, value })).sort(
        (a, b) => b.value - a.value,
      );
      assert.deepEqual(ib.topK(values, 20), sorted.slice(0, 20));
      assert.deepEqual(
        ib.topK([NaN, 1, 2], 5).map(({ index }) => index),
        [2, 1, 0],
      );
    });

    test('digest is the CRC-32 of zlib', () => {
      assert.equal(ib.digest(Buffer.from('123456789')), 0xcbf43926);
      assert.equal(ib.digest(Buffer.from('6789'), ib.digest(Buffer.from('12345'))), 0xcbf43926);
    });
  });
}
