// float32 reductions, over a whole array or along an axis.
import { type Dtype, FLOAT32, INT32 } from '../../core/arrays.js';
import { type Axis, type AxisOptions, axisStruct, toAxis, toShape } from '../../core/axis.js';
import { fail } from '../../core/errors.js';
import { checkOptions } from '../../core/options.js';
import type { Runtime } from '../../core/runtime.js';
import { stream } from '../../core/stream.js';
import { checkOverlap, checkType, type Operand } from '../../core/tensor.js';
import type { MaybeOutput, OutOption, Result } from '../types.js';
import {
  type DataOf,
  forEachOperandChunk,
  forEachRowChunk,
  type MaybeShaped,
  produce,
  type ShapedLike,
  type ShapedOperand,
  toShapedOperand,
  writeChunk,
} from './operands.js';

type Floats = MaybeShaped<'float32'>;

/** With `shape` or `axis` it gives an array, which has the input's shape without that axis. */
export interface Reduction<D extends Dtype = 'float32'> {
  (x: Floats): number;
  <X extends Floats>(
    x: X,
    options: AxisOptions & ({ shape: ArrayLike<number> } | { axis: number }),
  ): ShapedLike<X, Result<DataOf<X>, undefined, D>>;
}

export interface NormalizeOptions<Out = MaybeOutput> extends AxisOptions, OutOption<Out> {}

export interface Reductions {
  /** The sum, in the fixed order of `docs/vectors.md`. It is never -0. */
  sum: Reduction;
  /** That sum, divided by the count. */
  mean: Reduction;
  /** As `Math.min`: -0 is below +0, and any NaN gives NaN. There must be a value. */
  min: Reduction;
  /** As `Math.max`. There must be a value. */
  max: Reduction;
  /** The index of the first NaN, or else of the first largest value. Zeros are equal. */
  argMax: Reduction<'int32'>;

  /** `x / sqrt(dot(x, x))` for each vector along an axis, or `x` itself if that product is 0. */
  normalize<X extends Floats, Out extends MaybeOutput<'float32'> = undefined>(
    x: X,
    options?: NormalizeOptions<Out>,
  ): ShapedLike<X, Result<DataOf<X>, Out, 'float32'>>;
}

/** The C enum `isobit_reduction`, from its value 1 on, and `argMax`. */
const NAMES = ['sum', 'mean', 'min', 'max', 'argMax'];
const [SUM, MEAN, MIN, MAX, ARG_MAX] = [1, 2, 3, 4, 5];
const PARTIAL_SUMS = 16;

function reduceAt(runtime: Runtime, id: number, axis: number, input: number, output: number) {
  const { wasm, context, error } = runtime;
  return id === ARG_MAX
    ? wasm.isobit_arg_max(context, axis, input, output, error)
    : wasm.isobit_reduce(context, id, axis, input, output, error);
}

/** Reduces floats that are in wasm memory to a number. */
function reduceRow(runtime: Runtime, id: number, input: number, channels: number): number {
  return runtime.scope(() => {
    const axis = axisStruct(runtime)({ outer: 1, channels, inner: 1 });
    const output = runtime.temporary(FLOAT32.size);
    runtime.check(reduceAt(runtime, id, axis, input, output));
    return runtime.view(id === ARG_MAX ? INT32 : FLOAT32, output, 1)[0] as number;
  });
}

/** The sum of a's values, or of their products with b's. The partial sums persist across chunks. */
export function computeSum(runtime: Runtime, a: Operand, b?: Operand): number {
  const { wasm, context, error } = runtime;
  const sums = runtime.wordArray(Array<number>(PARTIAL_SUMS).fill(0));
  forEachOperandChunk(runtime, a, b, (first, second, count) =>
    runtime.check(wasm.isobit_accumulate(context, first, second, count, sums, error)),
  );
  return reduceRow(runtime, SUM, sums, PARTIAL_SUMS);
}

function reduceWhole(runtime: Runtime, id: number, x: Operand): number {
  if (id === SUM) return computeSum(runtime, x);
  // A double has enough bits for this to equal one division of floats.
  if (id === MEAN) return Math.fround(computeSum(runtime, x) / Math.fround(x.length));
  let best = id === MIN ? Infinity : -Infinity;
  let index = 0;
  forEachOperandChunk(runtime, x, undefined, (chunk, _, count, start) => {
    const value = reduceRow(runtime, Math.min(id, MAX), chunk, count);
    if (id === ARG_MAX && !Number.isNaN(best) && !(value <= best))
      index = start + reduceRow(runtime, id, chunk, count);
    best = (id === MIN ? Math.min : Math.max)(best, value);
  });
  return id === ARG_MAX ? index : best;
}

function toFloatOperand(
  runtime: Runtime,
  name: string,
  value: unknown,
  options: AxisOptions,
): ShapedOperand {
  const x = toShapedOperand(runtime, value, 'x', FLOAT32);
  checkType(x, `${name}: x`, FLOAT32);
  if (options.shape === undefined) return x;
  if (x.hasShape) fail('ARGUMENT', `${name}: x has a shape, so the options must not give another`);
  return Object.assign(x, { shape: toShape(options.shape) });
}

const getAxis = ({ shape, length }: ShapedOperand, { axis }: AxisOptions): Axis =>
  toAxis({ shape, axis }, length);

function reduce(runtime: Runtime, id: number, name: string, value: unknown, options: AxisOptions) {
  checkOptions(options, ['shape', 'axis'], name);
  const x = toFloatOperand(runtime, name, value, options);
  const isWhole = options.shape === undefined && options.axis === undefined;
  const axis = isWhole ? undefined : getAxis(x, options);
  if (id >= MIN && !(axis?.channels ?? x.length))
    fail('SHAPE', `${name}: the reduced axis has size 0; it needs at least one value`);
  if (!axis) return reduceWhole(runtime, id, x);

  const shape = [...x.shape];
  shape.splice(options.axis ?? -1, 1);
  return produce(runtime, [x], id === ARG_MAX ? INT32 : FLOAT32, shape, undefined, (target) => {
    const { channels, inner } = axis;
    const setAxis = axisStruct(runtime);
    // A chunk of rows yields at most a chunk of results, unless a row is empty or exceeds a chunk.
    const staging =
      target.array && (!channels || inner * FLOAT32.size > runtime.stagingBytes)
        ? runtime.temporary(FLOAT32.size * (channels ? inner : target.length))
        : runtime.staging + runtime.stagingBytes;
    forEachRowChunk(runtime, x, target.length / inner, (input, first, outer) =>
      writeChunk(runtime, target, first * inner, outer * inner, staging, (output) =>
        reduceAt(runtime, id, setAxis({ outer, channels, inner }), input, output),
      ),
    );
  });
}

function normalize(runtime: Runtime, value: unknown, options: NormalizeOptions = {}) {
  checkOptions(options, ['shape', 'axis', 'out'], 'normalize');
  const x = toFloatOperand(runtime, 'normalize', value, options);
  const { channels, inner } = getAxis(x, options);
  const row = channels * inner;
  const setAxis = axisStruct(runtime);
  const kernel = (input: number, output: number, count: number): number => {
    const axis = setAxis({ outer: count && count / row, channels, inner });
    return runtime.wasm.isobit_normalize(runtime.context, axis, input, output, runtime.error);
  };
  return produce(runtime, [x], FLOAT32, x.shape, options.out, (target) => {
    checkOverlap(x, target);
    stream(runtime, x, target, FLOAT32, kernel, (_, capacity) =>
      Math.max(capacity - (capacity % row), row),
    );
  });
}

export function createReductions(runtime: Runtime): Reductions {
  const methods = NAMES.map((name, index) => {
    const method = (_: Runtime, x: unknown, options: AxisOptions = {}) =>
      reduce(runtime, index + 1, name, x, options);
    return [name, method] as const;
  });
  return runtime.methods({ ...Object.fromEntries(methods), normalize }) as Reductions;
}
