// Per-axis float32 operations: scale and softmax.
import { FLOAT32 } from '../core/arrays.js';
import { type AxisOptions, axisStruct, getTile, createTiling, toAxis } from '../core/axis.js';
import { fail } from '../core/errors.js';
import { checkOptions, enumValue } from '../core/options.js';
import type { Runtime } from '../core/runtime.js';
import { stream, toTarget } from '../core/stream.js';
import { type Input, pointerTo, toExactOperand, toFloats } from '../core/tensor.js';
import { type Mode, MODES } from './functions.js';
import type { MaybeOutput, OutOption, Result } from './types.js';

export interface ScaleOptions<Out = MaybeOutput> extends AxisOptions, OutOption<Out> {
  /** One value for each channel, added after the multiplication. */
  bias?: Input<'float32'> | undefined;
}

export interface SoftmaxOptions<Out = MaybeOutput> extends OutOption<Out> {
  /** The array's dimensions. Each row along the last one sums to 1. By default there is one row. */
  shape?: ArrayLike<number> | undefined;
  /** The mode of the exponential. By default `exact`. */
  mode?: Mode | undefined;
}

export interface Channels {
  /** `x * factors[c] + bias[c]`, rounded twice, along the last axis unless `shape` and `axis` say otherwise. */
  scale<X extends Input<'float32'>, Out extends MaybeOutput<'float32'> = undefined>(
    x: X,
    factors: Input<'float32'>,
    options?: ScaleOptions<Out>,
  ): Result<X, Out, 'float32'>;

  /** `exp(x - max)` divided by its sum, which is taken in one fixed order. */
  softmax<X extends Input<'float32'>, Out extends MaybeOutput<'float32'> = undefined>(
    x: X,
    options?: SoftmaxOptions<Out>,
  ): Result<X, Out, 'float32'>;
}

function scale(runtime: Runtime, x: unknown, factorsArgument: unknown, options: ScaleOptions = {}) {
  checkOptions(options, ['bias', 'shape', 'axis', 'out'], 'scale');
  const source = toFloats(runtime, x, 'x');
  const target = toTarget(runtime, options.out, source, FLOAT32);
  const factorValues = toFloats(runtime, factorsArgument, 'factors');
  const axis = toAxis(options, source.length, factorValues.length);
  if (factorValues.length !== axis.channels) {
    fail(
      'SHAPE',
      `factors has ${factorValues.length} values, but the axis has ${axis.channels} channels`,
    );
  }
  const factors = pointerTo(runtime, factorValues);
  const biases =
    options.bias === undefined
      ? 0
      : pointerTo(
          runtime,
          toExactOperand(runtime, options.bias, 'bias', FLOAT32, axis.channels, true),
        );
  const setAxis = axisStruct(runtime);

  const kernel = (input: number, output: number, count: number, start: number): number => {
    const tile = getTile(axis, start, count);
    const byteOffset = tile.first * FLOAT32.size;
    const { wasm, context, error } = runtime;
    return wasm.isobit_scale(
      context,
      setAxis(tile),
      factors + byteOffset,
      biases && biases + byteOffset,
      input,
      output,
      error,
    );
  };
  return stream(runtime, source, target, FLOAT32, kernel, createTiling(axis));
}

function softmax(runtime: Runtime, x: unknown, options: SoftmaxOptions = {}) {
  checkOptions(options, ['shape', 'mode', 'out'], 'softmax');
  const source = toFloats(runtime, x, 'x');
  const target = toTarget(runtime, options.out, source, FLOAT32);
  const mode = enumValue(options.mode, MODES, 'mode');
  // An empty array is an empty batch, unless its shape says that it has no channels.
  const channels = source.length || options.shape ? toAxis(options, source.length).channels : 1;

  const kernel = (input: number, output: number, count: number): number =>
    runtime.wasm.isobit_softmax(
      runtime.context,
      mode,
      input,
      output,
      count && count / channels,
      channels,
      runtime.error,
    );
  const wholeRows = (_start: number, capacity: number): number =>
    Math.max(capacity - (capacity % channels), channels);
  return stream(runtime, source, target, FLOAT32, kernel, wholeRows);
}

export function createChannels(runtime: Runtime): Channels {
  return runtime.methods({ scale, softmax }) as Channels;
}
