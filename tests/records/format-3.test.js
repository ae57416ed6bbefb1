// What format 3 adds, in wasm. tests/python/test_records.py checks it natively, against NumPy.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { load } from 'isobit';

import { root } from '../js/support/golden-list.js';
import { noModel, publicModel } from '../js/support/models.js';
import * as onnx from '../onnx/support/writer.js';

const ib = await load();
const readFixture = (path) => readFileSync(join(root, 'tests', path));
const getInputShapes = ({ entries }) =>
  entries.filter(({ kind }) => kind === 'input').map(({ shape }) => shape);

test('seeded dimensions of one name agree, also with a supplied input', () => {
  const model = readFixture('records/format-2/encoder.onnx');
  const record = ib.record(model);
  assert.deepEqual(getInputShapes(record), [
    [1, 64],
    [1, 64],
  ]);
  assert.match(record.text, /seeded 0 19\n.* seeded 1 1\n/);
  assert.ok(ib.verify(record.text, model).same);
  const partial = ib.record(model, { inputs: { attention_mask: { shape: [2, 5] } }, steps: 1 });
  assert.deepEqual(getInputShapes(partial), [
    [2, 5],
    [2, 5],
  ]);
});

function makeConcat(length) {
  return onnx.model({
    inputs: [onnx.port('x', 'float32', [1, 'length'])],
    nodes: [onnx.node('Concat', ['x', 'bias'], ['y'], { axis: { int: 0 } })],
    initializers: [onnx.tensor('bias', 'float32', [1, length], onnx.raw(new Float32Array(length)))],
    outputs: [onnx.port('y', 'float32', [2, length])],
  });
}

test('a size that the model rejects is skipped', () => {
  assert.deepEqual(getInputShapes(ib.record(makeConcat(512))), [[1, 512]]);
  assert.deepEqual(getInputShapes(ib.record(makeConcat(1))), [[1, 1]]);
  assert.throws(() => ib.record(makeConcat(77)), /rejects each size tried.*their shapes/);
});

test('an unnamed batch dimension stays 1', { skip: noModel('silero_vad.onnx') }, () => {
  const record = ib.record(readFileSync(publicModel('silero_vad.onnx')));
  assert.deepEqual(getInputShapes(record), [[1, 256], [2, 1, 128], []]);
});

const getNodePaths = ({ entries }, step = 0) =>
  entries.filter((e) => e.kind === 'operator' && e.step === step).map(({ nodePath }) => nodePath);

test('a changed input of a branch is blamed on the nested node', () => {
  const model = readFixture('records/format-2/branch.onnx');
  const record = ib.record(model, { inputs: [[false], [1, 2, 3, 4]] });
  assert.deepEqual(getNodePaths(record), ['0/else/0', '0/else/1', '0']);
  assert.equal(record.entries[4].crc32, ib.digest(Float32Array.of(2, 4, 6, 8)));
  const verdict = ib.verify(record.text, model, { inputs: [[false], [1, 2, 3, 5]] });
  assert.equal(verdict.firstDifference.nodePath, '0/else/0');
  assert.match(verdict.message, /operator 0\/else\/0 \(Abs/);
});

test('a long loop has lines for its first 64 iterations', () => {
  const model = readFixture('golden/cases/counting_loop.tflite');
  const record = ib.record(model, { inputs: [[100_000]] });
  assert.equal(Math.max(...record.entries.map(({ iteration }) => iteration)), 63);
  assert.ok(ib.verify(record.text, model, { inputs: [[100_000]] }).same);
});

test('a long stream omits nested nodes instead of exceeding 16 MiB', () => {
  const model = readFixture('golden/cases/counting_loop.tflite');
  const record = ib.record(model, { inputs: [[64]], steps: 4000 });
  assert.deepEqual(getNodePaths(record, 3999), ['0', '0']);
  assert.ok(ib.verify(record.text, model, { inputs: [[64]] }).same);
});
