/** Why a call failed. These are the C library's statuses, without `ISOBIT_ERROR_`. */
export type ErrorCode =
  | 'ARGUMENT'
  | 'AXIS'
  | 'BACKEND'
  | 'BOUNDS'
  | 'CHANNELS'
  | 'DATA'
  | 'DOMAIN'
  | 'FORMAT'
  | 'LIMIT'
  | 'MEMORY'
  | 'MISMATCH'
  | 'NAN_BOUND'
  | 'OVERFLOW'
  | 'OVERLAP'
  | 'SCALE'
  | 'SHAPE'
  | 'SIZES'
  | 'STRIDE'
  | 'THREAD'
  | 'TYPE'
  | 'UNSUPPORTED'
  | 'ZERO_POINT'
  // Only in JavaScript:
  | 'DETACHED'
  | 'DISPOSED'
  | 'MODULE';

/**
 * What isobit throws. It is also a `RangeError` when something is too large, and a `TypeError` when
 * an array is of the wrong kind. Outputs are untouched, and the instance goes on working.
 */
export interface IsobitError extends Error {
  readonly code: ErrorCode;
}

const CLASSES: Partial<Record<ErrorCode, ErrorConstructor>> = {
  DETACHED: TypeError,
  TYPE: TypeError,
  LIMIT: RangeError,
  MEMORY: RangeError,
  OVERFLOW: RangeError,
};

export const CANNOT_COMPILE =
  "could not compile isobit's wasm: allow 'wasm-unsafe-eval' in the content security policy";

export function fail(code: ErrorCode, message: string): never {
  throw Object.assign(new (CLASSES[code] ?? Error)(message), { code });
}

export function hasCode(error: unknown, code: ErrorCode): boolean {
  return (error as Partial<IsobitError> | undefined)?.code === code;
}

/** A value as a message shows it: "'tanhh'", "1.5", "a Float64Array". */
export function describe(value: unknown): string {
  if (typeof value === 'string') return `'${value.slice(0, 80)}'`;
  if (Object(value) !== value) return String(value);
  const kind = Object.prototype.toString.call(value).slice('[object '.length, -1);
  return `${/^[AEIO]/.test(kind) ? 'an' : 'a'} ${kind}`;
}
