// Running, tracing and timing a loaded model.
import { type ElementType, FLOAT32, INT8, typeWithId, UINT8 } from '../core/arrays.js';
import { sizeOfShape } from '../core/axis.js';
import { fail } from '../core/errors.js';
import { checkOptions, flag } from '../core/options.js';
import { type Runtime, WORD_BYTES } from '../core/runtime.js';
import { stream } from '../core/stream.js';
import type { Pointer } from '../core/struct.js';
import {
  checkLength,
  copy,
  createOperand,
  getElements,
  isShaped,
  type Operand,
  pointerTo,
  toTypedOperand,
} from '../core/tensor.js';
import {
  isobit_constant_input,
  isobit_layer_info,
  isobit_tensor_info,
  isobit_trace_entry,
  isobit_value,
} from '../generated/structs.js';
import { encodingStruct } from './encoding.js';
import type { GeneratorHandle } from './generator.js';
import type { ProfileEntry, RunOptions, TraceEntry, TraceOptions } from './model.js';
import { orderValues, type GraphIo, readGraphIos, toInput } from './graph-io.js';

function readLayer(runtime: Runtime, layer: number): Omit<ProfileEntry, 'milliseconds'> {
  const { index, name, path } = runtime.read(isobit_layer_info, layer);
  return { index, nodePath: runtime.string(path), operator: runtime.string(name) };
}

function readTraceEntry(runtime: Runtime, pointer: number, withValues: boolean): TraceEntry {
  const entry = runtime.read(isobit_trace_entry, pointer);
  const tensor = runtime.read(isobit_tensor_info, entry.tensor);
  const digest = {
    ...readLayer(runtime, entry.layer),
    iteration: entry.iteration,
    tensor: tensor.index,
    name: runtime.string(tensor.name),
    crc32: entry.crc32,
  };
  if (!withValues) return digest;
  const type = typeWithId(tensor.dtype) ?? UINT8;
  const { buffer } = new UINT8.Array(runtime.view(UINT8, entry.data, entry.size));
  return Object.assign(digest, {
    data: new type.Array(buffer, 0, entry.size / type.size),
    shape: runtime.words(entry.shape, entry.rank),
    dtype: runtime.string(tensor.type_name),
  });
}

function getDequantizedType({ type, info }: GraphIo): ElementType {
  return (type === INT8 || type === UINT8) && info.scale > 0 ? FLOAT32 : type;
}

/** Copies an output to `target` or a new array, and dequantizes it if `type` differs from its own. */
function copyOutput(
  runtime: Runtime,
  { info }: GraphIo,
  output: Operand,
  type: ElementType,
  target: Operand | undefined,
): unknown {
  if (type === output.type) {
    if (target) copy(runtime, output, target);
    return target ? target.value : new type.Array(getElements(runtime, output));
  }
  const { wasm, context, error } = runtime;
  const encoding = encodingStruct(runtime, info, output.type);
  const result = target ?? createOperand(runtime, type, output.length, false);
  return stream(runtime, output, result, type, (quantized, floats, count) =>
    wasm.isobit_dequantize(context, encoding, quantized, floats, count, 0, error),
  );
}

/**
 * Frees a model and its generators. Finalizers run in any order, so each generator is freed by
 * whichever comes first. These closures must not reference the objects that they finalize.
 */
function createDestructors({ wasm }: Runtime): {
  generators: Set<number>;
  destroyGenerator: (generator: number) => void;
  destroyModel: (model: number) => void;
} {
  const generators = new Set<number>();
  const destroyGenerator = (generator: number): void => {
    if (generators.delete(generator)) wasm.isobit_generator_destroy(generator);
  };
  const destroyModel = (model: number): void => {
    generators.forEach(destroyGenerator);
    wasm.isobit_model_destroy(model);
  };
  return { generators, destroyGenerator, destroyModel };
}

/** Owns a C model, and runs it on the model's own session. */
export class Session {
  readonly inputs: readonly GraphIo[];
  readonly outputs: readonly GraphIo[];
  readonly #runtime: Runtime;
  readonly #destructors: ReturnType<typeof createDestructors>;
  #model: Pointer<'isobit_model'>;

  constructor(runtime: Runtime, model: Pointer<'isobit_model'>) {
    this.#destructors = createDestructors(runtime);
    runtime.own(this, this.#destructors.destroyModel, model);
    this.#runtime = runtime;
    this.#model = model;
    this.inputs = readGraphIos(runtime, model, 'input');
    this.outputs = readGraphIos(runtime, model, 'output');
  }

  get #modelPointer(): Pointer<'isobit_model'> {
    return this.#model || fail('DISPOSED', 'the model was disposed of');
  }

  get #pointer(): Pointer<'isobit_session'> {
    return this.#runtime.wasm.isobit_model_session(this.#modelPointer);
  }

  /**
   * The arena of an earlier run may leave no space for the inputs, or split the free memory in two
   * once it is freed. So a call that runs out of memory is retried on an empty session.
   */
  #retryIfOutOfMemory<T>(call: () => T): T {
    try {
      return call();
    } catch (error) {
      if (!(error instanceof Error && 'code' in error && error.code === 'MEMORY')) throw error;
      this.#runtime.wasm.isobit_session_trim(this.#pointer);
      return call();
    }
  }

  /** Copies ordered inputs to wasm memory, and returns a temporary array of `isobit_value`s. */
  #writeInputs(inputs: readonly unknown[]): Pointer<'isobit_value'> {
    const runtime = this.#runtime;
    const values = this.inputs.map((io, i) => {
      const { operand, shape } = toInput(runtime, inputs[i], io);
      return {
        dtype: io.type.id,
        data: pointerTo(runtime, operand),
        rank: shape.length,
        shape: runtime.wordArray(shape),
      };
    });
    return runtime.structs(isobit_value, values);
  }

  /** An output of the latest run, in wasm memory. */
  #readOutput({ type }: GraphIo, index: number): Operand & { shape: number[] } {
    const runtime = this.#runtime;
    const value = runtime.read(
      isobit_value,
      runtime.wasm.isobit_session_output(this.#pointer, index),
    );
    const shape = runtime.words(value.shape, value.rank);
    return {
      value: undefined,
      type,
      length: sizeOfShape(shape),
      array: undefined,
      pointer: value.data,
      shape,
    };
  }

  #runInOrder(
    inputs: readonly unknown[],
    out: readonly unknown[] | undefined,
    dequantize: boolean,
    isResident: boolean,
  ): unknown[] {
    const runtime = this.#runtime;
    const hasShapes = inputs.some(isShaped);
    const values = this.#writeInputs(inputs);
    const plans = this.outputs.map((io, i) => {
      const type = dequantize ? getDequantizedType(io) : io.type;
      const value = out?.[i];
      const target =
        out && toTypedOperand(runtime, isShaped(value) ? value.data : value, io.label, type, false);
      return { io, type, target };
    });

    const session = this.#pointer;
    runtime.check(runtime.wasm.isobit_session_run(session, values, inputs.length, runtime.error));
    try {
      // An output's length is known only now. Check them all before writing to any.
      const results = plans.map(({ io, type, target }, i) => {
        const output = this.#readOutput(io, i);
        if (target) checkLength(target, io.label, output.length);
        return { io, type, target, output };
      });
      return results.map(({ io, type, target, output }) => {
        const destination = isResident ? createOperand(runtime, type, output.length, true) : target;
        const data = copyOutput(runtime, io, output, type, destination);
        return hasShapes ? { data, shape: output.shape, dtype: type.name } : data;
      });
    } catch (error) {
      runtime.wasm.isobit_session_rollback(session);
      throw error;
    }
  }

  run(inputs: unknown, options: RunOptions = {}): unknown {
    checkOptions(options, ['out', 'dequantize', 'resident'], 'run');
    const { out } = options;
    const dequantize = flag(options.dequantize, 'dequantize') === 1;
    const isResident = flag(options.resident, 'resident') === 1;
    if (isResident && out !== undefined) fail('ARGUMENT', 'give either out or resident, not both');
    const targets = out === undefined ? undefined : orderValues(out, this.outputs, 'output');
    const orderedInputs = orderValues(inputs, this.inputs, 'input');
    const names = this.outputs.map(({ info }) => info.name);
    const isByName = out === undefined && !Array.isArray(inputs);
    if (isByName && new Set(names).size < names.length)
      fail('ARGUMENT', "the model's outputs do not have distinct names; pass the inputs as a list");
    const results = this.#retryIfOutOfMemory(() =>
      this.#runtime.scope(() => this.#runInOrder(orderedInputs, targets, dequantize, isResident)),
    );
    return isByName
      ? Object.fromEntries(names.map((name, i) => [name, results[i]]))
      : (out ?? results);
  }

  /** Calls `isobit_session_trace` or `isobit_session_profile`, whose callback calls `onReport`. */
  #observe(
    call: Runtime['wasm']['isobit_session_trace'],
    callback: number,
    inputs: unknown,
    onReport: NonNullable<Runtime['onReport']>,
  ): void {
    const runtime = this.#runtime;
    runtime.scope(() => {
      const values = this.#writeInputs(orderValues(inputs, this.inputs, 'input'));
      const session = this.#pointer;
      // An exception, such as a failed allocation, must not unwind through C.
      const exceptions: unknown[] = [];
      runtime.onReport = (...args) => {
        try {
          if (exceptions.length === 0) onReport(...args);
        } catch (exception) {
          exceptions.push(exception);
        }
      };
      const status = call(session, values, this.inputs.length, callback, 0, runtime.error);
      runtime.onReport = undefined;
      runtime.check(status);
      if (exceptions.length === 0) return;
      runtime.wasm.isobit_session_rollback(session);
      throw exceptions[0];
    });
  }

  trace(inputs: unknown, options: TraceOptions = {}): TraceEntry[] {
    checkOptions(options, ['values'], 'trace');
    const runtime = this.#runtime;
    const withValues = flag(options.values, 'values') === 1;
    return this.#retryIfOutOfMemory(() => {
      const entries: TraceEntry[] = [];
      this.#observe(
        runtime.wasm.isobit_session_trace,
        runtime.wasm.js_reporter(),
        inputs,
        (entry) => entries.push(readTraceEntry(runtime, entry, withValues)),
      );
      return entries;
    });
  }

  profile(inputs: unknown): ProfileEntry[] {
    const runtime = this.#runtime;
    const { wasm } = runtime;
    const clock = typeof performance === 'undefined' ? Date : performance;
    return this.#retryIfOutOfMemory(() => {
      const steps: [layer: number, milliseconds: number][] = [];
      let startTime = 0;
      this.#observe(
        wasm.isobit_session_profile,
        wasm.js_step_reporter(),
        inputs,
        (layer, isFinished) => {
          if (isFinished) steps.push([layer, clock.now() - startTime]);
          else startTime = clock.now();
        },
      );
      return steps.map(([layer, milliseconds]) => ({ ...readLayer(runtime, layer), milliseconds }));
    });
  }

  createGenerator(inputs: unknown): GeneratorHandle {
    const runtime = this.#runtime;
    const values = orderValues(inputs, this.inputs, 'input', true);
    let generator = runtime.scope(() => {
      const constants = this.inputs.flatMap((io, index) => {
        if (values[index] === undefined) return [];
        const { operand, shape } = toInput(runtime, values[index], io);
        return {
          index,
          value_dtype: io.type.id,
          value_data: pointerTo(runtime, operand),
          value_rank: shape.length,
          value_shape: runtime.wordArray(shape),
        };
      });
      const array = runtime.structs(isobit_constant_input, constants);
      const result = runtime.temporary(WORD_BYTES);
      runtime.check(
        runtime.wasm.isobit_generator_create(
          this.#modelPointer,
          array,
          constants.length,
          result,
          runtime.error,
        ),
      );
      return runtime.word(result);
    });
    const { generators, destroyGenerator } = this.#destructors;
    const handle: GeneratorHandle = {
      runtime,
      getPointer: () =>
        (this.#modelPointer && generator) || fail('DISPOSED', 'the generator was disposed of'),
      dispose: () => {
        runtime.release(handle, destroyGenerator, generator);
        generator = 0;
      },
    };
    generators.add(generator);
    runtime.own(handle, destroyGenerator, generator);
    return handle;
  }

  rollback(): void {
    this.#runtime.wasm.isobit_session_rollback(this.#pointer);
  }

  reset(): void {
    this.#runtime.wasm.isobit_session_reset(this.#pointer);
  }

  dispose(): void {
    const runtime = this.#runtime;
    if (this.#model) runtime.release(this, this.#destructors.destroyModel, this.#model);
    this.#model = 0;
  }
}
