// Arithmetic on two float32 arrays, with NumPy's broadcasting.
import { FLOAT32 } from '../../core/arrays.js';
import { sizeOfShape } from '../../core/axis.js';
import { checkOptions } from '../../core/options.js';
import { type Runtime, WORD_BYTES } from '../../core/runtime.js';
import { copyIfAliased, checkOverlap, type Operand } from '../../core/tensor.js';
import { isobit_value } from '../../generated/structs.js';
import type { MaybeOutput, OutOption, Result } from '../types.js';
import {
  type DataOf,
  failOperands,
  type MaybeShaped,
  stageChunk,
  produce,
  type ShapedLike,
  type ShapedOperand,
  toShapedOperand,
  writeChunk,
} from './operands.js';

type Term = MaybeShaped<'float32'> | number;

/** Either side may be a number, which is rounded to float32. The result is of the first array's kind. */
export type BinaryFunction = <
  A extends Term,
  B extends Term,
  Out extends MaybeOutput<'float32'> = undefined,
>(
  a: A,
  b: B,
  options?: OutOption<Out>,
) => ShapedLike<A | B, Result<DataOf<A extends number ? B : A>, Out, 'float32'>>;

export interface Arithmetic {
  /** a + b. */
  add: BinaryFunction;
  /** a - b. */
  sub: BinaryFunction;
  /** a · b. */
  mul: BinaryFunction;
  /** a / b. */
  div: BinaryFunction;
  /** As `Math.min`: -0 is below +0, and any NaN gives NaN. */
  minimum: BinaryFunction;
  /** As `Math.max`. */
  maximum: BinaryFunction;
}

/** The C enum `isobit_arithmetic`, from its value 1 on. */
const NAMES = ['add', 'sub', 'mul', 'div', 'minimum', 'maximum'];

function toArithmeticOperand(runtime: Runtime, value: unknown, what: string): ShapedOperand {
  if (typeof value !== 'number') return toShapedOperand(runtime, value, what, FLOAT32);
  return Object.assign(toShapedOperand(runtime, [value], what, FLOAT32), { shape: [] });
}

/** Prepends dimensions of 1 to `shape`, up to `rank`. */
const padToRank = (shape: number[], rank: number): number[] =>
  shape.length < rank ? padToRank([1, ...shape], rank) : shape;

/**
 * Covers the result with tiles that fit a staging buffer. A tile is a range of one axis, with all
 * later axes in full, so each input's part of it is contiguous.
 */
function runTiled(
  runtime: Runtime,
  id: number,
  operands: ShapedOperand[],
  shape: number[],
  target: Operand,
) {
  const { wasm, context, error } = runtime;
  const rank = shape.length;
  const areaBytes = runtime.stagingBytes / 2;
  const isResident = !target.array && operands.every(({ array, length }) => !array || length === 1);
  const capacity = isResident ? Infinity : areaBytes / FLOAT32.size;
  const inputs = operands.map((source, i) => {
    checkOverlap(source, target);
    return {
      operand: copyIfAliased(source, target),
      dims: padToRank(source.shape, rank),
      staging: runtime.staging + (i + 1) * areaBytes,
      struct: runtime.reserve(isobit_value),
      tileShape: runtime.temporary(rank * WORD_BYTES),
    };
  });
  let axis = rank - 1;
  let inner = 1;
  while (axis > 0 && inner * (shape[axis] ?? 1) <= capacity) inner *= shape[axis--] ?? 1;
  const size = shape[axis] ?? 1;

  for (let start = 0, rows = 0; start < target.length; start += rows * inner) {
    rows = Math.min(Math.floor(capacity / inner), size - ((start / inner) % size));
    const [a = 0, b = 0] = inputs.map(({ operand, dims, staging, struct, tileShape }) => {
      const tile = dims.map((dim, i) => (i > axis ? dim : i < axis || dim === 1 ? 1 : rows));
      let offset = 0;
      for (let i = rank, index = start, stride = 1; i--; stride *= dims[i] ?? 1) {
        offset += (index % (dims[i] ?? 1)) * stride;
        index = Math.floor(index / (shape[i] ?? 1));
      }
      const data = stageChunk(runtime, operand, offset, sizeOfShape(tile), staging);
      runtime.setWords(tileShape, tile);
      runtime.store(isobit_value, struct, { dtype: FLOAT32.id, data, rank, shape: tileShape });
      return struct;
    });
    writeChunk(runtime, target, start, rows * inner, runtime.staging, (output) =>
      wasm.isobit_binary(context, id, a, b, output, rows * inner, error),
    );
  }
}

export function createArithmetic(runtime: Runtime): Arithmetic {
  const methods = NAMES.map((name, index) => {
    const method = (_: Runtime, a: unknown, b: unknown, options: OutOption = {}) => {
      checkOptions(options, ['out'], name);
      const operands = [toArithmeticOperand(runtime, a, 'a'), toArithmeticOperand(runtime, b, 'b')];
      if (operands.some(({ type }) => type !== FLOAT32))
        failOperands('TYPE', name, operands, 'both must be float32');
      const rank = Math.max(...operands.map(({ shape }) => shape.length));
      const [first = [], second = []] = operands.map(({ shape }) => padToRank(shape, rank));
      const shape = first.map((dim, i) => {
        const other = second[i] ?? 1;
        if (dim === 1 || other === 1 || dim === other) return dim === 1 ? other : dim;
        return failOperands('SHAPE', name, operands, 'those shapes do not broadcast');
      });
      const arraysFirst = typeof a === 'number' ? [...operands].reverse() : operands;
      return produce(runtime, arraysFirst, FLOAT32, shape, options.out, (target) =>
        runTiled(runtime, index + 1, operands, shape, target),
      );
    };
    return [name, method] as const;
  });
  return runtime.methods(Object.fromEntries(methods)) as Arithmetic;
}
