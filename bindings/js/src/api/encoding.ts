// Quantization parameters of int8 and uint8 arrays.
import { type Dtype, type ElementType, INT8, typeNamed, UINT8 } from '../core/arrays.js';
import { fail } from '../core/errors.js';
import { checkOptions, integer, number } from '../core/options.js';
import type { Runtime } from '../core/runtime.js';
import type { Pointer } from '../core/struct.js';
import { checkType, type Operand, toOperand } from '../core/tensor.js';
import { isobit_encoding } from '../generated/structs.js';

/**
 * A quantized value q dequantizes to `scale * (q - zeroPoint)`. An entry of a model's `inputs` or
 * `outputs` is a valid encoding.
 */
export interface Encoding<D extends Dtype = Dtype> {
  /** Finite and above zero. */
  scale: number;
  /** An integer in the type's range. By default 0. */
  zeroPoint?: number | undefined;
  /** `int8` or `uint8`. By default that of the quantized array, or else `int8`. */
  dtype?: D | undefined;
}

/** The encoding of an output, which can be clamped to a narrower range. */
export interface OutputEncoding<D extends Dtype = Dtype> extends Encoding<D> {
  /** The minimum quantized value to write. */
  min?: number | undefined;
  /** The maximum quantized value to write. */
  max?: number | undefined;
}

export const INPUT_KEYS = ['scale', 'zeroPoint', 'dtype'];
export const OUTPUT_KEYS = [...INPUT_KEYS, 'min', 'max'];
/** The other keys of a model's tensor description, which an encoding may carry. */
export const DESCRIPTION_KEYS = [
  'name',
  'shape',
  'dimensions',
  'normalization',
  'normalizationBasis',
  'labels',
];

export function checkEncoding(encoding: unknown, keys: readonly string[], what: string): void {
  checkOptions(encoding, keys, what, DESCRIPTION_KEYS);
}

export function getQuantizedType(dtype: Dtype | undefined, fallback: ElementType): ElementType {
  return dtype === undefined ? fallback : typeNamed(dtype, [INT8, UINT8]);
}

/** An operand of type `dtype`, or of either int8 or uint8 if that is undefined. */
export function toQuantizedOperand(
  runtime: Runtime,
  value: unknown,
  what: string,
  dtype?: Dtype,
): Operand {
  const declaredType = getQuantizedType(dtype, INT8);
  const operand = toOperand(runtime, value, what, declaredType);
  return dtype ? checkType(operand, what, declaredType) : checkType(operand, what, INT8, UINT8);
}

/** The fields of an `isobit_encoding`. The C library checks their ranges. */
export function encodingFields(encoding: OutputEncoding, type: ElementType) {
  const typeMin = type === INT8 ? -128 : 0;
  const { min = typeMin, max = typeMin + 255 } = encoding;
  if (Number.isNaN(min) || Number.isNaN(max))
    fail('NAN_BOUND', `min is ${min} and max is ${max}; omit a bound instead of passing NaN`);
  return {
    dtype: type.id,
    scale: number(encoding.scale, 'SCALE', 'scale'),
    zero_point: integer(encoding.zeroPoint ?? 0, 'ZERO_POINT', 'zeroPoint'),
    clamp: true,
    min: integer(min, 'BOUNDS', 'min'),
    max: integer(max, 'BOUNDS', 'max'),
  };
}

/** A temporary `isobit_encoding`. */
export function encodingStruct(
  runtime: Runtime,
  encoding: OutputEncoding,
  type: ElementType,
): Pointer<'isobit_encoding'> {
  return runtime.struct(isobit_encoding, encodingFields(encoding, type));
}
