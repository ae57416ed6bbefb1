// Arguments and results of the vector maths: flat arrays, or arrays with a shape.
import type { Dtype, ElementType } from '../../core/arrays.js';
import { sizeOfShape, toShape } from '../../core/axis.js';
import { type ErrorCode, fail } from '../../core/errors.js';
import type { Runtime } from '../../core/runtime.js';
import { slice } from '../../core/stream.js';
import {
  checkLength,
  createOperand,
  discard,
  type Input,
  isShaped,
  type Operand,
  type Shaped,
  toExactOperand,
  toOperand,
} from '../../core/tensor.js';
import type { ShapedInput } from '../types.js';

/** A flat array has one dimension. */
export type MaybeShaped<D extends Dtype> = Input<D> | ShapedInput<D>;

export type DataOf<X> = X extends { data: infer Data } ? Data : X;

/** `Data`, with a shape if any of the arguments in the union `X` has one. */
export type ShapedLike<X, Data> = [Extract<X, { data: unknown }>] extends [never]
  ? Data
  : Shaped<Data>;

/** A validated argument with its shape. `what` names it in error messages. */
export interface ShapedOperand extends Operand {
  readonly what: string;
  readonly shape: number[];
  readonly hasShape: boolean;
}

export function toShapedOperand(
  runtime: Runtime,
  value: unknown,
  what: string,
  plain: ElementType,
): ShapedOperand {
  const hasShape = isShaped(value);
  const operand = toOperand(runtime, hasShape ? value.data : value, what, plain);
  const shape = hasShape ? toShape(value.shape, `${what}: shape`) : [operand.length];
  if (hasShape)
    checkLength(operand, what, sizeOfShape(shape), ` for its shape [${shape.join(', ')}]`);
  // Spreading the operand would take several times as long as a short call.
  const { type, length, array, pointer } = operand;
  return { value: operand.value, type, length, array, pointer, what, shape, hasShape };
}

export function failOperands(
  code: ErrorCode,
  name: string,
  operands: ShapedOperand[],
  rule: string,
): never {
  const descriptions = operands.map(
    ({ what, type, shape }) => `${what} is ${type.name} [${shape.join(', ')}]`,
  );
  fail(code, `${name}: ${descriptions.join(' and ')}, but ${rule}`);
}

/** The wasm address of `count` values from index `start`. An array's are copied to `staging`. */
export function stageChunk(
  runtime: Runtime,
  { array, type, pointer }: Operand,
  start: number,
  count: number,
  staging: number,
): number {
  if (!array) return pointer + start * type.size;
  runtime.write(type, staging, slice(array, start, count));
  return staging;
}

/** Visits one or two operands of equal length, in chunks that fit a staging buffer. */
export function forEachOperandChunk(
  runtime: Runtime,
  a: Operand,
  b: Operand | undefined,
  visit: (a: number, b: number, count: number, start: number) => void,
): void {
  const { staging, stagingBytes } = runtime;
  const capacity = (a.array ?? b?.array) ? stagingBytes / a.type.size : a.length;
  for (let start = 0; start < a.length; start += capacity) {
    const count = Math.min(capacity, a.length - start);
    const second = b ? stageChunk(runtime, b, start, count, staging + stagingBytes) : 0;
    visit(stageChunk(runtime, a, start, count, staging), second, count, start);
  }
}

/** Visits whole rows: all of a tensor's at once, and an array's one chunk at a time. */
export function forEachRowChunk(
  runtime: Runtime,
  source: Operand,
  rows: number,
  visit: (address: number, first: number, count: number) => void,
): void {
  const length = rows && source.length / rows;
  const size = length * source.type.size;
  const step = source.array ? Math.floor(runtime.stagingBytes / size) : rows;
  const staging = rows && !step ? runtime.temporary(size) : runtime.staging;
  for (let first = 0, count; first < rows; first += count) {
    count = Math.min(step || 1, rows - first);
    visit(stageChunk(runtime, source, first * length, count * length, staging), first, count);
  }
}

/** Calls `write` to fill `out`, or else a new array or tensor, whichever the first operand is. */
export function produce(
  runtime: Runtime,
  operands: ShapedOperand[],
  type: ElementType,
  shape: number[],
  out: unknown,
  write: (target: Operand) => void,
): unknown {
  const length = sizeOfShape(shape);
  const target =
    out === undefined
      ? createOperand(runtime, type, length, !operands[0]?.array)
      : toExactOperand(runtime, out, 'out', type, length, false);
  try {
    write(target);
  } catch (error) {
    if (out === undefined) discard(target);
    throw error;
  }
  const data = target.value;
  return operands.some(({ hasShape }) => hasShape) ? { data, shape, dtype: type.name } : data;
}

/** Runs `call` to write `count` results from index `start`. An array's pass through `staging`. */
export function writeChunk(
  runtime: Runtime,
  { array, type, pointer }: Operand,
  start: number,
  count: number,
  staging: number,
  call: (address: number) => number,
): void {
  runtime.check(call(array ? staging : pointer + start * type.size));
  array?.set(runtime.view(type, staging, count), start);
}
