// Batch invariance of dynamically quantized models. The oracle is the standard's definition
// (`batchInvariant: false`) applied to each row alone, without padding.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { load } from 'isobit';

import { python, testEach, write } from '../cli/support/programs.js';
import { assertFails, assertSameBits, seeded } from '../js/support/helpers.js';
import { graph, model, node, port, raw, tensor } from './support/writer.js';

const ib = await load();
const random = seeded(5);
const [VOCABULARY, CHANNELS] = [16, 4];
const int64s = (name, shape, ...values) =>
  tensor(name, 'int64', shape, raw(BigInt64Array.from(values, BigInt)));

// Token 0 pads, and has the largest values, so that padding would widen any range that included it.
const table = Float32Array.from(
  { length: VOCABULARY * CHANNELS },
  (_, i) => (random() - 0.5) * (i < CHANNELS ? 99 : Math.floor(i / CHANNELS)),
);
const INITIALIZERS = [
  tensor('table', 'float32', [VOCABULARY, CHANNELS], raw(table)),
  int64s('zero', [], 0),
  int64s('one', [], 1),
  int64s('axis0', [1], 0),
  int64s('axis1', [1], 1),
  int64s('last', [1], -1),
  int64s('before_first', [1], -(2 ** 40)),
  int64s('flat_shape', [2], -1, CHANNELS),
];
const EMBED = node('Gather', ['table', 'input_ids'], ['x']);
const ROW_INDICES = [
  node('Shape', ['x'], ['shape']),
  node('Gather', ['shape', 'zero'], ['row_count']),
  node('Range', ['zero', 'row_count', 'one'], ['row_indices']),
];
const requantize = (input, output) => [
  node('DynamicQuantizeLinear', [input], [`${output}_q`, `${output}_scale`, `${output}_zero`]),
  node('DequantizeLinear', [`${output}_q`, `${output}_scale`, `${output}_zero`], [output]),
];
const transpose = (input, output) =>
  node('Transpose', [input], [output], { perm: { ints: [1, 0, 2] } });

/** A model of `input_ids` and `attention_mask`, whose `nodes` make `y` from the embeddings `x`. */
const buildTextModel = (nodes, { dimensions = ['n', 'length'], extraInputs = [] } = {}) =>
  model({
    nodes: [EMBED, ...nodes],
    initializers: INITIALIZERS,
    inputs: [
      ...['input_ids', 'attention_mask'].map((name) => port(name, 'int64', dimensions)),
      ...extraInputs,
    ],
    outputs: [port('y', 'float32')],
  });

function padRows(rows, length = Math.max(...rows.map((row) => row.length))) {
  const ids = rows.flatMap((row) => Array.from({ length }, (_, i) => row[i] ?? 0));
  const shape = [rows.length, length];
  return { input_ids: { data: ids, shape }, attention_mask: { data: ids.map(Math.sign), shape } };
}

const ROWS = [[1, 2], [15, 3, 14, 9, 4], [5], [7, 2, 6]];
const runStandard = (file, inputs) => ib.loadModel(file, { batchInvariant: false }).run(inputs).y;

/** Each row of `y` must start with the values that the row has alone. */
function assertRowsMatchAlone(file, extraInputs = {}) {
  const loaded = ib.loadModel(file);
  assert.equal(loaded.batchInvariant, true);
  const inputs = { ...padRows(ROWS), ...extraInputs };
  const { data, shape } = loaded.run(inputs).y;
  const standard = runStandard(file, inputs);
  assert.deepEqual(shape, standard.shape);
  assert.notDeepEqual(data, standard.data);
  for (const [index, row] of ROWS.entries()) {
    const expected = runStandard(file, { ...padRows([row]), ...extraInputs }).data;
    const offset = (index * data.length) / ROWS.length;
    assertSameBits(data.subarray(offset, offset + expected.length), expected);
  }
}

const branch = (name, nodes) => ({ graph: graph({ nodes, outputs: [port(name, 'float32')] }) });
const buildIf = (thenNodes) =>
  node('If', ['flag'], ['y'], {
    then_branch: branch('t', thenNodes),
    else_branch: branch('e', requantize('x', 'e')),
  });
const FLAG = { extraInputs: [port('flag', 'bool', [1])] };

for (const [name, nodes] of Object.entries({
  'one quantization': requantize('x', 'y'),
  'two quantizations in a row': [...requantize('x', 'a'), ...requantize('a', 'y')],
  'a time-major tensor': [transpose('x', 't'), ...requantize('t', 'u'), transpose('u', 'y')],
  'flattened tokens': [node('Reshape', ['x', 'flat_shape'], ['f']), ...requantize('f', 'y')],
  "a lookup of each row's first token by its row index": [
    ...requantize('x', 'a'),
    ...ROW_INDICES,
    node('Gather', ['shape', 'one'], ['token_count']),
    node('Mul', ['row_indices', 'token_count'], ['offsets']),
    node('Reshape', ['a', 'flat_shape'], ['f']),
    node('Gather', ['f', 'offsets'], ['y']),
  ],
})) {
  test(`a row has the bits that it has alone, with ${name}`, () =>
    assertRowsMatchAlone(buildTextModel(nodes)));
}

test('a row has the bits that it has alone in either branch of an If', () => {
  const file = buildTextModel(
    [buildIf([node('Neg', ['x'], ['m']), ...requantize('m', 't')])],
    FLAG,
  );
  for (const flag of [0, 1]) assertRowsMatchAlone(file, { flag: { data: [flag], shape: [1] } });
});

test('unnamed dimensions and a fixed batch size are those of input_ids too', () => {
  for (const dimensions of [
    [null, null],
    [ROWS.length, 'length'],
  ]) {
    const nodes = requantize('x', 'y');
    const expected = ib.loadModel(buildTextModel(nodes)).run(padRows(ROWS)).y;
    const actual = ib.loadModel(buildTextModel(nodes, { dimensions })).run(padRows(ROWS)).y;
    assertSameBits(actual.data, expected.data);
  }
});

test("padded positions are computed with the row's range", () => {
  const loaded = ib.loadModel(buildTextModel(requantize('x', 'y')));
  const { data } = loaded.run(padRows([[1, 2]], 3)).y;
  const tokens = table.subarray(CHANNELS, 3 * CHANNELS);
  const [min, max] = [Math.min(0, ...tokens), Math.max(0, ...tokens)];
  const scale = Math.fround(Math.fround(max - min) / 255);
  const zeroPoint = Math.round(-min / scale);
  const expected = table
    .slice(0, CHANNELS)
    .map(
      (x) => (Math.min(Math.max(Math.round(x / scale) + zeroPoint, 0), 255) - zeroPoint) * scale,
    );
  assertSameBits(data.subarray(2 * CHANNELS), expected);
});

test('a row whose mask is all zeros, an empty batch and an empty sequence run', () => {
  const file = buildTextModel(requantize('x', 'y'));
  const loaded = ib.loadModel(file);
  const { data } = loaded.run(padRows([[], [3, 4]])).y;
  assertSameBits(data.subarray(0, 2 * CHANNELS), runStandard(file, padRows([[]], 2)).data);
  assert.deepEqual(loaded.run(padRows([], 2)).y.shape, [0, 2, CHANNELS]);
  assert.deepEqual(loaded.run(padRows([[], []])).y.shape, [2, 0, CHANNELS]);
});

for (const [name, nodes] of Object.entries({
  'a batch × batch output': [
    node('ReduceMean', ['a', 'axis1'], ['p'], { keepdims: { int: 0 } }),
    node('Gemm', ['p', 'p'], ['y'], { transB: { int: 1 } }),
  ],
  'a mean over the batch': [
    node('ReduceMean', ['a', 'axis0'], ['mean']),
    node('Sub', ['a', 'mean'], ['y']),
  ],
  'a softmax over the batch': [node('Softmax', ['a'], ['y'], { axis: { int: 0 } })],
  'a cumulative sum over the batch': [node('CumSum', ['a', 'zero'], ['y'])],
  'reversed rows': [node('Slice', ['a', 'last', 'before_first', 'axis0', 'last'], ['y'])],
  'rows shifted by their index': [
    ...ROW_INDICES,
    node('Sub', ['row_indices', 'one'], ['previous']),
    node('Gather', ['a', 'previous'], ['y']),
  ],
  'row indices into flattened tokens': [
    ...ROW_INDICES,
    node('Reshape', ['a', 'flat_shape'], ['f']),
    node('Gather', ['f', 'row_indices'], ['y']),
  ],
  'two copies of the batch': [node('Concat', ['a', 'a'], ['y'], { axis: { int: 0 } })],
  'a division by the batch size': [
    node('Shape', ['a'], ['row_count'], { end: { int: 1 } }),
    node('Cast', ['row_count'], ['divisor'], { to: { int: 1 } }),
    node('Div', ['a', 'divisor'], ['y']),
  ],
  'a scale as an output': [node('Identity', ['a_scale'], ['y'])],
  'a reshape across rows': [
    node('Shape', ['a'], ['shape']),
    transpose('a', 't'),
    node('Reshape', ['t', 'shape'], ['y']),
  ],
  'a softmax over the batch in a branch': [
    buildIf([node('Softmax', ['a'], ['t'], { axis: { int: 0 } })]),
  ],
})) {
  test(`a model with ${name} keeps the standard's definition`, () => {
    const file = buildTextModel([...requantize('x', 'a'), ...nodes], FLAG);
    const inputs = { ...padRows(ROWS), flag: { data: [1], shape: [1] } };
    for (const options of [{}, { batchInvariant: true }]) {
      const loaded = ib.loadModel(file, options);
      assert.equal(loaded.batchInvariant, false);
      assertSameBits(loaded.run(inputs).y.data, runStandard(file, inputs).data);
    }
  });
}

const buildVectorModel = (firstDimension) =>
  model({
    nodes: requantize('x', 'y'),
    inputs: [port('x', 'float32', [firstDimension, CHANNELS])],
    outputs: [port('y', 'float32')],
  });
const getRow = (index) => table.slice(index * CHANNELS, (index + 1) * CHANNELS);
const runRowsAlone = (file) =>
  Float32Array.from(
    [0, 1].flatMap((i) => [
      ...runStandard(file, { x: { data: getRow(i), shape: [1, CHANNELS] } }).data,
    ]),
  );
const TWO_ROWS = { x: { data: table.slice(0, 2 * CHANNELS), shape: [2, CHANNELS] } };

test('a first dimension counts as the batch by its name, or on request', () => {
  for (const [name, options, isInvariant] of [
    ['batch_size', {}, true],
    ['batch', {}, true],
    ['time', {}, false],
    [null, {}, false],
    ['time', { batchInvariant: true }, true],
    [null, { batchInvariant: true }, true],
  ]) {
    const file = buildVectorModel(name);
    const loaded = ib.loadModel(file, options);
    assert.equal(loaded.batchInvariant, isInvariant);
    const expected = isInvariant ? runRowsAlone(file) : runStandard(file, TWO_ROWS).data;
    assertSameBits(loaded.run(TWO_ROWS).y.data, expected);
  }
  assertFails(
    () => ib.loadModel(buildVectorModel('batch'), { batchInvariant: 'yes' }),
    'ARGUMENT',
    /batchInvariant/,
  );
});

test('the batch may be another axis of a further input and of an output', () => {
  const file = model({
    nodes: [node('Add', ['x', 'state'], ['sum']), ...requantize('sum', 'y')],
    inputs: [
      port('x', 'float32', ['batch', CHANNELS]),
      port('state', 'float32', [2, 'batch', CHANNELS]),
    ],
    outputs: [port('y', 'float32')],
  });
  const concat = (...indices) => Float32Array.from(indices.flatMap((i) => [...getRow(i)]));
  const runRows = (loaded, rows, stateRows) =>
    loaded.run({
      x: { data: concat(...rows), shape: [rows.length, CHANNELS] },
      state: { data: concat(...stateRows), shape: [2, stateRows.length / 2, CHANNELS] },
    }).y.data;
  const standard = ib.loadModel(file, { batchInvariant: false });
  const alone = [runRows(standard, [0], [2, 4]), runRows(standard, [1], [3, 5])];
  const expected = [0, CHANNELS].flatMap((at) =>
    alone.flatMap((y) => [...y.subarray(at, at + CHANNELS)]),
  );
  const loaded = ib.loadModel(file);
  assertSameBits(runRows(loaded, [0, 1], [2, 3, 4, 5]), Float32Array.from(expected));
  assertFails(() => runRows(loaded, [0, 1], [1, 2, 3, 4, 5, 6]), 'SHAPE', /state.* 3.* 2/);
});

test('a trace reports the rows in turn, with the bits of the run', () => {
  const loaded = ib.loadModel(buildVectorModel('batch'));
  const entries = loaded.trace(TWO_ROWS, { values: true }).filter(({ name }) => name === 'y');
  assert.deepEqual(
    entries.map(({ iteration }) => iteration),
    [0, 1],
  );
  const traced = Float32Array.from(entries.flatMap(({ data }) => [...data]));
  assertSameBits(traced, loaded.run(TWO_ROWS).y.data);
});

testEach('the CLI is batch-invariant by default, and says so', (isobit) => {
  const file = buildVectorModel('batch');
  write('batch.onnx', file);
  python(`np.save('rows', np.float32(${JSON.stringify([[...getRow(0)], [...getRow(1)]])}))`);
  const getDigest = (...options) =>
    parseInt(isobit.json(0, 'run', 'batch.onnx', 'rows.npy', ...options).outputs[0].digest, 16);
  assert.equal(getDigest(), ib.digest(runRowsAlone(file)));
  assert.equal(
    getDigest('--batch-invariant', 'false'),
    ib.digest(runStandard(file, TWO_ROWS).data),
  );
  assert.equal(isobit.json(0, 'info', 'batch.onnx').batch_invariant, true);
  write('time.onnx', buildVectorModel('time'));
  assert.equal(isobit.json(0, 'info', 'time.onnx').batch_invariant, false);
});
