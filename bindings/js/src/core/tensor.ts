// Tensors that stay in wasm memory, and the arguments that may be either those or arrays.
import {
  type ArrayOf,
  BOOL,
  checkAttached,
  type Dtype,
  type Elements,
  type ElementType,
  FLOAT16,
  FLOAT32,
  fromPlainArray,
  type NewArrayOf,
  typeOfArray,
  TYPES,
  UINT8,
  viewAsFloat16,
} from './arrays.js';
import { DISPOSE, STATE, type UsingSupport } from './disposal.js';
import { describe, fail } from './errors.js';
import type { Runtime } from './runtime.js';

/**
 * Values that stay in wasm memory, so that a chain of calls copies nothing. It remains valid when
 * that memory grows, until you dispose of it.
 */
export interface Tensor<D extends Dtype = Dtype> extends UsingSupport {
  readonly dtype: D;
  readonly length: number;
  /** Copies the values into `out`, or into a new array. */
  read(out?: undefined): NewArrayOf[D];
  read<Out extends ArrayOf[D]>(out: Out): Out;
  read(out?: ArrayOf[D]): ArrayOf[D];
  /** Replaces all the values. */
  write(values: Input<D>): void;
  /** Frees the memory. Calling it again does nothing. */
  dispose(): void;
}

/** A typed array of type `D`. */
export type Typed<D extends Dtype> = ArrayOf[D] | (D extends 'uint8' ? Uint8ClampedArray : never);
/** Values outside wasm memory: a typed array, or a plain array that is converted to one. */
export type Values<D extends Dtype> =
  Typed<D> | readonly number[] | (D extends 'bool' ? readonly boolean[] : never);
/** Anything that a call can read. */
export type Input<D extends Dtype = Dtype> = Values<D> | Tensor<D>;
/** Anything that a call can write to. */
export type Output<D extends Dtype = Dtype> = Typed<D> | Tensor<D>;

/** Values with their dimensions, in row-major order. A scalar has the shape `[]`. */
export interface Shaped<Data> {
  data: Data;
  shape: number[];
  dtype: Dtype;
}

export function isShaped(
  value: unknown,
): value is { data: Input; shape: ArrayLike<number>; dtype?: Dtype } {
  return (
    typeof value === 'object' &&
    !!value &&
    !ArrayBuffer.isView(value) &&
    'data' in value &&
    'shape' in value
  );
}

/** A checked argument. It has an array or a pointer, and `value` is what the caller gets back. */
export interface Operand {
  readonly value: unknown;
  readonly type: ElementType;
  readonly length: number;
  readonly array: Elements | undefined;
  readonly pointer: number;
}

interface TensorState {
  readonly runtime: Runtime;
  /** Undefined once the tensor is disposed of. */
  operand: Operand | undefined;
}

export class ResidentTensor {
  readonly dtype: Dtype;
  readonly length: number;
  readonly [STATE]: () => TensorState;

  constructor(runtime: Runtime, type: ElementType, length: number) {
    this.dtype = type.name;
    this.length = length;
    const pointer = runtime.allocate(length * type.size);
    const state = { runtime, operand: { value: this, type, length, array: undefined, pointer } };
    this[STATE] = () => state;
    runtime.own(state, runtime.wasm.free, pointer);
  }

  static operand(tensor: ResidentTensor, runtime: Runtime, what: string): Operand {
    const state = tensor[STATE]();
    if (state.runtime !== runtime) {
      fail('ARGUMENT', `${what} is a tensor of another instance; pass its read() instead`);
    }
    const operand = state.operand ?? fail('DISPOSED', `${what} is a tensor that was disposed of`);
    // A caller who gave a proxy as `out` gets that proxy back.
    return operand.value === tensor ? operand : { ...operand, value: tensor };
  }

  read(out?: unknown): unknown {
    const { runtime } = this[STATE]();
    const source = toOperand(runtime, this, 'this');
    if (out === undefined) return new source.type.Array(getElements(runtime, source));
    copy(runtime, source, toExactOperand(runtime, out, 'out', source.type, source.length, false));
    return out;
  }

  write(values: unknown): void {
    const { runtime } = this[STATE]();
    const target = toOperand(runtime, this, 'this');
    copy(
      runtime,
      toExactOperand(runtime, values, 'values', target.type, target.length, true),
      target,
    );
  }

  dispose(): void {
    const state = this[STATE]();
    const { runtime, operand } = state;
    if (operand) runtime.release(state, runtime.wasm.free, operand.pointer);
    state.operand = undefined;
  }

  [DISPOSE](): void {
    this.dispose();
  }
}

export function arrayOperand(array: Elements, type: ElementType): Operand {
  return { value: array, type, length: array.length, array, pointer: 0 };
}

/**
 * Checks an argument. A plain array is converted to `plainType`, or refused without one. Bools have
 * no array of their own, so a Uint8Array holds them if `plainType` is bool. Likewise a Uint16Array
 * holds the bits of float16 values.
 */
export function toOperand(
  runtime: Runtime,
  value: unknown,
  what: string,
  plainType?: ElementType,
): Operand {
  const type = typeOfArray(value);
  if (type) {
    checkAttached(value as Elements, what);
    return arrayOperand(value as Elements, type === UINT8 && plainType === BOOL ? BOOL : type);
  }
  if (plainType === FLOAT16 && describe(value) === 'a Uint16Array') {
    checkAttached(value as Elements, what);
    return { ...arrayOperand(viewAsFloat16(value as Elements), FLOAT16), value };
  }
  if (value instanceof ResidentTensor) return ResidentTensor.operand(value, runtime, what);
  if (plainType && Array.isArray(value)) {
    return arrayOperand(fromPlainArray(value, plainType, what), plainType);
  }
  const kind = describe(value);
  if (kind === 'a Float64Array') {
    const advice = plainType ? `convert it with Float32Array.from(${what})` : 'use a Float32Array';
    fail('TYPE', `${what} is a Float64Array, but isobit works in float32: ${advice}`);
  }
  const types = TYPES.filter((valid) => valid !== FLOAT16 || plainType === FLOAT16);
  const arrays = [...new Set(types.map((valid) => valid.Array.name))].join(', ');
  fail('TYPE', `${what} is ${kind}; it must be a tensor or a typed array (${arrays})`);
}

export function checkType(operand: Operand, what: string, ...valid: ElementType[]): Operand {
  if (valid.includes(operand.type)) return operand;
  const actual = operand.array ? describe(operand.array) : 'a tensor';
  const expected = valid.map((type) => `${type.name} (${type.Array.name})`).join(' or ');
  fail('TYPE', `${what} is ${actual} of ${operand.type.name} values, but must be ${expected}`);
}

export function toFloats(runtime: Runtime, value: unknown, what: string): Operand {
  return checkType(toOperand(runtime, value, what, FLOAT32), what, FLOAT32);
}

/** An argument whose type is known beforehand. */
export function toTypedOperand(
  runtime: Runtime,
  value: unknown,
  what: string,
  type: ElementType,
  mayBePlain: boolean,
): Operand {
  const rejectsPlain = !mayBePlain && ((type !== BOOL && type !== FLOAT16) || Array.isArray(value));
  const operand = toOperand(runtime, value, what, rejectsPlain ? undefined : type);
  return operand.type === type ? operand : checkType(operand, what, type);
}

export function checkLength(operand: Operand, what: string, length: number, advice = ''): Operand {
  if (operand.length === length) return operand;
  fail('SHAPE', `${what} has ${operand.length} values, but must have ${length}${advice}`);
}

/** An argument whose type and length are known beforehand. */
export function toExactOperand(
  runtime: Runtime,
  value: unknown,
  what: string,
  type: ElementType,
  length: number,
  mayBePlain: boolean,
): Operand {
  return checkLength(toTypedOperand(runtime, value, what, type, mayBePlain), what, length);
}

/** Whether two arrays would overlap in part, if they were on one buffer. */
function offsetsOverlap({ array: a, type, length }: Operand, output: Operand): boolean {
  const b = output.array;
  const hasSameLayout = type.size === output.type.size && length === output.length;
  // Each of these getters is slow beside a short call, and `buffer` is the slowest.
  if (!a || !b || a === b || (hasSameLayout && a.byteOffset === b.byteOffset)) return false;
  return a.byteOffset + a.byteLength > b.byteOffset && b.byteOffset + b.byteLength > a.byteOffset;
}

/** The output may be the input. No other overlap is allowed. */
export function checkOverlap(input: Operand, output: Operand): void {
  if (offsetsOverlap(input, output) && input.array?.buffer === output.array?.buffer) {
    fail('OVERLAP', 'out overlaps the input in part; it must be the same array or a separate one');
  }
}

/**
 * The input, or a copy if writing the output could change it. Two SharedArrayBuffers may alias the
 * same memory, and there is no way to test for that.
 */
export function copyIfAliased(input: Operand, output: Operand): Operand {
  const { array, type } = input;
  const isShared = (operand: Operand): boolean =>
    describe(operand.array?.buffer) === 'a SharedArrayBuffer';
  const mayOverlap = array && offsetsOverlap(input, output) && isShared(input) && isShared(output);
  return mayOverlap ? arrayOperand(new type.Array(array), type) : input;
}

/** A new array or tensor for a result. */
export function createOperand(
  runtime: Runtime,
  type: ElementType,
  length: number,
  isResident: boolean,
): Operand {
  return isResident
    ? toOperand(runtime, new ResidentTensor(runtime, type, length), 'the result')
    : arrayOperand(new type.Array(length), type);
}

/** Frees a result of `createOperand` that the caller will never see. */
export function discard({ value }: Operand): void {
  if (value instanceof ResidentTensor) value.dispose();
}

/** For a tensor this is a view of wasm memory, which goes stale at the next allocation. */
export function getElements(runtime: Runtime, { array, type, pointer, length }: Operand): Elements {
  return array ?? runtime.view(type, pointer, length);
}

export function copy(runtime: Runtime, source: Operand, target: Operand): void {
  getElements(runtime, target).set(getElements(runtime, source));
}

/** The operand's address in wasm memory, where an array is copied until the scope ends. */
export function pointerTo(runtime: Runtime, { type, array, pointer }: Operand): number {
  return array ? runtime.copyIn(type, array) : pointer;
}
