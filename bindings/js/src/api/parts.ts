// split and concat along an axis.
import { type Dtype, type ElementType, FLOAT32 } from '../core/arrays.js';
import { type Axis, type AxisOptions, axisStruct, toAxis } from '../core/axis.js';
import { fail } from '../core/errors.js';
import { checkOptions, integer, list } from '../core/options.js';
import { type Runtime, WORD_BYTES } from '../core/runtime.js';
import { slice, stream } from '../core/stream.js';
import {
  arrayOperand,
  checkType,
  copy,
  createOperand,
  discard,
  getElements,
  type Input,
  type Operand,
  toOperand,
} from '../core/tensor.js';
import { isobit_encoding, isobit_parts_options } from '../generated/structs.js';
import {
  checkEncoding,
  getQuantizedType,
  type Encoding,
  encodingFields,
  encodingStruct,
  INPUT_KEYS,
  OUTPUT_KEYS,
  type OutputEncoding,
  toQuantizedOperand,
} from './encoding.js';
import type { DtypeOf, Result } from './types.js';

export interface SplitOptions<D extends Dtype = Dtype> extends AxisOptions {
  /** Each part's size along the axis. One may be -1, for the rest. */
  sizes?: ArrayLike<number> | undefined;
  /** Instead of `sizes`: how many equal parts to make. By default one for each of `outputs`. */
  parts?: number | undefined;
  /** With `outputs`, to requantize: the encoding of the whole. */
  input?: Encoding | undefined;
  /** With `input`: the encoding of each part. */
  outputs?: readonly OutputEncoding<D>[] | undefined;
}

/** `shape` is that of the result. Each part's size along the axis follows from its length. */
export interface ConcatOptions<D extends Dtype = Dtype> extends AxisOptions {
  /** With `output`, to requantize: the encoding of each part. */
  inputs?: readonly Encoding[] | undefined;
  /** With `inputs`: the encoding of the whole. */
  output?: OutputEncoding<D> | undefined;
}

export interface Parts {
  /**
   * Splits an array of any type along an axis. int8 and uint8 can be requantized at the same time.
   */
  split<X extends Input, D extends Dtype = DtypeOf<X>>(
    x: X,
    options: SplitOptions<D>,
  ): Result<X, undefined, D>[];

  /** The inverse of `split`. The result is a tensor if every part is one. */
  concat<X extends Input, D extends Dtype = DtypeOf<X>>(
    parts: readonly X[],
    options?: ConcatOptions<D>,
  ): Result<X, undefined, D>;
}

const MAX_PARTS = 1 << 20;

/** The full array, its parts, and the direction of the copy. */
interface Transfer {
  readonly isSplit: boolean;
  readonly whole: Operand;
  readonly parts: readonly Operand[];
  readonly axis: Axis;
  readonly sizes: readonly number[];
  /** One `isobit_encoding`, and an array with one for each part; or both 0. */
  readonly wholeEncoding: number;
  readonly partEncodings: number;
}

/** Returns a function that moves `rows` rows between buffers in wasm memory. */
function createRowMover(runtime: Runtime, transfer: Transfer) {
  const { wasm, context, error } = runtime;
  const {
    whole: { type },
    axis,
    sizes,
  } = transfer;
  const options = runtime.struct(isobit_parts_options, {
    sizes: runtime.wordArray(sizes),
    whole: transfer.wholeEncoding,
    parts: transfer.partEncodings,
  });
  const parts = runtime.temporary(WORD_BYTES * sizes.length);
  const setAxis = axisStruct(runtime);
  return (rows: number, whole: number, partPointers: readonly number[]): void => {
    const shape = setAxis({ ...axis, outer: rows });
    runtime.setWords(parts, partPointers);
    runtime.check(
      transfer.isSplit
        ? wasm.isobit_split(context, type.id, shape, whole, parts, sizes.length, options, error)
        : wasm.isobit_concat(context, type.id, shape, parts, sizes.length, whole, options, error),
    );
  };
}

function getSubarray(runtime: Runtime, operand: Operand, start: number, count: number): Operand {
  return arrayOperand(slice(getElements(runtime, operand), start, count), operand.type);
}

/**
 * Stages short rows in batches: the full array in one staging buffer, and the parts in the other.
 */
function moveShortRows(
  runtime: Runtime,
  transfer: Transfer,
  move: ReturnType<typeof createRowMover>,
): void {
  const { whole, parts, axis } = transfer;
  const { size } = whole.type;
  const batch = Math.floor(runtime.stagingBytes / size / (axis.channels * axis.inner));
  for (let first = 0; first < axis.outer; first += batch) {
    const rows = Math.min(batch, axis.outer - first);
    const stage = (operand: Operand, pointer: number) => {
      const rowLength = operand.length / axis.outer;
      const original = getSubarray(runtime, operand, first * rowLength, rows * rowLength);
      return { original, inWasm: { ...original, array: undefined, pointer } };
    };
    let nextAddress = runtime.staging + runtime.stagingBytes;
    const stagedWhole = stage(whole, runtime.staging);
    const stagedParts = parts.map((part) => {
      const staged = stage(part, nextAddress);
      nextAddress += staged.original.length * size;
      return staged;
    });
    const [sources, targets] = transfer.isSplit
      ? [[stagedWhole], stagedParts]
      : [stagedParts, [stagedWhole]];
    for (const { original, inWasm } of sources) copy(runtime, original, inWasm);
    move(
      rows,
      runtime.staging,
      stagedParts.map(({ inWasm }) => inWasm.pointer),
    );
    for (const { original, inWasm } of targets) copy(runtime, inWasm, original);
  }
}

/** In a long row, each part is one run of elements, to be copied or requantized. */
function moveLongRows(runtime: Runtime, transfer: Transfer): void {
  const { isSplit, whole, wholeEncoding, axis } = transfer;
  for (let row = 0, start = 0; row < axis.outer; row++) {
    transfer.parts.forEach((part, i) => {
      const count = part.length / axis.outer;
      const wholeRange = getSubarray(runtime, whole, start, count);
      const partRange = getSubarray(runtime, part, row * count, count);
      const partEncoding = transfer.partEncodings + i * isobit_encoding.size;
      const [source, target] = isSplit ? [wholeRange, partRange] : [partRange, wholeRange];
      const [from, to] = isSplit ? [wholeEncoding, partEncoding] : [partEncoding, wholeEncoding];
      start += count;
      if (!wholeEncoding) return copy(runtime, source, target);
      stream(runtime, source, target, target.type, (input, output, length) =>
        runtime.wasm.isobit_requantize(
          runtime.context,
          from,
          to,
          input,
          output,
          length,
          runtime.error,
        ),
      );
    });
  }
}

function runTransfer(runtime: Runtime, transfer: Transfer): void {
  const { whole, parts, axis } = transfer;
  const move = createRowMover(runtime, transfer);
  const pointers = parts.map((part) => part.pointer);
  if (!whole.length || [whole, ...parts].every(({ array }) => !array)) {
    move(axis.outer, whole.pointer, pointers);
    return;
  }
  const rowBytes = axis.channels * axis.inner * whole.type.size;
  if (rowBytes <= runtime.stagingBytes && axis.outer > 1) moveShortRows(runtime, transfer, move);
  else moveLongRows(runtime, transfer);
}

function checkEncodings(
  encoding: unknown,
  encodings: readonly unknown[] | undefined,
  count: number,
  names: string,
): void {
  if (!encoding !== !encodings)
    fail('ARGUMENT', `give both ${names} to requantize, or neither to copy`);
  if (encodings && encodings.length !== count)
    fail('SIZES', `there are ${count} parts, but encodings for ${encodings.length}`);
}

function resolveSizes(runtime: Runtime, axis: Axis, options: SplitOptions): number[] {
  const sizes =
    options.sizes === undefined
      ? undefined
      : list(options.sizes, 'sizes').map((size, i) => integer(size, 'SIZES', `sizes[${i}]`, -1));
  const count = options.parts ?? sizes?.length ?? options.outputs?.length;
  if (count === undefined) fail('ARGUMENT', 'split: give sizes, or the number of equal parts');
  if (integer(count, 'SIZES', 'the number of parts', 1) > MAX_PARTS) {
    fail('LIMIT', `split: ${count} parts are more than the limit of ${MAX_PARTS}`);
  }
  if (sizes && sizes.length !== count)
    fail('SIZES', `there are ${count} parts, but ${sizes.length} sizes`);
  const resolved = runtime.temporary(WORD_BYTES * count);
  const argument = sizes ? runtime.wordArray(sizes) : 0;
  runtime.check(
    runtime.wasm.isobit_part_sizes(
      axisStruct(runtime)(axis),
      argument,
      count,
      resolved,
      runtime.error,
    ),
  );
  return runtime.words(resolved, count);
}

function split(runtime: Runtime, x: unknown, options: SplitOptions) {
  checkOptions(options, ['shape', 'axis', 'sizes', 'parts', 'input', 'outputs'], 'split');
  const { input } = options;
  const outputs = options.outputs && list(options.outputs, 'outputs');
  if (input) checkEncoding(input, INPUT_KEYS, 'input');
  outputs?.forEach((output, i) => checkEncoding(output, OUTPUT_KEYS, `outputs[${i}]`));
  const whole = input
    ? toQuantizedOperand(runtime, x, 'x', input.dtype)
    : toOperand(runtime, x, 'x', FLOAT32);
  const axis = toAxis(options, whole.length);
  const sizes = resolveSizes(runtime, axis, options);
  checkEncodings(input, outputs, sizes.length, 'input and outputs');

  const getPartType = (i: number): ElementType =>
    outputs ? getQuantizedType(outputs[i]?.dtype, whole.type) : whole.type;
  const wholeEncoding = input ? encodingStruct(runtime, input, whole.type) : 0;
  const partEncodings = outputs
    ? runtime.structs(
        isobit_encoding,
        outputs.map((output, i) => encodingFields(output, getPartType(i))),
      )
    : 0;
  const parts: Operand[] = [];
  try {
    sizes.forEach((size, i) =>
      parts.push(
        createOperand(runtime, getPartType(i), axis.outer * size * axis.inner, !whole.array),
      ),
    );
    runTransfer(runtime, {
      isSplit: true,
      whole,
      parts,
      axis,
      sizes,
      wholeEncoding,
      partEncodings,
    });
  } catch (error) {
    parts.forEach(discard);
    throw error;
  }
  return parts.map((part) => part.value);
}

function concat(runtime: Runtime, argument: readonly unknown[], options: ConcatOptions = {}) {
  checkOptions(options, ['shape', 'axis', 'inputs', 'output'], 'concat');
  const { output } = options;
  const inputs = options.inputs && list(options.inputs, 'inputs');
  if (output) checkEncoding(output, OUTPUT_KEYS, 'output');
  inputs?.forEach((input, i) => checkEncoding(input, INPUT_KEYS, `inputs[${i}]`));
  const parts = list(argument, 'parts').map((part, i) =>
    inputs
      ? toQuantizedOperand(runtime, part, `parts[${i}]`, inputs[i]?.dtype)
      : toOperand(runtime, part, `parts[${i}]`, FLOAT32),
  );
  const firstType = parts[0]?.type ?? fail('SIZES', 'concat: there must be at least one part');
  checkEncodings(output, inputs, parts.length, 'inputs and output');
  if (!inputs) parts.forEach((part, i) => checkType(part, `parts[${i}]`, firstType));

  const length = parts.reduce((sum, part) => sum + part.length, 0);
  const axis = toAxis(options, length);
  const step = axis.outer * axis.inner;
  const sizes = parts.map((part, i) => {
    // Empty parts do not determine their sizes, so any sizes with the right sum are valid.
    if (!length) return i ? 0 : axis.channels;
    if (part.length % step)
      fail('SIZES', `parts[${i}] has ${part.length} values, which is no multiple of ${step}`);
    return part.length / step;
  });

  const type = output ? getQuantizedType(output.dtype, firstType) : firstType;
  const wholeEncoding = output ? encodingStruct(runtime, output, type) : 0;
  const partEncodings = inputs
    ? runtime.structs(
        isobit_encoding,
        inputs.map((input, i) => encodingFields(input, parts[i]?.type ?? type)),
      )
    : 0;
  const whole = createOperand(
    runtime,
    type,
    length,
    parts.every(({ array }) => !array),
  );
  try {
    runTransfer(runtime, {
      isSplit: false,
      whole,
      parts,
      axis,
      sizes,
      wholeEncoding,
      partEncodings,
    });
  } catch (error) {
    discard(whole);
    throw error;
  }
  return whole.value;
}

export function createParts(runtime: Runtime): Parts {
  return runtime.methods({ split, concat }) as Parts;
}
