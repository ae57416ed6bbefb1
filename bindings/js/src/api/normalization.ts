// What a pixel value becomes before it is quantized.
import { fail } from '../core/errors.js';
import { checkOptions, enumValue, list, number } from '../core/options.js';

/**
 * What a pixel value p from 0 to 255 becomes before it is quantized: `unit` is p / 255, `signed` is
 * from -1 to 1, and `imagenet` uses ImageNet's mean and deviation. With `raw` the element is p
 * itself, or p - 128 for int8.
 */
export type Normalization = 'raw' | 'unit' | 'signed' | 'imagenet';

/** `(p - mean) / deviation`, in pixel values from 0 to 255. Each has 1 value, or 3 for RGB. */
export interface CustomNormalization {
  mean: ArrayLike<number>;
  deviation: ArrayLike<number>;
}

/** The C enum `isobit_normalization`, but for its last value, which stands for a custom one. */
export const NORMALIZATIONS = ['auto', 'raw', 'unit', 'signed', 'imagenet'];

/** One value or three, as three. */
export function toRgb<T>(argument: ArrayLike<T>, what: string): T[] {
  const values = list(argument, what);
  if (values.length === 1) values.push(...values, ...values);
  if (values.length !== 3) fail('SHAPE', `${what} must have 1 or 3 values, not ${values.length}`);
  return values;
}

/** Those fields of an `isobit_image_options`. */
export function normalizationFields(argument: string | CustomNormalization | undefined) {
  if (typeof argument !== 'object') {
    return {
      normalization: enumValue(argument, NORMALIZATIONS, 'normalization'),
      mean: [],
      deviation: [],
    };
  }
  checkOptions(argument, ['mean', 'deviation'], 'normalization');
  const perChannel = (key: keyof CustomNormalization): number[] =>
    toRgb(argument[key], key).map((value) => number(value, 'ARGUMENT', key));
  return {
    normalization: NORMALIZATIONS.length,
    mean: perChannel('mean'),
    deviation: perChannel('deviation'),
  };
}
