// Edge cases of ONNX operators, in each build of the CLI and in the wasm package. onnxruntime gives
// the expected values when the test runs; support/semantics.py defines the cases.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import { load } from 'isobit';

import { python, read, testEach } from '../cli/support/programs.js';
import { parseShaped } from './support/tools.js';

const TOLERANCE = 2e-5;
const CASES = JSON.parse(
  python(readFileSync(new URL('support/semantics.py', import.meta.url), 'utf8')),
);
const ib = await load();
const readArray = (file) => parseShaped(read(file));

function assertOutput(actual, { file, scale }) {
  const expected = readArray(file);
  assert.deepEqual(actual.shape, expected.shape);
  if (!(expected.data instanceof Float32Array)) return assert.deepEqual(actual.data, expected.data);
  for (const [i, value] of expected.data.entries()) {
    const bound = TOLERANCE * Math.max(scale, Math.abs(value));
    assert.ok(Math.abs(actual.data[i] - value) <= bound, `[${i}] ${actual.data[i]}, not ${value}`);
  }
}

for (const { name, model, inputs, outputs, error } of CASES) {
  test(`${name} (package)`, () => {
    const run = () => ib.loadModel(read(model)).run(inputs.map(readArray));
    if (error) return assert.throws(run, RegExp(error));
    const results = run();
    for (const [i, expected] of outputs.entries()) assertOutput(results[i], expected);
  });

  testEach(name, (isobit) => {
    if (error) return isobit.refuses(RegExp(error), 'run', model, ...inputs);
    isobit.succeeds('run', model, ...inputs, '-o', 'y');
    for (const [i, expected] of outputs.entries())
      assertOutput(readArray(`y.out${i}.npy`), expected);
  });
}

const STFT = CASES.find(({ name }) => name.includes('frames of 8192'));
const MEMORY_LIMIT = 16 * 2 ** 20;

test('STFT with frames of 8192 needs less than 16 MiB', () => {
  const model = ib.loadModel(read(STFT.model), { memoryLimit: MEMORY_LIMIT });
  assertOutput(model.run(STFT.inputs.map(readArray))[0], STFT.outputs[0]);
});
