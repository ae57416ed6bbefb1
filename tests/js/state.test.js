// A run that fails leaves a stateful model's state unchanged.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { load } from 'isobit';
import { InferenceSession, Tensor } from 'isobit/ort';

import { read } from './support/golden-list.js';
import { assertFails } from './support/helpers.js';

const ib = await load();
// Output 0 is 110 plus the number of runs. Output 1 is the dynamic input.
const file = await read('tests/golden/cases/dynamic_counter.tflite');
const inputs = [[0], [1], { data: new Float32Array(3), shape: [3] }];
const runCounter = (model) => model.run(inputs)[0].data[0];

test('an output buffer of the wrong length', () => {
  const model = ib.loadModel(file);
  assert.equal(runCounter(model), 111);
  const out = [new Int32Array(1), new Float32Array(2)];
  assertFails(() => model.run(inputs, { out }), 'SHAPE', /output 1/);
  assert.equal(out[0][0], 0);
  assert.equal(runCounter(model), 112);
});

test('an invalid input, before and during the run', () => {
  const model = ib.loadModel(file);
  assert.equal(runCounter(model), 111);
  assertFails(() => model.run([[0], [1], { data: [0], shape: [1, 1] }]), 'SHAPE');
  assertFails(() => model.run([[0], [0], inputs[2]]), 'DATA');
  assert.equal(runCounter(model), 112);
});

test('an exception in the callback of a profile', (t) => {
  const model = ib.loadModel(file);
  const clock = t.mock.method(performance, 'now', () => assert.fail('no clock'));
  assert.throws(() => model.profile(inputs), /no clock/);
  clock.mock.restore();
  assert.equal(runCounter(model), 111);
});

test('a fetches tensor of the wrong shape in isobit/ort', async () => {
  const session = await InferenceSession.create(file);
  const feeds = Object.fromEntries(
    ib.loadModel(file).inputs.map(({ name, dtype, shape }, i) => {
      const { data = inputs[i], shape: dims = shape } = inputs[i];
      return [name, new Tensor(dtype, Array.from(data), dims)];
    }),
  );
  const [counter, copy] = session.outputNames;
  const fetches = { [copy]: new Tensor('float32', [0, 0]) };
  await assert.rejects(session.run(feeds, fetches), /fetches tensor is float32 \[2\]/);
  assert.equal((await session.run(feeds))[counter].data[0], 111);
});
