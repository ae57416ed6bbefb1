// Element types, and the conversion of callers' arrays.
import { describe, fail } from './errors.js';

/** `Float16Array`, if the program's TypeScript libraries declare it. */
type DeclaredFloat16Array = typeof globalThis extends {
  Float16Array: { prototype: infer Instance extends { slice(): unknown } };
}
  ? Instance
  : never;

/** The typed array that holds each element type. */
export interface ArrayOf {
  float32: Float32Array;
  /** A `Float16Array` if the engine has one, and otherwise the bits. Inputs may be either. */
  float16: DeclaredFloat16Array | Uint16Array;
  int8: Int8Array;
  uint8: Uint8Array;
  int32: Int32Array;
  int64: BigInt64Array;
  /** Each element is 0 or 1. */
  bool: Uint8Array;
}

/** The same arrays as calls make them: on an `ArrayBuffer`, never on shared memory. */
export type NewArrayOf = { [D in Dtype]: ReturnType<ArrayOf[D]['slice']> };

/** An element type. */
export type Dtype = keyof ArrayOf;
export type TypedArray = ArrayOf[Dtype];

/** Bytes, such as a file's: a buffer, or any view of one at any offset. */
export type Bytes = ArrayBufferLike | ArrayBufferView;

/** What the typed arrays have in common, for code that moves elements without reading them. */
export interface Elements extends ArrayBufferView {
  readonly length: number;
  readonly [index: number]: number | bigint;
  set(source: ArrayLike<number | bigint>, offset?: number): void;
  subarray(begin: number, end: number): Elements;
}

export interface ElementType {
  readonly name: Dtype;
  /** Its value in the C enum `isobit_dtype`. */
  readonly id: number;
  readonly size: number;
  readonly Array: {
    new (lengthOrSource: number | Elements): Elements;
    new (buffer: ArrayBufferLike, byteOffset: number, length: number): Elements;
    readonly name: string;
  };
}

function elementType(name: Dtype, id: number, Array: { BYTES_PER_ELEMENT: number }): ElementType {
  return {
    name,
    id,
    size: Array.BYTES_PER_ELEMENT,
    Array: Array as unknown as ElementType['Array'],
  };
}

export const FLOAT32 = elementType('float32', 1, Float32Array);
export const INT8 = elementType('int8', 2, Int8Array);
export const UINT8 = elementType('uint8', 3, Uint8Array);
export const INT32 = elementType('int32', 4, Int32Array);
export const INT64 = elementType('int64', 5, BigInt64Array);
export const BOOL = elementType('bool', 6, Uint8Array);
export const FLOAT16 = elementType('float16', 7, findFloat16Array() ?? Uint16Array);
export const TYPES = [FLOAT32, INT8, UINT8, INT32, INT64, BOOL, FLOAT16];

/** A polyfill does not count, since it is not a typed array. */
function findFloat16Array(): Uint16ArrayConstructor | undefined {
  const { Float16Array: Native } = globalThis as unknown as {
    Float16Array?: Uint16ArrayConstructor;
  };
  return Native && ArrayBuffer.isView(new Native(0)) ? Native : undefined;
}

/** Views the bits in a Uint16Array as this engine's float16 array. */
export function viewAsFloat16({ buffer, byteOffset, length }: Elements): Elements {
  return new FLOAT16.Array(buffer, byteOffset, length);
}

/** Rounds to the nearest float16, with ties to even, and returns its bits. */
function toFloat16Bits(value: number): number {
  if (Number.isNaN(value)) return 0x7e00;
  // In units of the smallest subnormal. 2^16 has the encoding of infinity.
  let significand = Math.min(Math.abs(value), 65536) * 0x1000000;
  let exponent = 0;
  for (; significand >= 2048; significand /= 2) exponent++;
  // A sum of at least 2^52 has no fraction bits. The implicit bit increments the exponent.
  const rounded = significand + 0x10000000000000 - 0x10000000000000;
  return (value < 0 || Object.is(value, -0) ? 0x8000 : 0) + (exponent << 10) + rounded;
}

export function typeWithId(id: number): ElementType | undefined {
  return TYPES.find((type) => type.id === id);
}

export function typeNamed(name: unknown, valid: readonly ElementType[] = TYPES): ElementType {
  for (const type of valid) if (type.name === name) return type;
  const names = valid.map((type) => type.name).join(', ');
  fail('TYPE', `dtype cannot be ${describe(name)} here; the valid ones are ${names}`);
}

/** Uses toStringTag, because `instanceof` fails for arrays from an iframe or a test sandbox. */
export function typeOfArray(value: unknown): ElementType | undefined {
  if (!ArrayBuffer.isView(value)) return undefined;
  switch ((value as Uint8Array)[Symbol.toStringTag] as string) {
    case 'Float32Array':
      return FLOAT32;
    case 'Float16Array':
      return FLOAT16;
    case 'Int8Array':
      return INT8;
    case 'Uint8Array':
    case 'Uint8ClampedArray':
      return UINT8;
    case 'Int32Array':
      return INT32;
    case 'BigInt64Array':
      return INT64;
    default:
      return undefined;
  }
}

/** Rejects a detached or out-of-bounds array, which would otherwise be treated as empty. */
export function checkAttached(array: Elements, what: string): void {
  try {
    if (!array.length) (array as unknown as Uint8Array).keys();
  } catch {
    failDetached(what);
  }
}

function failDetached(what: string): never {
  fail('DETACHED', `${what} is detached: its buffer was transferred or resized`);
}

/** Converts a plain array. Floats are rounded, but an integer that would change is refused. */
export function fromPlainArray(
  values: readonly unknown[],
  type: ElementType,
  what: string,
): Elements {
  const array = new (
    type === FLOAT16 ? (Uint16Array as unknown as ElementType['Array']) : type.Array
  )(values.length);
  const elements = array as unknown as (number | bigint)[];
  for (let i = 0; i < values.length; i++) {
    const element = values[i];
    let value = element;
    if (type === INT64 && Number.isInteger(element)) value = BigInt(element as number);
    if (type === FLOAT16 && typeof element === 'number') value = toFloat16Bits(element);
    if (type === BOOL)
      value = element === true || element === 1 ? 1 : element === false || element === 0 ? 0 : NaN;
    const isRightKind = typeof value === (type === INT64 ? 'bigint' : 'number');
    if (isRightKind) elements[i] = value as number | bigint;
    if (!isRightKind || (type !== FLOAT32 && elements[i] !== value)) {
      fail('TYPE', `${what}[${i}] is ${describe(element)}, which is no ${type.name} value`);
    }
  }
  return type === FLOAT16 ? viewAsFloat16(array) : array;
}

export function toBytes(value: Bytes, what: string): Uint8Array {
  const isView = ArrayBuffer.isView(value);
  if (!isView && !describe(value).endsWith('ArrayBuffer')) {
    fail('TYPE', `${what} must be an ArrayBuffer or a view of one, not ${describe(value)}`);
  }
  if (isView && 'length' in value) checkAttached(value as Elements, what);
  try {
    return isView
      ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
      : new Uint8Array(value);
  } catch {
    failDetached(what);
  }
}
