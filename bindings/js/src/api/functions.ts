// Element-wise functions.
import { FLOAT32, UINT8 } from '../core/arrays.js';
import { checkOptions, enumValue, flag, number, unknown } from '../core/options.js';
import { type Runtime, CHUNK_BYTES } from '../core/runtime.js';
import { forEachChunk, pipeline, stream, toTarget } from '../core/stream.js';
import {
  copyIfAliased,
  createOperand,
  getElements,
  type Input,
  type Operand,
  toFloats,
  toOperand,
} from '../core/tensor.js';
import type { DtypeOf, MaybeOutput, OutOption, Result } from './types.js';

/**
 * `exact` is the real-number result, rounded once. `fast` is within 4 ULP of that, or for `gelu`
 * and `geluTanh` below zero within 2^-22. Each gives the same bits on every target.
 */
export type Mode = 'exact' | 'fast';
export const MODES = ['exact', 'fast'];
const [EXACT, FAST] = [0, 1];

export interface UnaryOptions<Out = MaybeOutput> extends OutOption<Out> {
  /** By default `exact`. Functions that are always exact, such as `abs`, ignore it. */
  mode?: Mode | undefined;
  /**
   * Reject a finite input that gives NaN or hits a pole, such as `log(-1)`. The error names the
   * first such index, and nothing is written.
   */
  strict?: boolean | undefined;
}

export interface ClampOptions<Out = MaybeOutput> extends OutOption<Out> {
  /** By default there is no lower bound. */
  min?: number | undefined;
  /** By default there is no upper bound. */
  max?: number | undefined;
}

type Accepting<D extends 'float32' | 'int32' | 'int8' | 'uint8'> = <
  X extends Input<D>,
  Out extends MaybeOutput<D> = undefined,
>(
  x: X,
  options?: UnaryOptions<Out>,
) => Result<X, Out, DtypeOf<X>>;

/** A function of float32 values. */
export type FloatFunction = Accepting<'float32'>;

/** The functions of one argument. `docs/numerics.md` defines each of them. */
export interface UnaryFunctions {
  /** |x|. On int32 it wraps around. */
  abs: Accepting<'float32' | 'int32'>;
  /** -x. On int32 it wraps around. */
  neg: Accepting<'float32' | 'int32'>;
  /** x². On int32 it wraps around. */
  square: Accepting<'float32' | 'int32'>;
  /** -1, 0 or 1. Keeps the sign of a zero. */
  sign: Accepting<'float32' | 'int32'>;
  /** 1 for zero, and otherwise 0. */
  logicalNot: Accepting<'float32' | 'int8' | 'uint8'>;
  /** √x. */
  sqrt: FloatFunction;
  /** 1/x. */
  reciprocal: FloatFunction;
  /** Rounds down. */
  floor: FloatFunction;
  /** Rounds up. */
  ceil: FloatFunction;
  /** Rounds towards zero. */
  trunc: FloatFunction;
  /** Rounds to nearest, with ties away from zero. */
  round: FloatFunction;
  /** Rounds to nearest, with ties to even. */
  roundEven: FloatFunction;
  /** eˣ. */
  exp: FloatFunction;
  /** eˣ - 1. */
  expm1: FloatFunction;
  /** The natural logarithm. */
  log: FloatFunction;
  /** log(1 + x). */
  log1p: FloatFunction;
  /** 1/√x. */
  rsqrt: FloatFunction;
  /** The sine of radians. */
  sin: FloatFunction;
  /** The cosine of radians. */
  cos: FloatFunction;
  /** The tangent of radians. */
  tan: FloatFunction;
  /** The inverse sine. */
  asin: FloatFunction;
  /** The inverse cosine. */
  acos: FloatFunction;
  /** The inverse tangent. */
  atan: FloatFunction;
  /** The hyperbolic sine. */
  sinh: FloatFunction;
  /** The hyperbolic cosine. */
  cosh: FloatFunction;
  /** The hyperbolic tangent. */
  tanh: FloatFunction;
  /** The inverse hyperbolic sine. */
  asinh: FloatFunction;
  /** The inverse hyperbolic cosine. */
  acosh: FloatFunction;
  /** The inverse hyperbolic tangent. */
  atanh: FloatFunction;
  /** The error function. */
  erf: FloatFunction;
  /** 1 - erf(x). */
  erfc: FloatFunction;
  /** The inverse error function. */
  erfinv: FloatFunction;
  /** 1/(1 + e⁻ˣ). */
  sigmoid: FloatFunction;
  /** x·sigmoid(x), also called swish. */
  silu: FloatFunction;
  /** log(1 + eˣ), also called BNLL. */
  softplus: FloatFunction;
  /** x·tanh(softplus(x)). */
  mish: FloatFunction;
  /** x·Φ(x), where Φ is the normal distribution function. */
  gelu: FloatFunction;
  /** x/2·(1 + tanh(√(2/π)·(x + 0.044715x³))). */
  geluTanh: FloatFunction;
  /** x·clamp(x + 3, 0, 6)/6. */
  hardswish: FloatFunction;
}

type SnakeCase<Name> = Name extends `${infer First}${infer Rest}`
  ? `${First extends Lowercase<First> ? First : `_${Lowercase<First>}`}${SnakeCase<Rest>}`
  : '';

/** A function's name as C and the command line spell it, such as `gelu_tanh`. */
export type FunctionName = SnakeCase<keyof UnaryFunctions>;

type Clampable = 'float32' | 'int8' | 'uint8' | 'int32';

export interface Functions extends UnaryFunctions {
  /** Every function of one argument, and whether `fast` differs from `exact` for it. */
  readonly functions: readonly { readonly name: FunctionName; readonly hasModes: boolean }[];

  /** Applies a function by name. */
  unary<X extends Input, Out extends MaybeOutput = undefined>(
    name: FunctionName,
    x: X,
    options?: UnaryOptions<Out>,
  ): Result<X, Out, DtypeOf<X>>;
  unary<X extends Input<Clampable>, Out extends MaybeOutput<Clampable> = undefined>(
    name: 'clamp',
    x: X,
    options?: ClampOptions<Out>,
  ): Result<X, Out, DtypeOf<X>>;
  unary<X extends Input<'float32'>, Out extends MaybeOutput<'uint8'> = undefined>(
    name: 'is_finite',
    x: X,
    options?: UnaryOptions<Out>,
  ): Result<X, Out, 'uint8'>;

  /** `x < min ? min : x > max ? max : x`, so NaN stays NaN. */
  clamp<X extends Input<Clampable>, Out extends MaybeOutput<Clampable> = undefined>(
    x: X,
    options?: ClampOptions<Out>,
  ): Result<X, Out, DtypeOf<X>>;

  /** Bytes: 0 for an infinity or a NaN, and otherwise 1. */
  isFinite<X extends Input<'float32'>, Out extends MaybeOutput<'uint8'> = undefined>(
    x: X,
    options?: UnaryOptions<Out>,
  ): Result<X, Out, 'uint8'>;
}

const UNARY_OPTIONS = ['mode', 'strict', 'out'];
const CLAMP_OPTIONS = ['min', 'max', 'out', 'mode', 'strict'];
const NO_OPTIONS = {};
const MAX_FAST_PATH_LENGTH = CHUNK_BYTES / FLOAT32.size;

/** The names of the C enum `isobit_function`, from its value 1 on. */
export function functionNames(runtime: Runtime): string[] {
  const names = [];
  for (let name; (name = runtime.wasm.isobit_function_name(names.length + 1));) {
    names.push(runtime.string(name));
  }
  return names;
}

/** Validates the whole input first, so that a failing in-place call writes nothing. */
function checkDomain(runtime: Runtime, id: number, source: Operand): void {
  forEachChunk(runtime, source, (chunk, count, start) => {
    // The results are dropped, and both modes have one domain.
    const status = runtime.wasm.js_unary(id, FLOAT32.id, FAST, 1, chunk, chunk, count);
    runtime.check(status, (message) =>
      message.replace(/index (\d+)/, (_, chunkIndex) => `index ${start + Number(chunkIndex)}`),
    );
  });
}

function applyFunction(
  runtime: Runtime,
  id: number,
  name: string,
  x: unknown,
  options: UnaryOptions,
) {
  checkOptions(options, UNARY_OPTIONS, name);
  const mode = enumValue(options.mode, MODES, 'mode');
  const source = toOperand(runtime, x, 'x', FLOAT32);
  const { type, length } = source;
  const target = toTarget(runtime, options.out, source, type);
  if (flag(options.strict, 'strict') && type === FLOAT32) checkDomain(runtime, id, source);

  const { pool, wasm } = runtime;
  if (pool && type === FLOAT32 && source.array && length * type.size > 2 * CHUNK_BYTES) {
    const result = target ?? createOperand(runtime, type, length, false);
    if (result.array) {
      const input = getElements(runtime, copyIfAliased(source, result));
      pipeline(runtime, pool, type, input, result.array, wasm.js_unary_task(id, mode));
      return result.value;
    }
  }
  return stream(runtime, source, target, type, (input, output, count) =>
    wasm.js_unary(id, type.id, mode, 0, input, output, count),
  );
}

/**
 * The fast path for a short Float32Array with `out` and no other option but `mode`, which takes half
 * the time of the general validation. Returns false if `applyFunction` must handle the call.
 */
function tryFastPath(runtime: Runtime, id: number, x: unknown, options: UnaryOptions): boolean {
  const out = (options as UnaryOptions | null)?.out;
  if (!(x instanceof Float32Array && out instanceof Float32Array)) return false;
  const { length } = x;
  if (!length || length > MAX_FAST_PATH_LENGTH || length !== out.length) return false;
  for (const key in options) if (key !== 'out' && key !== 'mode') return false;
  const { mode = 'exact' } = options;
  if (mode !== 'exact' && mode !== 'fast') return false;
  if (x !== out && x.byteOffset !== out.byteOffset) return false;

  const values = runtime.view(FLOAT32, runtime.staging, length);
  values.set(x);
  runtime.wasm.js_unary(
    id,
    FLOAT32.id,
    mode === 'fast' ? FAST : EXACT,
    0,
    runtime.staging,
    runtime.staging,
    length,
  );
  out.set(values as Float32Array);
  return true;
}

/**
 * `mode` and `strict` have no effect here, but are accepted so that all functions share options.
 */
function checkIgnoredOptions(options: UnaryOptions, valid: readonly string[], name: string): void {
  checkOptions(options, valid, name);
  enumValue(options.mode, MODES, 'mode');
  flag(options.strict, 'strict');
}

function clamp(runtime: Runtime, x: unknown, options: ClampOptions) {
  checkIgnoredOptions(options, CLAMP_OPTIONS, 'clamp');
  const source = toOperand(runtime, x, 'x', FLOAT32);
  const { type } = source;
  const min = number(options.min ?? -Infinity, 'BOUNDS', 'min');
  const max = number(options.max ?? Infinity, 'BOUNDS', 'max');
  return stream(
    runtime,
    source,
    toTarget(runtime, options.out, source, type),
    type,
    (input, output, count) => runtime.wasm.js_clamp(type.id, input, output, count, min, max),
  );
}

function isFinite(runtime: Runtime, x: unknown, options: UnaryOptions) {
  checkIgnoredOptions(options, UNARY_OPTIONS, 'is_finite');
  const source = toFloats(runtime, x, 'is_finite: x');
  return stream(
    runtime,
    source,
    toTarget(runtime, options.out, source, UINT8),
    UINT8,
    (input, output, count) =>
      runtime.wasm.isobit_is_finite(runtime.context, input, output, count, runtime.error),
  );
}

export function createFunctions(runtime: Runtime): Functions {
  type Method = (x: unknown, options?: object) => unknown;
  const names = functionNames(runtime);
  const byName = new Map<string, Method>();
  names.forEach((name, i) => {
    byName.set(name, (x, options: UnaryOptions = NO_OPTIONS) =>
      tryFastPath(runtime, i + 1, x, options)
        ? options.out
        : applyFunction(runtime, i + 1, name, x, options),
    );
  });
  byName.set('clamp', (x, options = NO_OPTIONS) => clamp(runtime, x, options));
  byName.set('is_finite', (x, options = NO_OPTIONS) => isFinite(runtime, x, options));

  const camelCase = (name: string): string =>
    name.replace(/_(.)/g, (_, c: string) => c.toUpperCase());
  return {
    ...Object.fromEntries([...byName].map(([name, method]) => [camelCase(name), method])),
    functions: names.map((name, i) => ({
      name,
      hasModes: !!runtime.wasm.isobit_function_has_modes(i + 1),
    })),
    unary: (name: string, x: unknown, options?: object) =>
      (byName.get(name) ?? unknown(name, [...byName.keys()], 'unknown function'))(x, options),
  } as unknown as Functions;
}
