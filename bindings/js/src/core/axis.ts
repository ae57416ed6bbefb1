// Views an array as [outer, channels, inner] around one of its axes.
import { isobit_axis } from '../generated/structs.js';
import { fail } from './errors.js';
import { integer, list, MAX_INT32 } from './options.js';
import { type Runtime, WORD_BYTES } from './runtime.js';
import type { Tiling } from './stream.js';
import type { Pointer } from './struct.js';

export interface AxisOptions {
  /** The array's dimensions, in row-major order. */
  shape?: ArrayLike<number> | undefined;
  /** From 0, or counted from the end if negative. By default the last. */
  axis?: number | undefined;
}

export interface Axis {
  readonly outer: number;
  readonly channels: number;
  readonly inner: number;
}

const product = (dimensions: readonly number[]): number =>
  dimensions.includes(0) ? 0 : dimensions.reduce((a, b) => a * b, 1);

export function toShape(shape: ArrayLike<number> | undefined, what = 'shape'): number[] {
  return list(shape, what).map((size, i) => integer(size, 'SHAPE', `${what}[${i}]`, 0));
}

export function sizeOfShape(shape: readonly number[]): number {
  const size = product(shape);
  return size > MAX_INT32 ? fail('OVERFLOW', `shape [${shape.join(', ')}] is too large`) : size;
}

/** Without a shape, the array is rows of `rowLength` elements, or else one row. */
export function toAxis(options: AxisOptions, length: number, rowLength?: number): Axis {
  let shape = [length];
  if (options.shape !== undefined) {
    shape = toShape(options.shape);
  } else if (rowLength !== undefined) {
    if (length % rowLength) {
      fail('SHAPE', `${length} values are not whole rows of ${rowLength} channels`);
    }
    shape = [rowLength && length / rowLength, rowLength];
    if (!rowLength) fail('CHANNELS', 'the channel count is 0; there must be at least one channel');
  }
  const shapeText = `shape [${shape.join(', ')}]`;
  if (product(shape) !== length) {
    fail('SHAPE', `${shapeText} holds ${sizeOfShape(shape)} values, but there are ${length}`);
  }
  const requestedAxis = integer(options.axis ?? -1, 'AXIS', 'axis');
  const axis = requestedAxis < 0 ? requestedAxis + shape.length : requestedAxis;
  const channels = shape[axis] ?? fail('AXIS', `${shapeText} has no axis ${requestedAxis}`);
  const inner = length ? product(shape.slice(axis + 1)) : 1;
  return { outer: length && length / (channels * inner), channels, inner };
}

/** Returns a function that fills a temporary `isobit_axis` with the dimensions that it is given. */
export function axisStruct(runtime: Runtime): (axis: Axis) => Pointer<'isobit_axis'> {
  const shape = runtime.temporary(3 * WORD_BYTES);
  const struct = runtime.struct(isobit_axis, { shape, rank: 3, axis: 1 });
  return ({ outer, channels, inner }) => {
    runtime.setWords(shape, [outer, channels, inner]);
    return struct;
  };
}

/** Tiles that are themselves arrays with such an axis: whole rows, whole channels or part of one. */
export function createTiling({ channels, inner }: Axis): Tiling {
  const row = channels * inner;
  return (start, capacity) => {
    if (capacity >= row) return capacity - (capacity % row);
    if (capacity >= inner) return Math.min(capacity - (capacity % inner), row - (start % row));
    return Math.min(capacity, inner - (start % inner));
  };
}

/** The dimensions of one of those tiles, and the channel at which it starts. */
export function getTile(
  { channels, inner }: Axis,
  start: number,
  count: number,
): Axis & { first: number } {
  const row = channels * inner;
  const first = count && Math.floor(start / inner) % channels;
  if (!count || count >= row) return { outer: count && count / row, channels, inner, first };
  if (count >= inner) return { outer: 1, channels: count / inner, inner, first };
  return { outer: 1, channels: 1, inner: count, first };
}
