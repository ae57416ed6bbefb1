// Dot product, matmul and search, in float32 or exact int8.
import { FLOAT32, INT8, INT32, INT64 } from '../../core/arrays.js';
import { checkOptions, integer } from '../../core/options.js';
import type { Runtime } from '../../core/runtime.js';
import { getElements, pointerTo, type Shaped } from '../../core/tensor.js';
import { rank } from '../ranking.js';
import type { DtypeOf, MaybeOutput, OutOption, Result, ShapedInput } from '../types.js';
import {
  type DataOf,
  forEachOperandChunk,
  forEachRowChunk,
  failOperands,
  type MaybeShaped,
  produce,
  type ShapedOperand,
  toShapedOperand,
  writeChunk,
} from './operands.js';
import { computeSum } from './reductions.js';

type Factor = 'float32' | 'int8';
type ProductType<A> = DtypeOf<DataOf<A>> extends 'int8' ? 'int32' : 'float32';

export interface Products {
  /** Of two vectors. For float32 it is the `sum` of the rounded products, and for int8 it is exact. */
  dot(a: MaybeShaped<Factor>, b: MaybeShaped<Factor>): number;

  /**
   * `[..., depth]` times `[depth, columns]` or `[depth]`. float32 adds each result's terms in
   * order, and int8 gives int32, exactly.
   */
  matmul<A extends MaybeShaped<Factor>, Out extends MaybeOutput<ProductType<A>> = undefined>(
    a: A,
    b: MaybeShaped<Factor>,
    options?: OutOption<Out>,
  ): Shaped<Result<DataOf<A>, Out, ProductType<A>>>;

  /** The `k` rows of a table that have the largest `dot` with the query, in the order of `topK`. */
  search(
    table: ShapedInput<Factor>,
    query: MaybeShaped<Factor>,
    k: number,
  ): { index: number; value: number }[];
}

/** A plain array on the right takes the type of the left. */
function toMatmulOperands(
  runtime: Runtime,
  name: string,
  a: unknown,
  b: unknown,
  [first, second] = ['a', 'b'],
): [ShapedOperand, ShapedOperand] {
  const left = toShapedOperand(runtime, a, first, FLOAT32);
  const isInt8 = left.type === INT8;
  const right = toShapedOperand(runtime, b, second, isInt8 ? INT8 : FLOAT32);
  if (left.type !== right.type || (!isInt8 && left.type !== FLOAT32))
    failOperands('TYPE', name, [left, right], 'both must be float32, or both int8');
  return [left, right];
}

/** A model's `[1, 384]` is a vector too. */
const isVector = ({ shape }: ShapedOperand): boolean => shape.filter((dim) => dim !== 1).length < 2;

function dot(runtime: Runtime, left: unknown, right: unknown): number {
  const [a, b] = toMatmulOperands(runtime, 'dot', left, right);
  if (a.length !== b.length || !isVector(a) || !isVector(b))
    failOperands('SHAPE', 'dot', [a, b], 'they must be vectors of one length');
  if (a.type === FLOAT32) return computeSum(runtime, a, b);
  const { wasm, context, error } = runtime;
  const result = runtime.temporary(INT64.size);
  let total = 0;
  forEachOperandChunk(runtime, a, b, (first, second, count) => {
    runtime.check(wasm.isobit_dot(context, INT8.id, first, 1, count, second, result, error));
    total += Number(runtime.view(INT64, result, 1)[0]);
  });
  return total;
}

function matmul(runtime: Runtime, left: unknown, right: unknown, options: OutOption = {}) {
  checkOptions(options, ['out'], 'matmul');
  const [a, b] = toMatmulOperands(runtime, 'matmul', left, right);
  const [depth, ...last] = b.shape;
  if (depth === undefined || depth !== a.shape.at(-1) || last.length > 1)
    failOperands('SHAPE', 'matmul', [a, b], 'they must be [..., depth] and [depth, columns]');
  const { wasm, context, error } = runtime;
  const [columns = 1] = last;
  const type = a.type === INT8 ? INT32 : FLOAT32;
  const shape = [...a.shape.slice(0, -1), ...last];
  return produce(runtime, [{ ...a, hasShape: true }], type, shape, options.out, (target) => {
    const { length } = target;
    const [first, second] = [pointerTo(runtime, a), pointerTo(runtime, b)];
    const staging = runtime.temporary(target.array?.byteLength ?? 0);
    writeChunk(runtime, target, 0, length, staging, (output) =>
      wasm.isobit_matmul(
        context,
        a.type.id,
        first,
        second,
        output,
        length && length / columns,
        depth,
        columns,
        error,
      ),
    );
  });
}

/** `isobit_search` in separate steps, so that an array's rows can be staged chunk by chunk. */
function search(runtime: Runtime, left: unknown, right: unknown, k: number) {
  const [table, query] = toMatmulOperands(runtime, 'search', left, right, ['table', 'query']);
  const [rows = 0, length] = table.shape;
  if (table.shape.length !== 2 || length !== query.length || !isVector(query))
    failOperands('SHAPE', 'search', [table, query], 'they must be [rows, length] and [length]');
  const resultCount = Math.min(integer(k, 'ARGUMENT', 'k', 0), rows);
  const { wasm, context, error } = runtime;
  const type = table.type === INT8 ? INT64 : FLOAT32;
  const vector = pointerTo(runtime, query);
  const pointer = runtime.temporary(rows * type.size);
  forEachRowChunk(runtime, table, rows, (chunk, first, count) => {
    const results = pointer + first * type.size;
    runtime.check(
      wasm.isobit_dot(context, table.type.id, chunk, count, length, vector, results, error),
    );
  });
  const scores = { value: undefined, type, length: rows, array: undefined, pointer };
  const best = rank(runtime, scores, resultCount);
  const values = getElements(runtime, scores);
  return best.map((index) => ({ index, value: Number(values[index]) }));
}

export function createProducts(runtime: Runtime): Products {
  return runtime.methods({ dot, matmul, search }) as Products;
}
