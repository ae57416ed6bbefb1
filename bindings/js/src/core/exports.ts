// What the wasm modules export: the C API of include/isobit, and the glue of bindings/js/wasm.
//
// The link in bindings/js/wasm/CMakeLists.txt exports the methods of these interfaces.
import type { Pointer } from './struct.js';

/** An `isobit_status`, for `Runtime.check`. */
export type Status = number;
/** A value of the C enum of that name. */
type Enum<Name extends string> = number & { readonly valueOfEnum?: Name };
/** 0 or 1. */
type Bool = number;
/** An index into the module's table of functions. */
export type FunctionPointer = number;

type Context = Pointer<'isobit_context'>;
type ErrorOut = Pointer<'isobit_error'>;
type Text = Pointer<'char'>;
type Dtype = Enum<'isobit_dtype'>;
type Mode = Enum<'isobit_mode'>;
type FunctionId = Enum<'isobit_function'>;
type Axis = Pointer<'isobit_axis'>;
type Encoding = Pointer<'isobit_encoding'>;
type Image = Pointer<'isobit_image'>;
type ImageOptions = Pointer<'isobit_image_options'>;
type MelOptions = Pointer<'isobit_mel_options'>;
type Resampler = Pointer<'isobit_resampler'>;
type Model = Pointer<'isobit_model'>;
type Generator = Pointer<'isobit_generator'>;
type SamplingOptions = Pointer<'isobit_sampling_options'>;
type Session = Pointer<'isobit_session'>;
type Values = Pointer<'isobit_value'>;
type Recorder = Pointer<'isobit_recorder'>;
type ParityRecord = Pointer<'isobit_record'>;

interface Reactor {
  /** Runs the module's constructors. Emscripten exports it unasked. */
  _initialize(): void;
}

interface KernelExports extends Reactor {
  free(memory: Pointer): void;
  isobit_accumulate(
    context: Context,
    a: Pointer,
    b: Pointer,
    count: number,
    partialSums: Pointer,
    error: ErrorOut,
  ): Status;
  isobit_arg_max(
    context: Context,
    axis: Axis,
    input: Pointer,
    indices: Pointer,
    error: ErrorOut,
  ): Status;
  isobit_binary(
    context: Context,
    operation: Enum<'isobit_arithmetic'>,
    a: Values,
    b: Values,
    output: Pointer,
    count: number,
    error: ErrorOut,
  ): Status;
  isobit_choose_encoding(
    context: Context,
    dtype: Dtype,
    symmetric: Bool,
    values: Pointer,
    count: number,
    encoding: Encoding,
    error: ErrorOut,
  ): Status;
  isobit_concat(
    context: Context,
    dtype: Dtype,
    axis: Axis,
    parts: Pointer,
    partCount: number,
    whole: Pointer,
    options: Pointer<'isobit_parts_options'>,
    error: ErrorOut,
  ): Status;
  isobit_dequantize(
    context: Context,
    encoding: Encoding,
    input: Pointer,
    output: Pointer,
    count: number,
    options: Pointer<'isobit_quantize_options'>,
    error: ErrorOut,
  ): Status;
  isobit_digest(digest: number, data: Pointer, size: number): number;
  isobit_dot(
    context: Context,
    dtype: Dtype,
    table: Pointer,
    rows: number,
    length: number,
    vector: Pointer,
    results: Pointer,
    error: ErrorOut,
  ): Status;
  isobit_function_has_modes(id: FunctionId): Bool;
  isobit_function_name(id: FunctionId): Text;
  isobit_image_place(
    image: Image,
    options: ImageOptions,
    placement: Pointer<'isobit_image_placement'>,
    error: ErrorOut,
  ): Status;
  isobit_image_shape(
    image: Image,
    options: ImageOptions,
    openNames: Pointer,
    shape: Pointer,
    layout: Pointer,
    error: ErrorOut,
  ): Status;
  isobit_image_to_tensor(
    context: Context,
    image: Image,
    output: Pointer,
    count: number,
    options: ImageOptions,
    error: ErrorOut,
  ): Status;
  isobit_is_finite(
    context: Context,
    input: Pointer,
    output: Pointer,
    count: number,
    error: ErrorOut,
  ): Status;
  isobit_lookup(
    context: Context,
    table: Pointer<'isobit_table'>,
    input: Pointer,
    output: Pointer,
    count: number,
    error: ErrorOut,
  ): Status;
  isobit_matmul(
    context: Context,
    dtype: Dtype,
    a: Pointer,
    b: Pointer,
    output: Pointer,
    rows: number,
    depth: number,
    columns: number,
    error: ErrorOut,
  ): Status;
  isobit_normalize(
    context: Context,
    axis: Axis,
    input: Pointer,
    output: Pointer,
    error: ErrorOut,
  ): Status;
  /** Wasm's C ABI passes a struct of two fields by its address. */
  isobit_normalization_for(
    dtype: Dtype,
    quantization: Pointer<'isobit_quantization'>,
  ): Enum<'isobit_normalization'>;
  isobit_part_sizes(
    axis: Axis,
    sizes: Pointer,
    partCount: number,
    resolved: Pointer,
    error: ErrorOut,
  ): Status;
  isobit_quantize(
    context: Context,
    encoding: Encoding,
    input: Pointer,
    output: Pointer,
    count: number,
    options: Pointer<'isobit_quantize_options'>,
    error: ErrorOut,
  ): Status;
  isobit_reduce(
    context: Context,
    reduction: Enum<'isobit_reduction'>,
    axis: Axis,
    input: Pointer,
    output: Pointer,
    error: ErrorOut,
  ): Status;
  isobit_requantize(
    context: Context,
    from: Encoding,
    to: Encoding,
    input: Pointer,
    output: Pointer,
    count: number,
    error: ErrorOut,
  ): Status;
  isobit_scale(
    context: Context,
    axis: Axis,
    factors: Pointer,
    biases: Pointer,
    input: Pointer,
    output: Pointer,
    error: ErrorOut,
  ): Status;
  isobit_softmax(
    context: Context,
    mode: Mode,
    input: Pointer,
    output: Pointer,
    batch: number,
    channels: number,
    error: ErrorOut,
  ): Status;
  isobit_split(
    context: Context,
    dtype: Dtype,
    axis: Axis,
    whole: Pointer,
    parts: Pointer,
    partCount: number,
    options: Pointer<'isobit_parts_options'>,
    error: ErrorOut,
  ): Status;
  isobit_status_name(status: Status): Text;
  isobit_tabulate(
    context: Context,
    id: FunctionId,
    input: Encoding,
    output: Encoding,
    table: Pointer<'isobit_table'>,
    error: ErrorOut,
  ): Status;
  isobit_top_k(
    dtype: Dtype,
    values: Pointer,
    count: number,
    indices: Pointer,
    k: number,
    error: ErrorOut,
  ): Status;
  js_allocate(size: number): number;
  js_clamp(
    dtype: Dtype,
    input: Pointer,
    output: Pointer,
    count: number,
    min: number,
    max: number,
  ): Status;
  js_clear(memory: Pointer, size: number): void;
  js_error(): ErrorOut;
  js_run_task(stack: Pointer, task: FunctionPointer, argument: Pointer, index: number): void;
  js_selftest(quick: Bool, fingerprint: Pointer): Status;
  js_start(threads: number): Context;
  js_unary(
    id: FunctionId,
    dtype: Dtype,
    mode: Mode,
    strict: Bool,
    input: Pointer,
    output: Pointer,
    count: number,
  ): Status;
  js_unary_task(id: FunctionId, mode: Mode): FunctionPointer;
  js_widen_range(values: Pointer, count: number, range: Pointer): void;
}

/** Absent from the modules of `isobit/kernels`. */
interface ModelExports {
  isobit_generator_append(
    generator: Generator,
    tokens: Pointer,
    count: number,
    error: ErrorOut,
  ): Status;
  isobit_generator_create(
    model: Model,
    inputs: Pointer<'isobit_constant_input'>,
    inputCount: number,
    generator: Pointer,
    error: ErrorOut,
  ): Status;
  isobit_generator_destroy(generator: Generator): void;
  isobit_generator_find_mismatch(
    generator: Generator,
    prompt: Pointer,
    promptCount: number,
    completion: Pointer,
    completionCount: number,
    options: SamplingOptions,
    index: Pointer,
    error: ErrorOut,
  ): Status;
  isobit_generator_get_length(generator: Generator): number;
  isobit_generator_get_logits(
    generator: Generator,
    logits: Pointer,
    count: Pointer,
    error: ErrorOut,
  ): Status;
  isobit_generator_get_max_length(generator: Generator): number;
  isobit_generator_next(
    generator: Generator,
    options: SamplingOptions,
    token: Pointer,
    error: ErrorOut,
  ): Status;
  isobit_generator_truncate(generator: Generator, length: number, error: ErrorOut): Status;
  isobit_get_log_mel_shape(
    sampleCount: number,
    options: MelOptions,
    shape: Pointer,
    error: ErrorOut,
  ): Status;
  isobit_get_resampled_length(inputCount: number, inputRate: number, outputRate: number): number;
  isobit_log_mel_spectrogram(
    context: Context,
    samples: Pointer,
    sampleCount: number,
    output: Pointer,
    outputCount: number,
    options: MelOptions,
    error: ErrorOut,
  ): Status;
  isobit_mel_options_init(
    preset: Enum<'isobit_mel_preset'>,
    sampleRate: number,
    options: MelOptions,
    error: ErrorOut,
  ): Status;
  isobit_model_describe(model: Model): Pointer<'isobit_model_info'>;
  isobit_model_destroy(model: Model): void;
  isobit_model_input(model: Model, index: number): Pointer<'isobit_tensor_info'>;
  isobit_model_output(model: Model, index: number): Pointer<'isobit_tensor_info'>;
  isobit_model_read(
    context: Context,
    source: Pointer<'isobit_source'>,
    options: Pointer<'isobit_model_options'>,
    model: Pointer,
    error: ErrorOut,
  ): Status;
  isobit_model_session(model: Model): Session;
  isobit_record_compare(
    recorded: ParityRecord,
    replay: ParityRecord,
    verdict: Pointer<'isobit_verdict'>,
    error: ErrorOut,
  ): Status;
  isobit_record_describe(record: ParityRecord): Pointer<'isobit_record_info'>;
  isobit_record_destroy(record: ParityRecord): void;
  isobit_record_entry_at(record: ParityRecord, index: number): Pointer<'isobit_record_entry'>;
  isobit_record_parse(
    context: Context,
    text: Pointer,
    size: number,
    record: Pointer,
    error: ErrorOut,
  ): Status;
  isobit_recorder_create(
    context: Context,
    source: Pointer<'isobit_source'>,
    options: Pointer<'isobit_record_options'>,
    recorder: Pointer,
    error: ErrorOut,
  ): Status;
  isobit_recorder_destroy(recorder: Recorder): void;
  isobit_recorder_finish(recorder: Recorder, record: Pointer, error: ErrorOut): Status;
  isobit_recorder_model(recorder: Recorder): Model;
  isobit_recorder_step(
    recorder: Recorder,
    inputs: Values,
    inputCount: number,
    paths: Pointer,
    error: ErrorOut,
  ): Status;
  isobit_resampler_create(
    context: Context,
    inputRate: number,
    outputRate: number,
    resampler: Pointer,
    error: ErrorOut,
  ): Status;
  isobit_resampler_destroy(resampler: Resampler): void;
  isobit_resampler_get_radius(resampler: Resampler): number;
  isobit_resampler_run(
    resampler: Resampler,
    input: Pointer,
    inputStart: number,
    inputCount: number,
    output: Pointer,
    outputStart: number,
    outputCount: number,
    error: ErrorOut,
  ): Status;
  isobit_session_output(session: Session, index: number): Values;
  isobit_session_profile(
    session: Session,
    inputs: Values,
    inputCount: number,
    callback: FunctionPointer,
    user: Pointer,
    error: ErrorOut,
  ): Status;
  isobit_session_reset(session: Session): void;
  isobit_session_rollback(session: Session): void;
  isobit_session_trim(session: Session): void;
  isobit_session_run(session: Session, inputs: Values, inputCount: number, error: ErrorOut): Status;
  isobit_session_trace(
    session: Session,
    inputs: Values,
    inputCount: number,
    callback: FunctionPointer,
    user: Pointer,
    error: ErrorOut,
  ): Status;
  js_start_relaxed_dot(triesUnsigned: Bool): Bool;
  js_file_reader(): FunctionPointer;
  js_file_opener(): FunctionPointer;
  js_reporter(): FunctionPointer;
  js_step_reporter(): FunctionPointer;
}

export type Exports = Readonly<KernelExports & ModelExports>;

/** Those of the module of `isobit/image`. */
export interface DecoderExports extends Reactor {
  js_decode(file: Pointer, size: number, isLegacy: number): Text;
  js_decoded_bit_depth(): number;
  js_decoded(): Image;
  malloc(size: number): number;
}

/** Those of the module of `isobit/audio`. */
export interface AudioExports extends Reactor {
  js_decode_audio(file: Pointer, size: number): Status;
  js_error(): ErrorOut;
  js_get_sample_count(): number;
  js_get_sample_rate(): number;
  js_get_samples(): Pointer;
  malloc(size: number): number;
}
