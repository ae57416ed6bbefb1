import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { load } from 'isobit';

import { parseNpy } from './support/golden.js';
import { read } from './support/golden-list.js';
import { assertFails, assertSameBits, fashion } from './support/helpers.js';
import { dequantize } from './support/reference.js';

const ib = await load();
const model = ib.loadModel(fashion.bytes);
const layer = (name, file = 'model.tflite') => read(`tests/golden/layers/${name}/${file}`);

describe('models', () => {
  test('describe their inputs and outputs', () => {
    const image = {
      name: 'picture',
      dtype: 'uint8',
      shape: [1, 28, 28, 1],
      dimensions: [1, 28, 28, 1],
      scale: Math.fround(1 / 255),
      zeroPoint: 0,
      normalization: 'raw',
      normalizationBasis: 'quantization',
    };
    assert.deepEqual(model.inputs, [image]);
    assert.deepEqual(model.outputs, [
      {
        name: 'probabilities',
        dtype: 'float32',
        shape: [1, 10],
        dimensions: [1, 10],
        isProbability: true,
        scale: 0,
        zeroPoint: 0,
      },
    ]);
    assert.deepEqual(
      [model.format, model.reference, model.stateful],
      ['tflite', 'litert2.3', false],
    );
    assert.ok(model.workingMemory > 0 && model.totalMemory > model.workingMemory);
  });

  test('load from a buffer, or any view at any offset', () => {
    const { length } = fashion.bytes;
    const padded = Buffer.from(new SharedArrayBuffer(length + 9));
    fashion.bytes.copy(padded, 3);
    const copy = Uint8Array.from(fashion.bytes).buffer;
    for (const file of [
      copy,
      new Uint16Array(copy),
      padded.subarray(3, 3 + length),
      new DataView(padded.buffer, 3, length),
    ]) {
      assertSameBits(ib.loadModel(file).run([fashion.input])[0], fashion.output);
    }
  });

  test('take inputs by position or by name, as arrays or tensors', () => {
    for (const image of [
      fashion.input,
      [...fashion.input],
      Uint8ClampedArray.from(fashion.input),
      ib.tensor(fashion.input),
    ]) {
      assert.deepEqual(model.run([image]), [fashion.output]);
      assert.deepEqual(model.run({ picture: image }), { probabilities: fashion.output });
    }
  });

  test("find reordered inputs and outputs by their signature's names", async () => {
    const signed = ib.loadModel(await read('tests/golden/cases/reordered_outputs.tflite'));
    const expected = { sum: Int32Array.of(9), difference: Int32Array.of(5) };
    assert.deepEqual(signed.run({ a: [7], b: [2] }), expected);
    assert.deepEqual(signed.run({ 'arg:0': [7], 'arg:1': [2] }), expected);
  });

  test('advance their state in run and trace, but not in a failed run, until reset', async () => {
    const counter = ib.loadModel(await read('tests/golden/cases/counter.tflite'));
    const inputs = { index: [0], divisor: [100] };
    const count = () => Object.values(counter.run(inputs))[0][0];
    assert.ok(counter.stateful);
    assert.equal(count(), 101);
    counter.trace(inputs);
    assertFails(() => counter.run({ ...inputs, index: [3] }), 'DATA', /GATHER_ND/);
    for (const index of [[0], { data: [0], shape: [1] }]) {
      assertFails(() => counter.run({ ...inputs, index }, { out: [new Int32Array(2)] }), 'SHAPE');
    }
    assert.equal(count(), 103);
    counter.reset();
    assert.equal(count(), 101);
  });

  test('write to out', () => {
    const out = [new Float32Array(10)];
    assert.equal(model.run([fashion.input], { out }), out);
    assertSameBits(out[0], fashion.output);
    const { probabilities } = model.run([fashion.input], { out: { probabilities: ib.tensor(10) } });
    assertSameBits(probabilities.read(), fashion.output);
  });

  test('dequantize their outputs on request', async () => {
    const tanh = ib.loadModel(await layer('tanh'));
    const [input, quantized] = await Promise.all(
      ['in', 'out'].map(async (kind) => parseNpy(await layer('tanh', `rand0.${kind}0.npy`))),
    );
    const expected = Float32Array.from(quantized, (value) => dequantize(value, tanh.outputs[0]));
    assertSameBits(tanh.run([input], { dequantize: true })[0], expected);
    assertSameBits(ib.dequantize(quantized, tanh.outputs[0]), expected);
    assertSameBits(ib.quantize(expected, tanh.outputs[0]), quantized);
  });

  test('take the batch that is asked for', async () => {
    const name = 'open_batch_flatten';
    const batched = ib.loadModel(await layer(name), { batch: 3, reference: 'tf2.19' });
    const thrice = async (file) => ib.concat(Array(3).fill(parseNpy(await layer(name, file))));
    assert.equal(batched.inputs[0].shape[0], 3);
    assertSameBits(batched.run([await thrice('rand0.in0.npy')])[0], await thrice('rand0.out0.npy'));
  });

  test('time their steps', () => {
    const steps = model.profile([fashion.input]);
    const operators = new Map(
      model.trace([fashion.input]).map(({ index, operator }) => [index, operator]),
    );
    assert.ok(
      steps.some(({ operator, milliseconds }) => operator === 'CONV_2D' && milliseconds > 0),
    );
    for (const { index, operator } of steps) assert.equal(operator, operators.get(index));
  });

  test('refuse wrong inputs clearly, and go on working', () => {
    assertFails(
      () => model.run([new Int8Array(784)]),
      'TYPE',
      /input 0 \('picture'\) is an Int8Array.*must be uint8/,
    );
    assertFails(() => model.run([new Uint8Array(783)]), 'SHAPE', /783 values, but must have 784/);
    assertFails(() => model.run([]), 'SHAPE', /1 input/);
    assertFails(() => model.run(fashion.input), 'TYPE', /\[values\]/);
    assertFails(() => model.run({ image: fashion.input }), 'ARGUMENT', /'image'.*picture/);
    assertFails(() => model.run({}), 'ARGUMENT', /'picture'\) is missing/);
    assertSameBits(model.run([fashion.input])[0], fashion.output);
  });

  test('a failed load says why', async () => {
    assertFails(() => ib.loadModel(fashion.bytes.subarray(0, 1000)), 'FORMAT', /truncated/);
    assertFails(() => ib.loadModel(new ArrayBuffer(0)), 'FORMAT');
    assertFails(
      () => ib.loadModel(Buffer.from('<!DOCTYPE html><title>404</title>')),
      'FORMAT',
      /HTML/,
    );
    assertFails(() => ib.loadModel(fashion.bytes, { memoryLimit: 1000 }), 'LIMIT');
    const int16 = await layer('unsupported', 'int16_conv.tflite');
    assertFails(() => ib.loadModel(int16), 'UNSUPPORTED', /operator \d+ \(CONV_2D\)/);
  });
});

describe('parity', () => {
  const inputs = [fashion.input];
  const record = ib.record(fashion.bytes, {
    inputs,
    modelPath: 'modèle 模型.tflite',
    inputPaths: ['bag.npy'],
  });

  test('the self-test covers every family, and the kernels alone all but layers', async () => {
    const families = ({ checks }) => [...new Set(checks.map(({ family }) => family))].sort();
    const kernels = await (await import('isobit/kernels')).load();
    assert.ok(ib.selftest().ok && kernels.selftest().ok);
    assert.deepEqual(families(ib.selftest()), ['array', 'basic', 'exact', 'fast', 'layer']);
    assert.deepEqual(families(kernels.selftest()), ['array', 'basic', 'exact', 'fast']);
  });

  test("a record holds the reference kernels' digests, and reads back", async () => {
    const steps = JSON.parse(await read('models/fashion/trace.json'))['bag-1'];
    const ofKind = (kind) => record.entries.filter((entry) => entry.kind === kind);
    assert.deepEqual(
      ofKind('operator').map(({ name, tensor, crc32 }) => [name, tensor, crc32]),
      steps,
    );
    assert.equal(ofKind('output')[0].crc32, ib.digest(fashion.output));
    assert.equal(ofKind('model')[0].path, 'modèle 模型.tflite');
    assert.deepEqual(
      [record.backend, record.version, record.seed],
      ['wasm_simd', ib.version, undefined],
    );
    assert.deepEqual(ib.parseRecord(record.text), record);
    assert.deepEqual(
      ib.parseRecord(Buffer.from(`\ufeff${record.text.replaceAll('\n', '\r\n')}`)).entries,
      record.entries,
    );
    assertFails(() => ib.parseRecord('not a record'), 'FORMAT');
  });

  test('a seeded record verifies on the other backend', async () => {
    const { text } = ib.record(fashion.bytes, { seed: 2 ** 32 - 1, reference: 'tf2.19' });
    const verdict = (await load({ backend: 'scalar' })).verify(text, fashion.bytes);
    assert.deepEqual([verdict.same, verdict.firstDifference], [true, undefined]);
    assert.deepEqual(
      [verdict.replay.backend, verdict.replay.reference, verdict.replay.seed],
      ['scalar', 'tf2.19', 2 ** 32 - 1],
    );
  });

  test('record and verify take inputs as run does', async () => {
    const { text } = ib.record(fashion.bytes, { inputs });
    const shaped = { data: fashion.input, shape: [1, 28, 28, 1] };
    for (const image of [[...fashion.input], ib.tensor(fashion.input), shaped]) {
      for (const inputs of [[image], { picture: image }]) {
        assert.equal(ib.record(fashion.bytes, { inputs }).text, text);
        assert.ok(ib.verify(text, fashion.bytes, { inputs }).same);
      }
    }
    const counter = await read('tests/golden/cases/counter.tflite');
    const inputPaths = ['index.npy', 'divisor.npy'];
    assert.equal(
      ib.record(counter, { inputs: { divisor: [7], index: [1] }, inputPaths }).text,
      ib.record(counter, { inputs: [Int32Array.of(1), Int32Array.of(7)], inputPaths }).text,
    );
    assertFails(() => ib.record(counter, { inputs: { index: [1] } }), 'ARGUMENT', /divisor/);
    assertFails(() => ib.record(counter, { inputs: [[0.5], [1]] }), 'TYPE', /0\.5/);
    const reshaped = [{ ...shaped, shape: [784] }];
    assertFails(
      () => ib.record(fashion.bytes, { inputs: reshaped }),
      'SHAPE',
      /must have the shape/,
    );
  });

  test('verify tells a changed model from a changed input', () => {
    assert.ok(ib.verify(record.text, fashion.bytes, { inputs }).same);
    const brighter = ib.verify(record.text, fashion.bytes, {
      inputs: [fashion.input.map((p) => p | 64)],
    });
    assert.deepEqual(
      [brighter.same, brighter.modelDiffers, brighter.inputDiffers],
      [false, false, true],
    );

    // The middle of this file is weights.
    const changed = Uint8Array.from(fashion.bytes);
    changed[20_000] ^= 0x40;
    const verdict = ib.verify(record.text, changed, { inputs });
    assert.deepEqual(
      [verdict.same, verdict.modelDiffers, verdict.inputDiffers],
      [false, true, false],
    );
    assert.equal(verdict.firstDifference.kind, 'operator');
    assert.match(verdict.message, RegExp(verdict.firstDifference.name));
  });
});
