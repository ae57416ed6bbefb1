import { float16ToFloat32 } from 'npyjs';

import type { Run, TensorValues } from './types';

/** A tensor's values, dequantized or converted to float32. */
export function toFloat32({ ib }: Run, { data, scale, zeroPoint }: TensorValues): Float32Array {
  if (data instanceof Float32Array) return data;
  // An engine without Float16Array stores the bits of float16 values.
  if (data instanceof Uint16Array) return Float32Array.from(data, float16ToFloat32);
  const isQuantized = (data instanceof Int8Array || data instanceof Uint8Array) && scale > 0;
  return isQuantized
    ? ib.dequantize(data, { scale, zeroPoint })
    : Float32Array.from(data as ArrayLike<number | bigint>, Number);
}

/** From fractions of the model's input to fractions of the image. */
export function mapToImage({ image }: Run, x: number, y: number): [x: number, y: number] {
  if (!image) return [x, y];
  const { width, height, placement } = image;
  const [imageX, imageY] = placement.toPicture(x * placement.width, y * placement.height);
  return [imageX / width, imageY / height];
}

export function getClassName(index: number, names?: string[]): string {
  return names?.[index] || `class ${index}`;
}
