// What the JavaScript package offers for ONNX models.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { load } from 'isobit';

import { assertFails, assertSameBits } from '../js/support/helpers.js';
import { GROWING, imageMeans, VALID, WEIGHTS, withExternal, x } from './support/samples.js';
import { model, node, port } from './support/writer.js';

const ib = await load();
const empty = { data: [], shape: [0, 2] };
const token = (step) => ({ data: [step, 1], shape: [1, 2] });

test('a model says its format, and names its dynamic dimensions', () => {
  const shape = ['batch', null, -1, '?', 3];
  const inputs = [port('x', 'float32', shape)];
  const outputs = [port('y', 'float32', shape)];
  const file = model({ nodes: [node('Relu', ['x'], ['y'])], inputs, outputs });
  const loaded = ib.loadModel(file, { batch: 2 });
  assert.equal(loaded.format, 'onnx');
  assert.deepEqual(loaded.inputs[0].dimensions, ['batch', null, null, null, 3]);
  assert.deepEqual(loaded.inputs[0].shape, [2, 1, 1, 1, 3]);
  assert.deepEqual(loaded.outputs[0].dimensions, ['batch', null, null, null, 3]);
});

test('an output whose shape only a run can tell is described as the file declares it', () => {
  const file = model({
    nodes: [node('Squeeze', ['x', 'axes'], ['squeezed']), node('Relu', ['squeezed'], ['y'])],
    inputs: [port('x', 'float32', [1, 2, 3]), port('axes', 'int64', [1])],
    outputs: [port('y', 'float32', ['rows', 3])],
  });
  const loaded = ib.loadModel(file);
  assert.deepEqual(loaded.outputs[0].dimensions, ['rows', 3]);
  assert.deepEqual(loaded.run([new Float32Array(6), { data: [0], shape: [1] }])[0].shape, [2, 3]);
});

test('resident outputs are the next inputs, from an empty cache on', () => {
  const loaded = ib.loadModel(GROWING);
  let past = { ...empty, data: ib.tensor(0) };
  for (let step = 1; step <= 100; step++) {
    const { present, sum } = loaded.run({ past, token: token(step) }, { resident: true });
    assert.deepEqual(present.shape, [step, 2]);
    assertSameBits(sum.data.read(), Float32Array.of((step * (step + 1)) / 2, step));
    for (const { data } of [past, sum]) data.dispose();
    past = present;
  }
  loaded.dispose();
  assertSameBits(past.data.read().subarray(-4), Float32Array.of(99, 1, 100, 1));
});

test('bare inputs give bare resident outputs, which a later run leaves alone', () => {
  const loaded = ib.loadModel(VALID);
  const [first] = loaded.run([[1, 2]], { resident: true });
  assertSameBits(loaded.run([first])[0], Float32Array.of(21, 42));
  assertSameBits(first.read(), Float32Array.of(11, 22));
  assertFails(() => loaded.run([first], { resident: true, out: [first] }), 'ARGUMENT', /not both/);
});

test('shapes that do not fit name the node and the shapes, and the model goes on working', () => {
  const inputs = ['a', 'b'].map((name) => port(name, 'float32', [null]));
  const nodes = [node('Add', ['a', 'b'], ['y'])];
  const loaded = ib.loadModel(model({ nodes, inputs, outputs: [port('y', 'float32')] }));
  const add = (...rows) => loaded.run(rows.map((data) => ({ data, shape: [data.length] })))[0].data;
  assertFails(() => add([1, 2], [1, 2, 3]), 'SHAPE', /operator 0 \(Add\).*\[2\].*\[3\]/);
  assertSameBits(add([1, 2], [5]), Float32Array.of(6, 7));
});

test('externalData must be an object of bytes', () => {
  const loading = (externalData) => () => ib.loadModel(VALID, { externalData });
  for (const argument of [null, [], new Map(), new Uint8Array(1)]) {
    assertFails(loading(argument), 'TYPE', /externalData must be an object/);
  }
  assertFails(loading({ 'w.bin': 'w.bin' }), 'TYPE', /externalData\[.w\.bin.\]/);
});

test('an image fills an input whose channels come first', () => {
  const image = { data: Uint8Array.of(10, 20, 30, 30, 40, 50), width: 2, height: 1 };
  const open = ib.loadModel(imageMeans('height', 'width'));
  const input = ib.imageToInput(image, open.inputs[0], { normalization: 'raw', ownSize: true });
  assert.deepEqual(input.shape, [1, 3, 1, 2]);
  assertSameBits(open.run([input])[0].data, Float32Array.of(20, 30, 40));

  const fixed = ib.loadModel(imageMeans(1, 2));
  assertSameBits(ib.imageToInput(image, fixed.inputs[0], { normalization: 'raw' }), input.data);
});

test("a record holds an ONNX model, and outputs whose sizes follow from the inputs' values", () => {
  const nodes = [node('NonZero', ['x'], ['y'])];
  const file = model({ nodes, inputs: [x], outputs: [port('y', 'int64', [1, null])] });
  const { text, entries } = ib.record(file, { inputs: [[3, 4]] });
  const digest = ib.digest(BigInt64Array.of(0n, 1n));
  assert.deepEqual(
    entries.map(({ name }) => name),
    ['onnx', 'float32', 'NonZero', 'int64'],
  );
  assert.deepEqual([entries[2].crc32, entries[3].crc32, entries[3].count], [digest, digest, 2]);
  assert.ok(ib.verify(text, file, { inputs: [[3, 4]] }).same);
  assert.equal(ib.verify(text, file, { inputs: [[0, 4]] }).firstDifference.name, 'NonZero');
});

test('a record holds external data, and a cache that grows', () => {
  const file = withExternal({ location: 'w.bin' });
  assert.throws(() => ib.record(file), /w\.bin.*externalData/);
  const { text } = ib.record(file, { externalData: { 'w.bin': WEIGHTS } });
  assert.ok(ib.verify(text, file, { externalData: { 'w.bin': WEIGHTS } }).same);
  const changed = ib.verify(text, file, { externalData: { 'w.bin': Float32Array.of(10, 21) } });
  assert.ok(changed.modelDiffers);
  assert.match(changed.message, /its file w\.bin/);

  const steps = { inputs: { past: empty }, stream: [1, 2, 3].map(() => ({ token: [1, 2] })) };
  const grown = ib.record(GROWING, { ...steps, ties: { present: 'past' } });
  assert.equal(grown.entries.at(-1).crc32, ib.digest(Float32Array.of(3, 6)));
  assert.match(grown.text, /^input 0 float32 \[2,2\] \w+ carried 0$/m);
  assert.ok(ib.verify(grown.text, GROWING, steps).same);
});
