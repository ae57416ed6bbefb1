// An invalid operand of a math or shape operator is reported with its value and the constraint.
import { test } from 'node:test';

import { load } from 'isobit';

import { assertFails } from '../js/support/helpers.js';
import { model, node, port, raw, tensor } from './support/writer.js';

const ib = await load();

const int64s = (values, shape = [values.length]) => ({
  type: 'int64',
  shape,
  data: BigInt64Array.from(values, BigInt),
});
const zeros = (...shape) => ({
  type: 'float32',
  shape,
  data: new Float32Array(shape.reduce((a, b) => a * b, 1)),
});
const axis = (int) => ({ axis: { int } });
const blocksize = (int) => ({ blocksize: { int } });

// [operator, input shape, constant operands, attributes, expected message]
const CASES = [
  ['Reshape', [2, 3], [int64s([4, 2])], {}, /shape \[4,2\] has 8 elements, .* input's 6/],
  ['Reshape', [2, 3], [int64s([-1, -1])], {}, /shape\[1\] is -1/],
  ['Reshape', [2, 3], [int64s([2, 3, 0])], {}, /shape\[2\] is 0 .* rank 2/],
  ['Squeeze', [2, 3], [int64s([1])], {}, /axis 1 has size 3/],
  ['Unsqueeze', [2], [int64s([1, -2])], {}, /axis 1 is listed twice/],
  ['Add', [2, 3], [zeros(4, 1)], {}, /dimensions 2 and 4 must be equal or 1/],
  ['Concat', [2, 3], [zeros(2, 4)], axis(0), /input 1 has a dimension of 4 where input 0 has 3/],
  ['Concat', [2, 3], [zeros(3)], axis(0), /has rank 1, expected 2/],
  ['Tile', [2, 3], [int64s([2, 2, 2])], {}, /`repeats` has 3 elements, expected 2/],
  ['Pad', [3], [int64s([1, 1, 1])], {}, /`pads` has 3 elements, expected 2/],
  ['Pad', [3], [int64s([-2, -2])], {}, /pads \[-2,-2\] on an axis of size 3/],
  ['Slice', [3], [[0], [2], [0], [0]].map((list) => int64s(list)), {}, /strides\[0\] is 0/],
  ['Trilu', [3], [], {}, /has rank 1, expected at least 2/],
  ['DepthToSpace', [1, 6, 2, 2], [], blocksize(2), /channel count 6 .* squared block size 4/],
  ['SpaceToDepth', [1, 1, 4, 3], [], blocksize(2), /height 4 and width 3 .* block size 2/],
  ['GatherElements', [2, 1], [int64s([0, 0], [1, 2])], {}, /size 2 on axis 1, .* input's 1/],
  ['ScatterND', [2, 3], [int64s([0], [1, 1]), zeros(1, 2)], {}, /shape \[1,2\], expected \[1,3\]/],
];

for (const [operator, shape, operands, attributes, message] of CASES) {
  test(`${operator} reports ${message}`, () => {
    const names = operands.map((_, index) => `operand${index}`);
    const file = model({
      nodes: [node(operator, ['x', ...names], ['y'], attributes)],
      initializers: operands.map((each, index) =>
        tensor(names[index], each.type, each.shape, raw(each.data)),
      ),
      inputs: [port('x', 'float32', shape)],
      outputs: [port('y', 'float32')],
    });
    assertFails(() => ib.loadModel(file), 'FORMAT', message);
  });
}
