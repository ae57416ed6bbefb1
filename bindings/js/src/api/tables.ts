// Quantized unary functions, as lookup tables of 256 entries.
import {
  type Dtype,
  type Elements,
  type ElementType,
  FLOAT32,
  INT8,
  UINT8,
} from '../core/arrays.js';
import { describe, fail } from '../core/errors.js';
import { checkOptions, unknown } from '../core/options.js';
import type { Runtime } from '../core/runtime.js';
import { stream, toTarget } from '../core/stream.js';
import { getElements, type Input, type Operand } from '../core/tensor.js';
import { isobit_table } from '../generated/structs.js';
import {
  checkEncoding,
  getQuantizedType,
  type Encoding,
  encodingStruct,
  INPUT_KEYS,
  OUTPUT_KEYS,
  type OutputEncoding,
  toQuantizedOperand,
} from './encoding.js';
import { type FunctionName, functionNames } from './functions.js';
import type { QuantizedDtype, DtypeOf, MaybeOutput, OutOption, Result } from './types.js';

export interface QuantizedUnaryOptions<D extends Dtype = Dtype> {
  input: Encoding;
  output: OutputEncoding<D>;
}

/** A function on quantized values. It holds no wasm memory, so there is nothing to dispose of. */
export type QuantizedOperator<D extends Dtype = never> = <
  X extends Input,
  Out extends MaybeOutput<QuantizedDtype> = undefined,
>(
  q: X,
  options?: OutOption<Out>,
) => Result<X, Out, ([D] extends [never] ? DtypeOf<X, 'int8'> : D) & QuantizedDtype>;

export interface Tables {
  /**
   * Tabulates `quantize(f(dequantize(q)))` for all 256 inputs. `f` is the name of one of isobit's
   * functions, taken in `exact` mode, or your own function, which is called only before this returns.
   */
  quantizedUnary<D extends Dtype = never>(
    f: FunctionName | ((x: number) => number),
    options: QuantizedUnaryOptions<D>,
  ): QuantizedOperator<D>;

  /**
   * Replaces each value q with `table[q & 255]`. The result has the type of the 256-entry table.
   */
  lookup<
    X extends Input,
    Table extends Input<QuantizedDtype>,
    Out extends MaybeOutput<QuantizedDtype> = undefined,
  >(
    q: X,
    table: Table,
    options?: OutOption<Out>,
  ): Result<X, Out, DtypeOf<Table, 'int8'>>;
}

const TABLE_SIZE = 256;

interface Table {
  readonly type: ElementType;
  readonly entries: Elements;
}

function applyTable(runtime: Runtime, source: Operand, { type, entries }: Table, out: unknown) {
  const table = runtime.struct(isobit_table, {
    input_dtype: source.type.id,
    output_dtype: type.id,
  });
  const target = toTarget(runtime, out, source, type);
  runtime.write(type, runtime.read(isobit_table, table).bytes, entries);
  return stream(runtime, source, target, type, (input, output, count) =>
    runtime.wasm.isobit_lookup(runtime.context, table, input, output, count, runtime.error),
  );
}

function lookup(runtime: Runtime, q: unknown, argument: unknown, options: OutOption = {}) {
  checkOptions(options, ['out'], 'lookup');
  const table = toQuantizedOperand(runtime, argument, 'table');
  if (table.length !== TABLE_SIZE)
    fail('SHAPE', `table has ${table.length} entries, but must have ${TABLE_SIZE}`);
  const source = toQuantizedOperand(runtime, q, 'q');
  const entries = table.array ?? new table.type.Array(getElements(runtime, table));
  return applyTable(runtime, source, { type: table.type, entries }, options.out);
}

function tabulate(
  runtime: Runtime,
  f: unknown,
  options: QuantizedUnaryOptions,
  from: ElementType,
): Table {
  const { wasm, context, error } = runtime;
  const type = getQuantizedType(options.output.dtype, from);
  const input = encodingStruct(runtime, options.input, from);
  const output = encodingStruct(runtime, options.output, type);
  const table = runtime.reserve(isobit_table);
  const entries = runtime.read(isobit_table, table).bytes;

  if (typeof f === 'function') {
    const values = runtime.temporary(TABLE_SIZE * FLOAT32.size);
    runtime.write(
      UINT8,
      entries,
      Uint8Array.from({ length: TABLE_SIZE }, (_, byte) => byte),
    );
    runtime.check(wasm.isobit_dequantize(context, input, entries, values, TABLE_SIZE, 0, error));
    // A copy, because `f` may call isobit, and so grow the memory.
    const results = (runtime.view(FLOAT32, values, TABLE_SIZE) as Float32Array).slice().map((x) => {
      const y: unknown = f(x);
      return typeof y === 'number'
        ? y
        : fail('TYPE', `the function gave ${describe(y)} for ${x}, not a number`);
    });
    runtime.write(FLOAT32, values, results);
    runtime.check(wasm.isobit_quantize(context, output, values, entries, TABLE_SIZE, 0, error));
  } else {
    const names = functionNames(runtime);
    const id = names.indexOf(f as string) + 1 || unknown(f, names, 'unknown function');
    runtime.check(wasm.isobit_tabulate(context, id, input, output, table, error));
  }
  return { type, entries: new type.Array(runtime.view(type, entries, TABLE_SIZE)) };
}

/** Runs `work` now, and returns a function that returns its result or throws its error. */
function evaluateDeferringError<T>(work: () => T): () => T {
  try {
    const result = work();
    return () => result;
  } catch (error) {
    return () => {
      throw error;
    };
  }
}

function quantizedUnary(runtime: Runtime, f: unknown, argument: QuantizedUnaryOptions) {
  checkOptions(argument, ['input', 'output'], 'quantizedUnary');
  checkEncoding(argument.input, INPUT_KEYS, 'input');
  checkEncoding(argument.output, OUTPUT_KEYS, 'output');
  const options = { input: { ...argument.input }, output: { ...argument.output } };
  const { input, output } = options;
  const { dtype } = input;
  const outputValues = output.dtype ? [] : [output.zeroPoint, output.min, output.max];
  const needsUint8 = [input.zeroPoint, ...outputValues].some((value = 0) => value > 127);
  const likelyType = getQuantizedType(dtype, needsUint8 ? UINT8 : INT8);
  const likelyTable = tabulate(runtime, f, options, likelyType);
  // Without `dtype`, each call's input decides the type, so both types need a table. If the
  // encodings or `f` are invalid for the other type, only a call with that type fails.
  const otherTable = dtype
    ? undefined
    : evaluateDeferringError(() =>
        tabulate(runtime, f, options, likelyType === INT8 ? UINT8 : INT8),
      );

  return (q: unknown, settings: OutOption = {}) => {
    checkOptions(settings, ['out'], 'a quantized operator');
    const source = toQuantizedOperand(runtime, q, 'q', dtype);
    const table = otherTable && source.type !== likelyType ? otherTable() : likelyTable;
    return runtime.scope(() => applyTable(runtime, source, table, settings.out));
  };
}

export function createTables(runtime: Runtime): Tables {
  return runtime.methods({ quantizedUnary, lookup }) as Tables;
}
