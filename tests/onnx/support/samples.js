// Small valid models, and malformed ones with the error that each must produce.
import {
  bytes,
  DATA,
  external,
  float,
  graph,
  GRAPH,
  integer,
  join,
  key,
  model,
  MODEL,
  node,
  port,
  raw,
  tensor,
  varint,
  WIRE,
} from './writer.js';

export const x = port('x', 'float32', [2]);
export const y = port('y', 'float32', [2]);
export const WEIGHTS = Float32Array.of(10, 20);

/** y = x + w, where w is this initializer. */
export const adding = (w) =>
  model({ nodes: [node('Add', ['x', 'w'], ['y'])], initializers: [w], inputs: [x], outputs: [y] });

export const withData = (...data) => adding(tensor('w', 'float32', [2], data));
export const withExternal = (entries) => withData(external(entries));
export const withNodes = (...nodes) => model({ nodes, inputs: [x], outputs: [y] });
export const VALID = withData(raw(WEIGHTS));

/** A cache that grows by `token` in each run, and the sum of its rows. */
export const GROWING = model(
  {
    nodes: [
      node('Concat', ['past', 'token'], ['present'], { axis: { int: 0 } }),
      node('ReduceSum', ['present'], ['sum'], { axes: { ints: [0] }, keepdims: { int: 0 } }),
    ],
    inputs: [port('past', 'float32', ['length', 2]), port('token', 'float32', [null, 2])],
    outputs: [port('present', 'float32', ['length + 1', 2]), port('sum', 'float32', [2])],
  },
  11,
);

/** The mean of each channel of an image. */
export const imageMeans = (height, width) =>
  model({
    nodes: [node('GlobalAveragePool', ['x'], ['y'])],
    inputs: [port('x', 'float32', ['batch', 3, height, width])],
    outputs: [port('y', 'float32', ['batch', 3, 1, 1])],
  });

/** y = -x, inside this many `If` nodes. */
export function nested(depth) {
  const branch = (inner, name) => ({
    graph: graph({ nodes: [inner], outputs: [port(name, 'float32')] }),
  });
  const name = (level) => (level ? `y${level}` : 'y');
  let inner = node('Neg', ['x'], [name(depth)]);
  for (let level = depth - 1; level >= 0; level--) {
    inner = node('If', ['truth'], [name(level)], {
      then_branch: branch(inner, name(level + 1)),
      else_branch: branch(node('Identity', ['x'], [`z${level}`]), `z${level}`),
    });
  }
  return model({ nodes: [inner], inputs: [x, port('truth', 'bool', [])], outputs: [y] });
}

const relu = node('Relu', ['x'], ['y']);
const inGraph = (...fields) =>
  model(join(graph({ nodes: [relu], inputs: [x], outputs: [y] }), fields));
const withShape = (shape, ...data) => adding(tensor('w', 'float32', shape, data));
const repeat = (count, item) => Array.from({ length: count }, (_, i) => item(i));

const withConv = (shape) =>
  model({
    nodes: [node('Conv', ['image', 'w'], ['planes']), node('Add', ['planes', 'x'], ['y'])],
    initializers: [
      tensor(
        'w',
        'float32',
        shape.map(() => 1),
        raw(Float32Array.of(1)),
      ),
    ],
    inputs: [x, port('image', 'float32', shape)],
    outputs: [y],
  });

/** By fault: the file, the error's code, and a part of its message. */
export const FAULTS = {
  'no graph': [integer(MODEL.version, 10), 'FORMAT'],
  'a varint of eleven bytes': [
    join(VALID, key(5, WIRE.varint), Buffer.alloc(10, 0x80), varint(1)),
    'FORMAT',
  ],
  'a field numbered 0': [inGraph(integer(0, 1)), 'FORMAT'],
  'a wire type that does not exist': [inGraph(key(2, 7)), 'FORMAT'],
  'a group': [inGraph(key(30, WIRE.group)), 'FORMAT'],
  'a graph that is a number': [join(integer(MODEL.version, 10), integer(MODEL.graph, 5)), 'FORMAT'],
  'a node that is a float': [inGraph(float(GRAPH.nodes, 1)), 'FORMAT'],
  'an operator that is a number': [withNodes(join(relu, integer(4, 1))), 'FORMAT'],
  'raw data that is a number': [withData(integer(DATA.raw, 8)), 'FORMAT'],
  'floats that are varints': [withData(integer(DATA.floats, 1), integer(DATA.floats, 2)), 'FORMAT'],
  'a length past its message': [inGraph(key(GRAPH.nodes, WIRE.bytes), varint(3)), 'FORMAT'],
  'a length of 2^32': [inGraph(key(GRAPH.nodes, WIRE.bytes), varint(2n ** 32n)), 'FORMAT'],
  'a length of 2^64 - 1': [inGraph(key(GRAPH.nodes, WIRE.bytes), varint(-1)), 'FORMAT'],

  'too little raw data': [withData(raw(Float32Array.of(1))), 'FORMAT'],
  'too much raw data': [withData(raw(new Float32Array(3))), 'FORMAT'],
  'too few floats': [withData(float(DATA.floats, 1)), 'FORMAT'],
  'too many floats': [withData(bytes(DATA.floats, new Float32Array(3))), 'FORMAT'],
  'a part of a float': [withData(bytes(DATA.floats, new Uint8Array(9))), 'FORMAT'],
  'no data': [withData(), 'FORMAT'],
  "data in another type's field": [withData(bytes(DATA.int64s, varint(1), varint(2))), 'FORMAT'],
  'a negative dimension': [withShape([-2], raw(WEIGHTS)), 'FORMAT'],
  'a dimension that is 2 in 32 bits': [withShape([2 ** 32 + 2], raw(WEIGHTS)), 'LIMIT'],
  'dimensions whose product is 0 in 64 bits': [
    withShape(
      repeat(4, () => 65536),
      raw(''),
    ),
    'FORMAT',
  ],
  'a gigabyte of floats in 8 bytes': [withShape([2 ** 28], bytes(DATA.floats, WEIGHTS)), 'FORMAT'],
  'nine dimensions': [withShape([...repeat(8, () => 1), 2], raw(WEIGHTS)), 'LIMIT'],
  'a type that does not exist': [adding(tensor('w', 1000, [2], raw(WEIGHTS))), 'UNSUPPORTED'],

  'an input of 2^40 values': [
    model({ nodes: [relu], inputs: [port('x', 'float32', [2 ** 20, 2 ** 20])], outputs: [y] }),
    'LIMIT',
  ],
  'a constant that would fill all memory': [
    withNodes(
      node('Constant', [], ['shape'], { value_ints: { ints: [20000, 20000] } }),
      node('ConstantOfShape', ['shape'], ['y']),
    ),
    'LIMIT',
  ],
  '100,001 nodes': [
    withNodes(relu, ...repeat(100_000, (i) => node('Neg', ['x'], [`${i}`]))),
    'LIMIT',
  ],
  '5,000 inputs': [
    inGraph(repeat(5000, (i) => bytes(GRAPH.inputs, port(`${i}`, 'bool', [])))),
    'LIMIT',
  ],
  'branches 1,000 deep': [nested(1000), 'LIMIT'],

  'a value that nothing produces': [
    withNodes(node('Add', ['x', 'ghost'], ['y'])),
    'FORMAT',
    /ghost/,
  ],
  'an output that nothing produces': [withNodes(node('Relu', ['x'], ['z'])), 'FORMAT', /\by\b/],
  'a value that is produced twice': [withNodes(relu, node('Neg', ['x'], ['y'])), 'FORMAT', /\by\b/],
  'a cycle': [withNodes(node('Add', ['x', 'y'], ['z']), node('Neg', ['z'], ['y'])), 'FORMAT'],
  'a node of no operator': [withNodes(node('', ['x'], ['y'])), 'FORMAT', /names no operator/],
  'a missing input': [withNodes(node('Add', ['x'], ['y'])), 'FORMAT', /Add/],
  'a missing branch': [withNodes(node('If', ['x'], ['y'])), 'FORMAT', /If/],
  'an attribute of the wrong kind': [
    withNodes(node('Softmax', ['x'], ['y'], { axis: { string: 'last' } })),
    'FORMAT',
    /Softmax.*axis/,
  ],
  'an axis that is 0 in 32 bits': [
    withNodes(node('Softmax', ['x'], ['y'], { axis: { int: 2 ** 32 } })),
    'FORMAT',
    /Softmax/,
  ],
  ...Object.fromEntries(
    ['ii->i', 'i->', 'i,j->i', 'i,i->j', 'i...,i->...', 'i,i,i', '...i,i->', 'abcdefghi'].map(
      (equation) => [
        `the equation ${equation}`,
        [
          withNodes(
            node(
              'Einsum',
              equation.split(',').map(() => 'x'),
              ['y'],
              { equation: { string: equation } },
            ),
          ),
          'UNSUPPORTED',
          /Einsum.*must transpose one input or multiply two/,
        ],
      ],
    ),
  ),
  'scales along the k axis of a matmul that are not known at load': [
    model({
      nodes: [
        node('DequantizeLinear', ['q', 'one'], ['a']),
        node('Abs', ['x'], ['scales']),
        node('DequantizeLinear', ['q', 'scales'], ['b'], { axis: { int: 0 } }),
        node('MatMul', ['a', 'b'], ['y']),
      ],
      initializers: [tensor('one', 'float32', [], raw(Float32Array.of(1)))],
      inputs: [x, port('q', 'int8', [2, 2])],
      outputs: [y],
    }),
    'FORMAT',
    /MatMul/,
  ],
  'too many channels for a convolution': [withConv([1, 2, 3]), 'FORMAT', /Conv.*\[1,2,3\]/],
  'too many channels for an image': [withConv([1, 2, 3, 4]), 'FORMAT', /Conv.*\[1,2,3,4\]/],
  'a convolution that does not fit what it is added to': [
    withConv([1, 1, 3, 4]),
    'FORMAT',
    /Add.*\[1,1,3,4\]/,
  ],
  'shapes that do not broadcast': [
    withShape([3], raw(new Float32Array(3))),
    'FORMAT',
    /Add.*\[2\].*\[3\]/,
  ],
};
