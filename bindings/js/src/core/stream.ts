// Runs a kernel over an array of any length, one chunk at a time, so that wasm memory stays small.
import type { Elements, ElementType } from './arrays.js';
import { type Pool, type Runtime, CHUNK_BYTES } from './runtime.js';
import {
  copyIfAliased,
  checkOverlap,
  createOperand,
  discard,
  getElements,
  type Operand,
  toExactOperand,
} from './tensor.js';

/** Handles `count` elements, the first of which is at index `start` of the array. Returns a status. */
export type Kernel = (input: number, output: number, count: number, start: number) => number;

/**
 * The element count of the tile at index `start`. A result above `capacity` allocates a larger
 * buffer.
 */
export type Tiling = (start: number, capacity: number) => number;

export function slice(array: Elements, start: number, count: number): Elements {
  return count === array.length ? array : array.subarray(start, start + count);
}

/** The checked `out` option, if there is one. */
export function toTarget(
  runtime: Runtime,
  out: unknown,
  source: Operand,
  type: ElementType,
): Operand | undefined {
  if (out === undefined) return undefined;
  const target = toExactOperand(runtime, out, 'out', type, source.length, false);
  checkOverlap(source, target);
  return target;
}

/**
 * Applies `kernel` to `source`, and returns `target`, or a new result of the source's kind. The
 * kernel runs even on an empty array, so that it checks its parameters. A tiling needs a scope.
 */
export function stream(
  runtime: Runtime,
  source: Operand,
  target: Operand | undefined,
  type: ElementType,
  kernel: Kernel,
  tiling?: Tiling,
): unknown {
  const { array, length } = source;
  const capacity = runtime.stagingBytes / Math.max(source.type.size, type.size);
  if (array && length <= capacity && (!target || target.array)) {
    // The usual short call. A new array made from a view is not zeroed first.
    const output = runtime.staging + runtime.stagingBytes;
    runtime.write(source.type, runtime.staging, array);
    runtime.check(kernel(runtime.staging, output, length, 0));
    const values = runtime.view(type, output, length);
    target?.array?.set(values);
    return target ? target.value : new type.Array(values);
  }

  const result = target ?? createOperand(runtime, type, length, !array);
  try {
    if (array ?? result.array)
      streamChunks(runtime, copyIfAliased(source, result), result, kernel, capacity, tiling);
    else runtime.check(kernel(source.pointer, result.pointer, length, 0));
  } catch (error) {
    if (!target) discard(result);
    throw error;
  }
  return result.value;
}

function streamChunks(
  runtime: Runtime,
  source: Operand,
  target: Operand,
  kernel: Kernel,
  capacity: number,
  tiling: Tiling | undefined,
): void {
  const { length } = source;
  const inSize = source.type.size;
  const outSize = target.type.size;
  const first = tiling && length ? tiling(0, capacity) : capacity;
  const inputBuffer = first > capacity ? runtime.temporary(first * inSize) : runtime.staging;
  // Working in place halves the cache footprint of a chunk.
  const outputBuffer = inSize === outSize ? inputBuffer : runtime.staging + runtime.stagingBytes;

  let start = 0;
  do {
    const count = Math.min(length - start, start && tiling ? tiling(start, capacity) : first);
    if (source.array) runtime.write(source.type, inputBuffer, slice(source.array, start, count));
    const input = source.array ? inputBuffer : source.pointer + start * inSize;
    const output = target.array ? outputBuffer : target.pointer + start * outSize;
    runtime.check(kernel(input, output, count, start));
    target.array?.set(runtime.view(target.type, output, count), start);
    start += count;
  } while (start < length);
}

/** Calls `visit` with a copy of each chunk of `source`, which it may overwrite. */
export function forEachChunk(
  runtime: Runtime,
  source: Operand,
  visit: (chunk: number, count: number, start: number) => void,
): void {
  const capacity = runtime.stagingBytes / source.type.size;
  for (let start = 0; start < source.length; start += capacity) {
    const count = Math.min(capacity, source.length - start);
    runtime.write(source.type, runtime.staging, slice(getElements(runtime, source), start, count));
    visit(runtime.staging, count, start);
  }
}

/**
 * Streams through a ring of chunk buffers, so that workers compute while this thread copies. `task`
 * gets a chunk's address and its element count, works in place, and cannot fail.
 */
export function pipeline(
  runtime: Runtime,
  pool: Pool,
  type: ElementType,
  source: Elements,
  target: Elements,
  task: number,
): void {
  const capacity = CHUNK_BYTES / type.size;
  const ring = runtime.stagingBytes / CHUNK_BYTES;
  const total = Math.ceil(source.length / capacity);
  const getChunkAddress = (part: number): number => runtime.staging + (part % ring) * CHUNK_BYTES;
  const getChunkLength = (part: number): number =>
    Math.min(capacity, source.length - part * capacity);
  const jobs: number[] = [];

  for (let next = 0; next < total + ring; next++) {
    const oldest = next - ring;
    if (oldest >= 0) {
      pool.finish(jobs[oldest % ring] ?? 0);
      target.set(
        runtime.view(type, getChunkAddress(oldest), getChunkLength(oldest)),
        oldest * capacity,
      );
    }
    if (next < total) {
      runtime.write(
        type,
        getChunkAddress(next),
        slice(source, next * capacity, getChunkLength(next)),
      );
      jobs[next % ring] = pool.post(task, getChunkAddress(next), getChunkLength(next));
    }
  }
}
