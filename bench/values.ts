// Inputs for the implementations, and checks of what they return.
import settings from './functions.json';

/** Seeded values from -10 to 10, or from the part of that in the function's domain. */
export function generateValues(name: string, count = settings.count): Float32Array<ArrayBuffer> {
  const [low = -10, high = 10] = (settings.domains as Record<string, number[]>)[name] ?? [];
  const values = new Float32Array(count);
  for (let i = 0, state = 1; i < count; i++) {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    values[i] = low + ((high - low) * state) / 2 ** 32;
  }
  return values;
}

type Check = (actual: ArrayLike<number>) => string | undefined;

/** Each value may be off by `tolerance`, times its magnitude where that is above 1. */
export function closeTo(expected: ArrayLike<number>, tolerance: number): Check {
  return (actual) => {
    if (actual.length !== expected.length) return `${actual.length} values, not ${expected.length}`;
    for (let i = 0; i < expected.length; i++) {
      const [element, reference] = [actual[i]!, expected[i]!];
      if (Math.abs(element - reference) <= tolerance * Math.max(1, Math.abs(reference))) continue;
      return `value ${i} is ${element}, not ${reference}`;
    }
    return undefined;
  };
}

export const equalTo = (expected: ArrayLike<number>): Check => closeTo(expected, 0);
