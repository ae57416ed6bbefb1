// Dynamic dimensions, signatures, chosen outputs, bools and the memory limit.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { load } from 'isobit';

import { parseNpy } from './support/golden.js';
import { read } from './support/golden-list.js';
import {
  assertFails,
  assertSameBits,
  fashion,
  fixture,
  fixtureArray,
  randomArray,
  seeded,
} from './support/helpers.js';

const ib = await load();
const BATCHED = 'tests/golden/layers/open_batch_flatten';
const batchedFile = await read(`${BATCHED}/model.tflite`);
const resizerFile = await fixture('open-dimensions/model.tflite');

describe('dynamic dimensions', async () => {
  const resizer = ib.loadModel(resizerFile);
  const data = await fixtureArray('open-dimensions/in0');
  const expected = await fixtureArray('open-dimensions/expected');

  test('are described, beside the shape that bare arrays have', () => {
    assert.deepEqual(resizer.inputs[0].dimensions, [null, null, null, 1]);
    assert.deepEqual(resizer.inputs[0].shape, [1, 1, 1, 1]);
    assert.deepEqual(resizer.run([[7]]), [Uint8Array.of(7, 7, 7, 7)]);
    assertFails(() => resizer.run([data]), 'SHAPE', /pass \{ data, shape \}/);
  });

  test('take the shape that is given, and shaped inputs give shaped outputs', () => {
    for (const values of [data, [...data], ib.tensor(data)]) {
      assert.deepEqual(resizer.run([{ data: values, shape: Int32Array.of(1, 4, 4, 1) }]), [
        { data: expected, shape: [1, 2, 2, 1], dtype: 'uint8' },
      ]);
    }
    const outputs = resizer.run([{ data, shape: [1, 4, 4, 1] }], { dequantize: true });
    assert.deepEqual(outputs, [
      { data: Float32Array.from(expected), shape: [1, 2, 2, 1], dtype: 'float32' },
    ]);
    assert.deepEqual(resizer.run([[9]]), [Uint8Array.of(9, 9, 9, 9)]);
  });

  test('let an output be the next input', () => {
    const outputs = resizer.run([{ data, shape: [1, 4, 4, 1] }]);
    assert.deepEqual(resizer.run(outputs), outputs);
  });

  test("fill an `out` of the output's length, and leave any other alone", () => {
    const inputs = [{ data: [...data, ...data], shape: [2, 4, 4, 1] }];
    const [tensor] = resizer.run(inputs, { out: [ib.tensor(8, { dtype: 'uint8' })] });
    assertSameBits(tensor.read(), Uint8Array.of(...expected, ...expected));
    const out = [new Uint8Array(4)];
    assertFails(() => resizer.run(inputs, { out }), 'SHAPE', /4 values, but must have 8/);
    assertSameBits(out[0], new Uint8Array(4));
  });

  test('refuse a shape that does not suit the data or the model', () => {
    assertFails(() => resizer.run([{ data, shape: [1, 4, 5, 1] }]), 'SHAPE', /20 for its shape/);
    assertFails(() => resizer.run([{ data, shape: [1, 4, 2, 2] }]), 'SHAPE', /input 0/);
    assertFails(() => resizer.run([{ data, shape: [4, 4] }]), 'SHAPE', /input 0/);
    assertFails(() => resizer.run([{ data, shape: [-1, 4, 4, 1] }]), 'SHAPE', /shape\[0\]/);
    assertFails(() => resizer.run([{ data, shape: [1, 4, 4, 1], dtype: 'int8' }]), 'TYPE');
    assertFails(() => resizer.run({ data, shape: [1, 4, 4, 1] }), 'TYPE', /\[values\]/);
  });

  test("give a batch the reference kernels' result for each of its rows", async () => {
    const model = ib.loadModel(batchedFile, { reference: 'tf2.19' });
    const thrice = async (name) =>
      ib.concat(Array(3).fill(parseNpy(await read(`${BATCHED}/${name}`))));
    const inputs = { x: { data: await thrice('rand0.in0.npy'), shape: [3, 13, 8, 5] } };
    const output = { data: await thrice('rand0.out0.npy'), shape: [3, 6], dtype: 'int8' };
    assert.deepEqual(model.run(inputs), { output_0: output });
    assert.deepEqual(model.trace(inputs, { values: true }).at(-1).shape, [3, 6]);
  });

  for (const [name, file, Type, largest] of [
    ['batches', batchedFile, Int8Array, [24, 13, 8, 5]],
    ['heights and widths', resizerFile, Uint8Array, [2, 900, 700, 1]],
  ]) {
    test(`10,000 runs of shuffled ${name} equal fresh loads, in the memory of the largest`, async () => {
      const size = (shape) => shape.reduce((a, b) => a * b);
      const values = randomArray(Type, size(largest), 0, 256);
      const makeInput = (shape) => ({ data: values.subarray(0, size(shape)), shape });
      const random = seeded(1);
      const { dimensions } = ib.loadModel(file).inputs[0];
      const shuffled = () =>
        largest.map((most, i) => dimensions[i] ?? Math.ceil(most * random() ** 3));
      const cases = [largest, ...Array.from({ length: 99 }, shuffled)].map((shape) => {
        const fresh = ib.loadModel(file);
        const outputs = fresh.run([makeInput(shape)]);
        fresh.dispose();
        return { inputs: [makeInput(shape)], outputs };
      });

      const own = await load();
      const model = own.loadModel(file);
      model.run(cases[0].inputs);
      const afterLargest = own.memoryBytes;
      for (let i = 0; i < 10_000; i++) {
        const { inputs, outputs } = cases[Math.floor(random() * cases.length)];
        assert.deepEqual(model.run(inputs), outputs);
      }
      assert.equal(own.memoryBytes, afterLargest);
    });
  }
});

test('signatures are listed, and one can be chosen', async () => {
  const file = await fixture('two-signatures/model.tflite');
  const first = ib.loadModel(file);
  assert.deepEqual(
    [first.signatures.toSorted(), first.signature],
    [['decode', 'encode'], 'decode'],
  );
  const encoder = ib.loadModel(file, { signature: 'encode' });
  assert.equal(encoder.signature, 'encode');
  assert.deepEqual(encoder.run({ frames: [3, 4] }), { codes: Int32Array.of(6, 8) });
  assertFails(() => ib.loadModel(file, { signature: 'other' }), 'ARGUMENT', /encode/);
  assertFails(() => ib.loadModel(file, { signature: 'encode\0' }), 'ARGUMENT', /U\+0000/);
  const { signature, signatures } = ib.loadModel(resizerFile);
  assert.deepEqual([signature, signatures], [undefined, []]);
});

test("a trace's values, and inner tensors as outputs, have the reference kernels' digests", async () => {
  const digests = JSON.parse(await read('models/fashion/trace.json'))['bag-1'].map(
    (step) => step[2],
  );
  const model = ib.loadModel(fashion.bytes);
  const entries = model.trace([fashion.input], { values: true });
  assert.deepEqual(
    entries.map(({ data }) => ib.digest(data)),
    digests,
  );
  const { data, shape, dtype, ...last } = entries.at(-1);
  assert.deepEqual([data, shape, dtype], [fashion.output, [1, 10], 'float32']);
  assert.deepEqual(model.trace([fashion.input]).at(-1), last);
  assert.equal(last.name, 'probabilities');

  const outputs = [entries[5].name, entries[2].name];
  const results = ib.loadModel(fashion.bytes, { outputs }).run({ picture: fashion.input });
  assert.deepEqual(
    Object.entries(results).map(([name, values]) => [name, ib.digest(values)]),
    [
      [outputs[0], digests[5]],
      [outputs[1], digests[2]],
    ],
  );
  for (const wrong of [['no such tensor'], [], 'probabilities', [1]]) {
    assertFails(() => ib.loadModel(fashion.bytes, { outputs: wrong }), 'ARGUMENT');
  }
});

test('a bool input is a Uint8Array, booleans or a tensor of bools', async () => {
  const file = await fixture('bool-input/model.tflite');
  const model = ib.loadModel(file);
  assert.equal(model.inputs[0].dtype, 'bool');
  const tensor = ib.tensor([true, false], { dtype: 'bool' });
  assert.deepEqual([tensor.dtype, tensor.read()], ['bool', Uint8Array.of(1, 0)]);
  for (const mask of [Uint8Array.of(1, 0), Uint8Array.of(7, 0), [true, false], [1, 0], tensor]) {
    assertSameBits(model.run([mask, [2, 3]])[0], Float32Array.of(2, 0));
  }
  const { entries } = ib.record(file, { inputs: [Uint8Array.of(1, 0), [2, 3]] });
  assert.equal(entries[1].name, 'bool');
  for (const mask of [[2, 0], Int8Array.of(1, 0), ib.tensor(Uint8Array.of(1, 0))]) {
    assertFails(() => model.run([mask, [2, 3]]), 'TYPE', /bool/);
  }
});

describe('the memory limit', () => {
  test("is enough at a model's totalMemory, and one error states the total requirement", () => {
    const { totalMemory } = ib.loadModel(fashion.bytes);
    ib.loadModel(fashion.bytes, { memoryLimit: totalMemory }).run([fashion.input]);
    assert.throws(
      () => ib.loadModel(fashion.bytes, { memoryLimit: 1000 }),
      ({ message }) => {
        const memoryLimit = Math.max(...message.match(/\d+/g).map(Number));
        return ib.loadModel(fashion.bytes, { memoryLimit }).format === 'tflite';
      },
    );
  });

  test('counts an output each time that it is listed', async () => {
    const file = await fixture('output-listed-300-times/model.tflite');
    assertFails(() => ib.loadModel(file, { memoryLimit: 16 << 20 }).run([[1]]), 'LIMIT');
  });
});

test('run, trace and record agree about an operator that no output needs', async () => {
  const file = await fixture('dead-gather/model.tflite');
  const inputs = [await fixtureArray('dead-gather/in0'), await fixtureArray('dead-gather/in1')];
  const model = ib.loadModel(file);
  // The model's RELU keeps each value at or above the zero point.
  const digest = ib.digest(inputs[0].map((value) => Math.max(value, 3)));
  assert.equal(ib.digest(model.run(inputs)[0]), digest);
  assert.equal(model.trace(inputs).at(-1).crc32, digest);
  assert.equal(ib.record(file, { inputs }).entries.at(-1).crc32, digest);
});
