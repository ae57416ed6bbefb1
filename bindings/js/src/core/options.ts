// Validation of non-array arguments. Wasm would silently wrap or truncate a number that does not
// fit.
import { describe, type ErrorCode, fail } from './errors.js';

export const MAX_INT32 = 0x7fffffff;

/** Fails if `options` is not an object, or has a key outside `valid` and `ignored`. */
export function checkOptions(
  options: unknown,
  valid: readonly string[],
  what: string,
  ignored?: readonly string[],
): void {
  if (typeof options !== 'object' || !options || ArrayBuffer.isView(options)) {
    const keys = valid.join(', ');
    fail('ARGUMENT', `${what}: expected an object of options (${keys}), not ${describe(options)}`);
  }
  for (const key in options) {
    if (!valid.includes(key) && !ignored?.includes(key))
      unknown(key, valid, `${what}: unknown option`);
  }
}

/** `arrays.map(call)` passes an index, which would be taken for the second parameter, and then the list. */
export function rejectMapArguments(extra: unknown, name: string): void {
  if (!Array.isArray(extra)) return;
  fail(
    'ARGUMENT',
    `${name} takes two arguments, but map gives it three; use map((x) => ib.${name}(x, …))`,
  );
}

export function unknown(name: unknown, valid: readonly string[], prefix: string): never {
  fail('ARGUMENT', `${prefix} ${describe(name)}; the valid ones are ${valid.join(', ')}`);
}

/** The index of `name` in `valid`, which lists a C enum in order. The first is the default. */
export function enumValue(
  name: string | undefined,
  valid: readonly string[],
  what: string,
): number {
  const value = name === undefined ? 0 : valid.indexOf(name);
  return value < 0 ? unknown(name, valid, `unknown ${what}`) : value;
}

export function integer(value: unknown, code: ErrorCode, what: string, min = ~MAX_INT32): number {
  if (typeof value !== 'number' || !Number.isInteger(value)) {
    fail(code, `${what} must be an integer, not ${describe(value)}`);
  }
  if (value < min || value > MAX_INT32) {
    const isSize = min >= -1 && value > 0;
    fail(isSize ? 'OVERFLOW' : code, `${what} must be from ${min} to ${MAX_INT32}, not ${value}`);
  }
  return value;
}

export function number(value: unknown, code: ErrorCode, what: string): number {
  if (typeof value === 'number') return value;
  fail(code, `${what} must be a number, not ${describe(value)}`);
}

export function flag(value: unknown, what: string): number {
  if (value === undefined || typeof value === 'boolean') return value ? 1 : 0;
  fail('ARGUMENT', `${what} must be true or false, not ${describe(value)}`);
}

/** A copy of an array or typed array, in which holes have become `undefined`. */
export function list<T>(value: ArrayLike<T> | undefined, what: string): T[] {
  if (Array.isArray(value) || ArrayBuffer.isView(value)) return Array.from(value as ArrayLike<T>);
  fail('ARGUMENT', `${what} must be an array, not ${describe(value)}`);
}
