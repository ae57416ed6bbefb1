// The public interface of a loaded model.
import type { Bytes, Dtype, NewArrayOf } from '../core/arrays.js';
import { DISPOSE, ROLLBACK, STATE, type UsingSupport } from '../core/disposal.js';
import { checkOptions } from '../core/options.js';
import type { Runtime } from '../core/runtime.js';
import type { Pointer } from '../core/struct.js';
import type { Input, Output, Shaped, Tensor } from '../core/tensor.js';
import { isobit_model_info } from '../generated/structs.js';
import { type GeneratorOptions, type TokenGenerator, wrapGenerator } from './generator.js';
import { type ModelOptions, readModel, type Reference, REFERENCES } from './model-loading.js';
import type { ForEachTensor, GraphIo, TensorInfo } from './graph-io.js';
import { Session } from './session.js';
import type { ShapedInput } from './types.js';

type Target = Output | { readonly data: Output; readonly shape: ArrayLike<number> };

export interface RunOptions<Out = ForEachTensor<Target> | undefined> {
  /** Where to write the outputs, instead of new arrays. Each has its output's length. It is returned. */
  out?: Out;
  /** Dequantize int8 and uint8 outputs to float32. */
  dequantize?: boolean | undefined;
  /** Return tensors, which stay in wasm memory as inputs for a later run. Dispose of them. */
  resident?: boolean | undefined;
}

export interface TraceOptions {
  /** Include each tensor's `data`, `shape` and `dtype`. */
  values?: boolean | undefined;
}

/** One output of one operator. */
export interface TraceEntry {
  /** The node's index in the main graph. A nested node has that of its ancestor there. */
  index: number;
  /** '12', or '12/then/3' inside a branch or a loop. */
  nodePath: string;
  /** How many times the node ran earlier in this run. */
  iteration: number;
  /** Such as `CONV_2D`, or in ONNX `Conv`. */
  operator: string;
  /** The output's index among its graph's tensors. */
  tensor: number;
  /** The output's name, which the `outputs` option takes. */
  name: string;
  /** Of the output's bytes, as zlib computes it. */
  crc32: number;
}

/**
 * The time of one step of a run. A fused step is named after its convolution or GEMM, or
 * else its last operator.
 */
export interface ProfileEntry {
  index: number;
  nodePath: string;
  operator: string;
  milliseconds: number;
}

type AnyInput = Input | ShapedInput;
type AnyArray = NewArrayOf[Dtype];
/** A file's types are unknown to TypeScript. Dequantized outputs are assumed not to be int64. */
type NumberArray = NewArrayOf[Exclude<Dtype, 'int64'>];

/** `run` for some options, under which new outputs are of type `Data`. */
interface Run<Options extends unknown[], Data> {
  (inputs: readonly Input[], ...options: Options): Data[];
  (inputs: Readonly<Record<string, Input>>, ...options: Options): Record<string, Data>;
  (inputs: readonly AnyInput[], ...options: Options): Shaped<Data>[];
  (inputs: Readonly<Record<string, AnyInput>>, ...options: Options): Record<string, Shaped<Data>>;
}

/** A loaded model. It holds wasm memory until you dispose of it. */
export interface Model extends UsingSupport {
  readonly format: 'tflite' | 'onnx';
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  /** ONNX's `metadata_props`. Empty for a .tflite model. */
  readonly metadata: Readonly<Record<string, string>>;
  /** The `labels` of the first output that has any. */
  readonly labels: readonly string[] | undefined;
  /** The names of all the file's signatures. */
  readonly signatures: readonly string[];
  /** The one that was loaded, if the file has any. */
  readonly signature: string | undefined;
  readonly reference: Reference;
  /** Whether a run depends on the runs before it. */
  readonly stateful: boolean;
  /** Whether dynamic quantization takes its ranges row by row. False in a model that has none. */
  readonly batchInvariant: boolean;
  /** Bytes for intermediate tensors, scratch space and state, when the inputs are bare arrays. */
  readonly workingMemory: number;
  /** All the bytes that the model holds once loaded, packed weights included. */
  readonly totalMemory: number;

  /**
   * Runs the model once. An array of inputs gives an array of outputs, and an object by name an
   * object. If any input is `{ data, shape }`, each output is `{ data, shape, dtype }`.
   */
  run: Run<[options: RunOptions<undefined> & { resident: true }], Tensor> &
    Run<[options: RunOptions<undefined> & { dequantize: true }], NumberArray> &
    Run<[options?: RunOptions<undefined>], AnyArray> &
    (<Out extends ForEachTensor<Target>>(
      inputs: ForEachTensor<AnyInput>,
      options: RunOptions<Out>,
    ) => Out);

  /** Runs the model without fusing, and digests every operator's output. State advances as in `run`. */
  trace(
    inputs: ForEachTensor<AnyInput>,
    options: { values: true },
  ): (TraceEntry & Shaped<AnyArray>)[];
  trace(inputs: ForEachTensor<AnyInput>, options?: TraceOptions): TraceEntry[];

  /** Runs the model and times each step. Browsers' clocks are coarse, so average many calls. */
  profile(inputs: ForEachTensor<AnyInput>): ProfileEntry[];

  /** Starts an empty context, for text generation with a language model. */
  createGenerator(options?: GeneratorOptions): TokenGenerator;

  /** Returns a stateful model to the state it had after loading. */
  reset(): void;

  /** Frees the memory. Calling it again does nothing. */
  dispose(): void;
}

/** Returns a copy, so that a caller's mutation cannot affect a run. */
function copyInfo({ info }: GraphIo): TensorInfo {
  return { ...info, shape: [...info.shape], dimensions: [...info.dimensions] };
}

class LoadedModel {
  readonly format: string;
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  readonly metadata: Readonly<Record<string, string>>;
  readonly labels: readonly string[] | undefined;
  readonly signatures: readonly string[];
  readonly signature: string | undefined;
  readonly reference: Reference | undefined;
  readonly stateful: boolean;
  readonly batchInvariant: boolean;
  readonly workingMemory: number;
  readonly totalMemory: number;
  readonly [STATE]: () => Session;

  constructor(runtime: Runtime, model: Pointer<'isobit_model'>) {
    const session = new Session(runtime, model);
    const info = runtime.read(isobit_model_info, runtime.wasm.isobit_model_describe(model));
    this[STATE] = () => session;
    this.format = runtime.string(info.format);
    this.inputs = session.inputs.map(copyInfo);
    this.outputs = session.outputs.map(copyInfo);
    const keys = runtime.strings(info.metadata_keys, info.metadata_count);
    const values = runtime.strings(info.metadata_values, info.metadata_count);
    // fromEntries defines own properties, so a key such as __proto__ stays data.
    this.metadata = Object.fromEntries(keys.map((key, i) => [key, values[i] ?? '']));
    this.labels = this.outputs.find(({ labels }) => labels)?.labels;
    this.signatures = runtime.strings(info.signatures, info.signature_count);
    this.signature = runtime.string(info.signature) || undefined;
    this.reference = REFERENCES[info.reference];
    this.stateful = info.stateful;
    this.batchInvariant = info.batch_invariant;
    this.workingMemory = info.working_memory;
    this.totalMemory = info.total_memory;
  }

  run(inputs: unknown, options?: RunOptions): unknown {
    return this[STATE]().run(inputs, options);
  }

  trace(inputs: unknown, options?: TraceOptions): TraceEntry[] {
    return this[STATE]().trace(inputs, options);
  }

  profile(inputs: unknown): ProfileEntry[] {
    return this[STATE]().profile(inputs);
  }

  createGenerator(options: GeneratorOptions = {}): TokenGenerator {
    checkOptions(options, ['inputs'], 'createGenerator');
    return wrapGenerator(this[STATE]().createGenerator(options.inputs ?? {}));
  }

  [ROLLBACK](): void {
    this[STATE]().rollback();
  }

  reset(): void {
    this[STATE]().reset();
  }

  dispose(): void {
    this[STATE]().dispose();
  }

  [DISPOSE](): void {
    this.dispose();
  }
}

export function loadModel(runtime: Runtime, file: Bytes, options: ModelOptions = {}): Model {
  checkOptions(
    options,
    ['reference', 'batch', 'batchInvariant', 'memoryLimit', 'signature', 'outputs', 'externalData'],
    'loadModel',
  );
  return new LoadedModel(runtime, readModel(runtime, file, options)) as unknown as Model;
}
