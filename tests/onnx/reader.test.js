// The ONNX reader, on every encoding and on bad files. command.test.js gives the same bad files to
// the native builds.
import { test } from 'node:test';

import { load } from 'isobit';

import { assertFails, assertSameBits } from '../js/support/helpers.js';
import { adding, FAULTS, nested, VALID, WEIGHTS, withExternal, x, y } from './support/samples.js';
import {
  bytes,
  DATA,
  float,
  graph,
  integer,
  join,
  key,
  model,
  node,
  packed,
  port,
  raw,
  tensor,
  TYPES,
  WIRE,
} from './support/writer.js';

const ib = await load();

function runOnce(file, inputs, options) {
  const loaded = ib.loadModel(file, options);
  try {
    return loaded.run(inputs)[0];
  } finally {
    loaded.dispose();
  }
}

for (const [fault, [file, code, message]] of Object.entries(FAULTS)) {
  test(`a file with ${fault} is refused`, () =>
    assertFails(() => ib.loadModel(file), code, message));
}

test('a file that is cut short anywhere is refused', () => {
  for (const file of [VALID, nested(2)]) {
    for (let size = 0; size < file.length; size++) {
      assertFails(() => ib.loadModel(file.subarray(0, size)), 'FORMAT');
    }
  }
});

test('fields of later versions are skipped, whatever their wire type', () => {
  const later = [integer(900, -1), float(901, 1), bytes(902, 'text')];
  later.push(key(903, WIRE.fixed64), new Uint8Array(8));
  const file = join(adding(tensor('w', 'float32', [2], later, raw(WEIGHTS))), later);
  assertSameBits(runOnce(file, [[1, 2]]), Float32Array.of(11, 22));
});

test('branches within branches see outer values', () => {
  assertSameBits(runOnce(nested(4), [[1, 2], [true]]), Float32Array.of(-1, -2));
  assertSameBits(runOnce(nested(4), [[1, 2], [false]]), Float32Array.of(1, 2));
});

test('an If waits for the outer values that its branches use, and not for their own', () => {
  const branch = (name, ...nodes) => ({
    graph: graph({ nodes, outputs: [port(name, 'float32')] }),
  });
  const inner = node('If', ['truth'], ['inner'], {
    then_branch: branch('y', node('Add', ['x', 'doubled'], ['y'])),
    else_branch: branch('x'),
  });
  const file = model({
    nodes: [
      node('Neg', ['chosen'], ['y']),
      node('If', ['truth'], ['chosen'], {
        then_branch: branch('inner', inner),
        else_branch: branch('squared'),
      }),
      node('Add', ['x', 'x'], ['doubled']),
      node('Mul', ['x', 'x'], ['squared']),
    ],
    inputs: [x, port('truth', 'bool', [])],
    outputs: [y],
  });
  assertSameBits(runOnce(file, [[1, 2], [true]]), Float32Array.of(-3, -6));
  assertSameBits(runOnce(file, [[1, 2], [false]]), Float32Array.of(-1, -4));
});

const FLOATS = Float32Array.of(1.5, -0, 2 ** -24, -Infinity);
const HALVES = [0x3e00, 0x8000, 0x0001, 0xfc00];
const oneByOne = (field) => (values) => Array.from(values, (value) => integer(field, value));
const integerEncodings = (field) => ({
  raw,
  packed: (values) => packed(field, values),
  'one by one': oneByOne(field),
  'in pieces': (values) => [packed(field, values.slice(0, 3)), oneByOne(field)(values.slice(3))],
});

/** By type: the values that a run must return, and their encodings. */
const ENCODINGS = {
  float32: [
    FLOATS,
    {
      raw,
      packed: (values) => bytes(DATA.floats, values),
      'one by one': (values) => Array.from(values, (value) => float(DATA.floats, value)),
      'in pieces': (values) => [0, 2].map((at) => bytes(DATA.floats, values.slice(at, at + 2))),
    },
  ],
  float16: [
    FLOATS,
    { raw: () => raw(Uint16Array.from(HALVES)), packed: () => packed(DATA.int32s, HALVES) },
  ],
  int8: [Int8Array.of(-128, -1, 0, 127), integerEncodings(DATA.int32s)],
  uint8: [Uint8Array.of(0, 1, 128, 255), integerEncodings(DATA.int32s)],
  bool: [Uint8Array.of(1, 0, 0, 1), integerEncodings(DATA.int32s)],
  int32: [Int32Array.of(-(2 ** 31), -1, 300, 2 ** 31 - 1), integerEncodings(DATA.int32s)],
  int64: [
    BigInt64Array.of(-(2n ** 63n), -1n, 2n ** 32n, 2n ** 63n - 1n),
    integerEncodings(DATA.int64s),
  ],
};

for (const [type, [values, encodings]] of Object.entries(ENCODINGS)) {
  for (const [encoding, write] of Object.entries(encodings)) {
    test(`${type} values stored ${encoding} are read, from an initializer and from a node`, () => {
      const w = tensor('w', type, [2, 2], write(values));
      const result = type === 'float16' ? 'float32' : type;
      const cast = node('Cast', ['w'], ['y'], { to: { int: TYPES[result] } });
      const constant = node('Constant', [], ['w'], { value: { tensor: w } });
      const outputs = [port('y', result, [2, 2])];
      assertSameBits(runOnce(model({ nodes: [cast], initializers: [w], outputs }), []), values);
      assertSameBits(runOnce(model({ nodes: [constant, cast], outputs }), []), values);
    });
  }
}

test('a Constant node may hold a number or a list', () => {
  for (const [attributes, type, expected] of [
    [{ value_float: { float: 1.5 } }, 'float32', Float32Array.of(1.5)],
    [{ value_floats: { floats: [1.5, -2] } }, 'float32', Float32Array.of(1.5, -2)],
    [{ value_int: { int: -3 } }, 'int64', BigInt64Array.of(-3n)],
    [{ value_ints: { ints: [-3, 2 ** 40] } }, 'int64', BigInt64Array.of(-3n, 2n ** 40n)],
  ]) {
    const nodes = [node('Constant', [], ['y'], attributes)];
    assertSameBits(runOnce(model({ nodes, outputs: [port('y', type)] }), []), expected);
  }
});

test('a sparse initializer is read, with one index for each value or one for each axis', () => {
  const [SPARSE_INITIALIZER, VALUES, INDICES, DIMS] = [15, 1, 2, 3];
  const sparse = (shape, ...indices) =>
    model(
      join(
        graph({ outputs: [port('w', 'float32')] }),
        bytes(
          SPARSE_INITIALIZER,
          bytes(VALUES, tensor('w', 'float32', [2], raw(WEIGHTS))),
          bytes(INDICES, tensor('', 'int64', shape, packed(DATA.int64s, indices))),
          packed(DIMS, [2, 3]),
        ),
      ),
    );
  for (const file of [sparse([2], 1, 5), sparse([2, 2], 0, 1, 1, 2)]) {
    assertSameBits(runOnce(file, []), Float32Array.of(0, 10, 0, 0, 0, 20));
  }
  for (const file of [
    sparse([2], 1, 6),
    sparse([2], -1, 0),
    sparse([2, 2], 0, 3, 1, 2),
    sparse([1], 0),
  ]) {
    assertFails(() => ib.loadModel(file), 'FORMAT', /"w"/);
  }
});

test('an initializer that is listed as an input too is no input', () => {
  const file = model({
    nodes: [node('Add', ['x', 'w'], ['y'])],
    initializers: [tensor('w', 'float32', [2], raw(WEIGHTS))],
    inputs: [port('w', 'float32', [2]), x],
    outputs: [y],
  });
  assertSameBits(runOnce(file, [[1, 2]]), Float32Array.of(11, 22));
});

test('external data is read at any offset, with or without a length', () => {
  const padded = join('abc', WEIGHTS);
  for (const [entries, externalData] of [
    [{ location: 'w.bin' }, { 'w.bin': WEIGHTS }],
    [{ location: './w.bin', offset: 3 }, { 'w.bin': padded }],
    [
      { length: 8, offset: 3, location: 'a/é' },
      { other: WEIGHTS, './a/é': join(padded, 'z') },
    ],
  ]) {
    const sum = runOnce(withExternal(entries), [[1, 2]], { externalData });
    assertSameBits(sum, Float32Array.of(11, 22));
  }
});

test('external data that is absent, or not where the model says, is refused', () => {
  const loading = (entries) => () =>
    ib.loadModel(withExternal(entries), { externalData: { 'w.bin': WEIGHTS } });
  for (const location of ['other.bin', 'constructor']) {
    assertFails(loading({ location }), 'ARGUMENT', RegExp(`${location}.*externalData`));
  }
  assertFails(loading({ offset: 0 }), 'FORMAT');
  for (const range of [
    ...[1, 9, -1, '0x0', '0 ', 2n ** 32n, 2n ** 64n - 4n, 2n ** 64n].map((offset) => ({
      offset,
    })),
    ...[4, 12, -8, 'eight', 2n ** 32n + 8n].map((length) => ({ length })),
  ]) {
    assertFails(loading({ location: 'w.bin', ...range }), 'FORMAT');
  }
});

test('an index that arrives as data is checked, and the model stays usable', () => {
  const update = tensor('update', 'float32', [1], raw(Float32Array.of(9)));
  for (const [operator, shape, atLast] of [
    ['Gather', [1], [2]],
    ['GatherElements', [1], [2]],
    ['GatherND', [1, 1], [2]],
    ['ScatterElements', [1], [1, 9]],
    ['ScatterND', [1, 1], [1, 9]],
  ]) {
    const inputs = operator.startsWith('Scatter') ? ['x', 'at', 'update'] : ['x', 'at'];
    const loaded = ib.loadModel(
      model({
        nodes: [node(operator, inputs, ['y'])],
        initializers: [update],
        inputs: [x, port('at', 'int64', shape)],
        outputs: [port('y', 'float32')],
      }),
    );
    const run = (index) => loaded.run([[1, 2], BigInt64Array.of(index)])[0];
    for (const index of [2n, -3n, 2n ** 32n, 2n ** 63n - 1n, -(2n ** 63n)]) {
      assertFails(() => run(index), 'DATA', RegExp(operator));
      assertSameBits(run(-1n), Float32Array.from(atLast));
    }
    loaded.dispose();
  }
});

test('all that is unsupported is refused at once, by name', () => {
  const to = (type) => ({ to: { int: TYPES[type] } });
  const body = graph({ outputs: [port('x', 'float32')] });
  const results = ['dequantized', 'doubled', 'looped', 'text', 'noise', 'own'];
  const file = model({
    nodes: [
      node('Cast', ['nibbles'], ['dequantized'], to('float32')),
      node('Cast', ['x'], ['half'], to('float64')),
      node('Add', ['half', 'half'], ['sum']),
      node('Cast', ['sum'], ['doubled'], to('float32')),
      node('Loop', ['', ''], ['looped'], { body: { graph: body } }),
      node('Cast', ['words'], ['text'], to('float32')),
      node('RandomNormalLike', ['x'], ['noise']),
      node('com.example:Relu', ['x'], ['own']),
    ],
    initializers: [
      tensor('nibbles', 'int4', [2], raw(Uint8Array.of(0x21))),
      tensor('words', 'string', [1], bytes(DATA.strings, '1.5')),
    ],
    inputs: [x],
    outputs: results.map((name) => port(name, 'float32')),
  });
  for (const cause of [
    /4-bit/,
    /float64/,
    /Loop/,
    /string/,
    /RandomNormalLike/,
    /Relu.*outside the standard/,
  ]) {
    assertFails(() => ib.loadModel(file), 'UNSUPPORTED', cause);
  }
  assertSameBits(runOnce(file, [[1, 2]], { outputs: ['x'] }), Float32Array.of(1, 2));
});

test('what follows a refused node is listed too, and only for its own faults', () => {
  const branch = (operator) => ({
    graph: graph({ nodes: [node(operator, ['x'], ['z'])], outputs: [port('z', 'float32')] }),
  });
  const file = model({
    nodes: [
      node('com.example:First', ['x'], ['a']),
      node('Mod', ['a', 'a'], ['b']),
      node('MaxPool', ['b'], ['c'], { kernel_shape: { ints: [2, 2, 2] } }),
      node('If', ['c'], ['y'], { then_branch: branch('Bernoulli'), else_branch: branch('Neg') }),
    ],
    inputs: [x],
    outputs: [y],
  });
  const listed =
    /^[^\n]*First.*\n[^\n]*MaxPool.*1 or 2 dimensions.*; use `outputs`.*\n[^\n]*Bernoulli.*$/;
  assertFails(() => ib.loadModel(file), 'UNSUPPORTED', listed);
});

test('float16 weights may pass through an Identity on the way to their Cast', () => {
  const file = model({
    nodes: [
      node('Identity', ['w'], ['same']),
      node('Cast', ['same'], ['y'], { to: { int: TYPES.float32 } }),
    ],
    initializers: [tensor('w', 'float16', [4], raw(Uint16Array.from(HALVES)))],
    outputs: [y],
  });
  assertSameBits(runOnce(file, []), FLOATS);
});
