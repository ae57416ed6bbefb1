// Quantization, dequantization and requantization.
import { type Dtype, type ElementType, FLOAT32, INT32, INT8 } from '../core/arrays.js';
import { type AxisOptions, axisStruct, getTile, createTiling, toAxis } from '../core/axis.js';
import { fail } from '../core/errors.js';
import { checkOptions, enumValue, flag, integer, list, number } from '../core/options.js';
import type { Runtime } from '../core/runtime.js';
import { forEachChunk, stream, toTarget } from '../core/stream.js';
import { type Input, type Operand, toFloats } from '../core/tensor.js';
import { isobit_encoding, isobit_quantize_options } from '../generated/structs.js';
import {
  checkEncoding,
  getQuantizedType,
  type Encoding,
  encodingStruct,
  INPUT_KEYS,
  OUTPUT_KEYS,
  type OutputEncoding,
  toQuantizedOperand,
} from './encoding.js';
import type { QuantizedDtype, DtypeOf, MaybeOutput, OutOption, Result } from './types.js';

export interface DequantizeOptions<D extends Dtype = Dtype, Out = MaybeOutput>
  extends AxisOptions, OutOption<Out> {
  /** One scale, or one for each index along `axis`. Each is finite and above zero. */
  scale: number | ArrayLike<number>;
  /** One zero point, or one for each index along `axis`. By default 0. */
  zeroPoint?: number | ArrayLike<number> | undefined;
  /** `int8` or `uint8`. By default that of the quantized input or of `out`, or else `int8`. */
  dtype?: D | undefined;
}

export interface QuantizeOptions<D extends Dtype = Dtype, Out = MaybeOutput>
  extends DequantizeOptions<D, Out>, Pick<OutputEncoding, 'min' | 'max'> {
  /**
   * How ties round. By default `away` from zero, as in TensorFlow Lite; ONNX and PyTorch use
   * `even`.
   */
  rounding?: 'away' | 'even' | undefined;
}

export interface RequantizeOptions<
  D extends Dtype = Dtype,
  Out = MaybeOutput,
> extends OutOption<Out> {
  input: Encoding;
  output: OutputEncoding<D>;
}

export interface Quantization {
  /** `round(x / scale) + zeroPoint`, saturated. NaN gives the zero point. */
  quantize<
    X extends Input<'float32'>,
    D extends Dtype = 'int8',
    Out extends MaybeOutput<QuantizedDtype> = undefined,
  >(
    x: X,
    options: QuantizeOptions<D, Out>,
  ): Result<X, Out, D & QuantizedDtype>;

  /** `scale * (q - zeroPoint)`. */
  dequantize<X extends Input, Out extends MaybeOutput<'float32'> = undefined>(
    q: X,
    options: DequantizeOptions<Dtype, Out>,
  ): Result<X, Out, 'float32'>;

  /** Converts quantized values from one encoding to another. */
  requantize<
    X extends Input,
    D extends Dtype = DtypeOf<X, 'int8'>,
    Out extends MaybeOutput<QuantizedDtype> = undefined,
  >(
    q: X,
    options: RequantizeOptions<D, Out>,
  ): Result<X, Out, D & QuantizedDtype>;

  /**
   * The encoding with the smallest scale that covers zero and every finite value of `x`. A symmetric
   * one has its zero point in the middle of the type's range.
   */
  chooseEncoding<D extends QuantizedDtype = 'int8'>(
    x: Input<'float32'>,
    options?: { dtype?: D | undefined; symmetric?: boolean | undefined },
  ): { scale: number; zeroPoint: number; dtype: D };
}

const DEQUANTIZE_OPTIONS = [...INPUT_KEYS, 'shape', 'axis', 'out'];
const QUANTIZE_OPTIONS = [...OUTPUT_KEYS, 'rounding', 'shape', 'axis', 'out'];

type Convert = Runtime['wasm']['isobit_quantize'];

/** Runs `isobit_quantize` or `isobit_dequantize`, which have one signature. */
function convert(
  runtime: Runtime,
  call: Convert,
  source: Operand,
  quantizedType: ElementType,
  options: QuantizeOptions,
) {
  const { context, error } = runtime;
  const type = source.type === FLOAT32 ? quantizedType : FLOAT32;
  const target = toTarget(runtime, options.out, source, type);
  const rounding = enumValue(options.rounding, ['away', 'even'], 'rounding');
  const { scale, zeroPoint = 0 } = options;
  const perChannel = [scale, zeroPoint].find((value) => typeof value === 'object');

  if (!perChannel) {
    if (options.axis !== undefined) toAxis(options, source.length);
    const encoding = encodingStruct(runtime, options as OutputEncoding, quantizedType);
    const optionsStruct = runtime.struct(isobit_quantize_options, {
      rounding,
      scales: 0,
      zero_points: 0,
      axis: 0,
    });
    return stream(runtime, source, target, type, (input, output, count) =>
      call(context, encoding, input, output, count, optionsStruct, error),
    );
  }

  const axis = toAxis(options, source.length, list(perChannel, 'scale or zeroPoint').length);
  const toPerChannel = (parameter: number | ArrayLike<number>, what: string): unknown[] => {
    const values =
      typeof parameter === 'object'
        ? list(parameter, what)
        : Array<unknown>(axis.channels).fill(parameter);
    if (values.length === axis.channels) return values;
    fail(
      'SHAPE',
      `${what} has ${values.length} values, but the axis has ${axis.channels} channels`,
    );
  };
  const scales = runtime.copyIn(
    FLOAT32,
    Float32Array.from(toPerChannel(scale, 'scale'), (value) => number(value, 'SCALE', 'scale')),
  );
  const zeroPoints = runtime.wordArray(
    toPerChannel(zeroPoint, 'zeroPoint').map((value) => integer(value, 'ZERO_POINT', 'zeroPoint')),
  );
  const encoding = encodingStruct(runtime, { ...options, scale: 1, zeroPoint: 0 }, quantizedType);
  const optionsStruct = runtime.reserve(isobit_quantize_options);
  const setAxis = axisStruct(runtime);
  const kernel = (input: number, output: number, count: number, start: number): number => {
    const tile = getTile(axis, start, count);
    runtime.store(isobit_quantize_options, optionsStruct, {
      rounding,
      scales: scales + FLOAT32.size * tile.first,
      zero_points: zeroPoints + INT32.size * tile.first,
      axis: setAxis(tile),
    });
    return call(context, encoding, input, output, count, optionsStruct, error);
  };
  // A call with no elements validates every channel's parameters before any tile is written.
  runtime.check(kernel(0, 0, 0, 0));
  return stream(runtime, source, target, type, kernel, createTiling(axis));
}

function quantize(runtime: Runtime, x: unknown, options: QuantizeOptions) {
  checkEncoding(options, QUANTIZE_OPTIONS, 'quantize');
  const { dtype, out } = options;
  const quantizedType =
    out === undefined || dtype
      ? getQuantizedType(dtype, INT8)
      : toQuantizedOperand(runtime, out, 'out').type;
  return convert(
    runtime,
    runtime.wasm.isobit_quantize,
    toFloats(runtime, x, 'x'),
    quantizedType,
    options,
  );
}

function dequantize(runtime: Runtime, q: unknown, options: DequantizeOptions) {
  checkEncoding(options, DEQUANTIZE_OPTIONS, 'dequantize');
  const source = toQuantizedOperand(runtime, q, 'q', options.dtype);
  return convert(runtime, runtime.wasm.isobit_dequantize, source, source.type, options);
}

function requantize(runtime: Runtime, q: unknown, options: RequantizeOptions) {
  checkOptions(options, ['input', 'output', 'out'], 'requantize');
  checkEncoding(options.input, INPUT_KEYS, 'input');
  checkEncoding(options.output, OUTPUT_KEYS, 'output');
  const source = toQuantizedOperand(runtime, q, 'q', options.input.dtype);
  const type = getQuantizedType(options.output.dtype, source.type);
  const from = encodingStruct(runtime, options.input, source.type);
  const to = encodingStruct(runtime, options.output, type);
  return stream(
    runtime,
    source,
    toTarget(runtime, options.out, source, type),
    type,
    (input, output, count) =>
      runtime.wasm.isobit_requantize(
        runtime.context,
        from,
        to,
        input,
        output,
        count,
        runtime.error,
      ),
  );
}

function chooseEncoding(
  runtime: Runtime,
  x: unknown,
  options: { dtype?: Dtype; symmetric?: boolean } = {},
) {
  checkOptions(options, ['dtype', 'symmetric'], 'chooseEncoding');
  const { wasm, context, error } = runtime;
  const type = getQuantizedType(options.dtype, INT8);
  const symmetric = flag(options.symmetric, 'symmetric');
  // The running minimum and maximum, which alone determine the encoding.
  const range = runtime.wordArray([0, 0]);
  forEachChunk(runtime, toFloats(runtime, x, 'x'), (chunk, count) =>
    wasm.js_widen_range(chunk, count, range),
  );
  const encoding = runtime.reserve(isobit_encoding);
  runtime.check(
    wasm.isobit_choose_encoding(context, type.id, symmetric, range, 2, encoding, error),
  );
  const { scale, zero_point } = runtime.read(isobit_encoding, encoding);
  return { scale, zeroPoint: zero_point, dtype: type.name };
}

export function createQuantization(runtime: Runtime): Quantization {
  return runtime.methods({ quantize, dequantize, requantize, chooseEncoding }) as Quantization;
}
