// Layers with -128 in their weights and inputs, where ARM's baseline tiers overflow an int16 pair
// sum.
import { difference } from '../../js/support/golden.js';
import { model, node, port, raw, tensor } from '../../onnx/support/writer.js';

// 5 rows cover a GEMM tile and a GEMV. The weights span more than one chunk of the check for -128.
const [ROWS, DEPTH, COLUMNS] = [5, 96, 48];
const LOWEST = -128;

const input = Int8Array.from({ length: ROWS * DEPTH }, (_, i) => (i % DEPTH < 72 ? LOWEST : i));

/** Weights as [column][depth], with -128 at the selected indices and nowhere else. */
const weightsWith = (isLowest) =>
  Int8Array.from({ length: COLUMNS * DEPTH }, (_, i) =>
    isLowest(i) ? LOWEST : ((i * 37) % 255) - 127,
  );

const transposed = (values, rows, columns) =>
  values.map((_, i) => values[(i % rows) * columns + Math.floor(i / rows)]);

function exactSums(weights) {
  return Int32Array.from({ length: ROWS * COLUMNS }, (_, i) => {
    const [row, column] = [Math.floor(i / COLUMNS), i % COLUMNS];
    let sum = 0;
    for (let k = 0; k < DEPTH; k++) sum += input[row * DEPTH + k] * weights[column * DEPTH + k];
    return sum;
  });
}

/** The weights are stored with their columns interleaved. */
function matMul(weights, { isUnsigned = false, areInput = false } = {}) {
  const type = isUnsigned ? 'uint8' : 'int8';
  const toStoredType = (values) =>
    isUnsigned ? Uint8Array.from(values, (value) => value + 128) : values;
  const stored = toStoredType(transposed(weights, COLUMNS, DEPTH));
  const shape = [DEPTH, COLUMNS];
  const file = model({
    nodes: [node('MatMulInteger', ['x', 'w', 'zero', 'zero'], ['y'])],
    initializers: [
      tensor('zero', type, [], raw(toStoredType(Int8Array.of(0)))),
      ...(areInput ? [] : [tensor('w', type, shape, raw(stored))]),
    ],
    inputs: [port('x', type, [ROWS, DEPTH]), ...(areInput ? [port('w', type, shape)] : [])],
    outputs: [port('y', 'int32')],
  });
  return {
    file,
    inputs: [toStoredType(input), ...(areInput ? [stored] : [])],
    expected: exactSums(weights),
  };
}

/** The weights are stored column after column. */
function conv(weights) {
  const file = model({
    nodes: [node('ConvInteger', ['x', 'w'], ['y'])],
    initializers: [tensor('w', 'int8', [COLUMNS, DEPTH, 1, 1], raw(weights))],
    inputs: [port('x', 'int8', [1, DEPTH, ROWS, 1])],
    outputs: [port('y', 'int32')],
  });
  const expected = transposed(exactSums(weights), ROWS, COLUMNS);
  return { file, inputs: [transposed(input, ROWS, DEPTH)], expected };
}

const LAST_COLUMN_INDEX = (COLUMNS - 1) * DEPTH + 2;
const [none, all] = [weightsWith(() => false), weightsWith(() => true)];
const onePair = weightsWith((i) => i === LAST_COLUMN_INDEX || i === LAST_COLUMN_INDEX + 1);

/** Each layer, and whether its weights allow the relaxed dot product. */
const LAYERS = {
  'conv without -128': [conv(none), true],
  'conv with -128 in each group of four': [conv(weightsWith((i) => i % 4 === 0)), true],
  'conv with one pair': [conv(onePair), false],
  'conv of nothing else': [conv(all), false],
  'product with one -128': [matMul(weightsWith((i) => i === LAST_COLUMN_INDEX)), true],
  'product with one pair': [matMul(onePair), false],
  'uint8 product without 0': [matMul(none, { isUnsigned: true }), true],
  'uint8 product with one pair': [matMul(onePair, { isUnsigned: true }), false],
  'product of two inputs': [matMul(onePair, { areInput: true }), false],
};

const weightBytes = ({ totalMemory, workingMemory }) => totalMemory - workingMemory;

/** What went wrong in `ib`. `plain` is an instance without the relaxed dot product. */
export function checkInt8MinWeights(ib, plain) {
  return Object.entries(LAYERS).flatMap(([name, [{ file, inputs, expected }, isAllowed]]) => {
    const [layer, plainLayer] = [ib, plain].map((instance) => instance.loadModel(file));
    const failures = [difference(layer.run(inputs)[0], expected)];
    // Relaxed weights need no int16 copy, so their size shows which kernel a layer uses.
    const isRelaxed = weightBytes(layer) < weightBytes(plainLayer);
    if (isRelaxed !== (isAllowed && ib.features.includes('relaxed_dot')))
      failures.push(`it ${isRelaxed ? 'takes' : 'does not take'} the relaxed dot product`);
    layer.dispose();
    plainLayer.dispose();
    return failures.filter(Boolean).map((failure) => `${name}: ${failure}`);
  });
}
