// Records: the digests of a model's runs, in the text format of `isobit record`.
import { type Bytes, FLOAT32, toBytes, UINT8 } from '../core/arrays.js';
import { toShape } from '../core/axis.js';
import { describe, fail } from '../core/errors.js';
import type { Status } from '../core/exports.js';
import { checkOptions, integer, list } from '../core/options.js';
import { type Runtime, WORD_BYTES } from '../core/runtime.js';
import type { Pointer } from '../core/struct.js';
import { type Input, isShaped, pointerTo, toOperand } from '../core/tensor.js';
import { encodeUtf8 } from '../core/utf8.js';
import {
  isobit_record_entry,
  isobit_record_info,
  isobit_record_options,
  isobit_value,
  isobit_verdict,
} from '../generated/structs.js';
import {
  type ModelOptions,
  readModel,
  type Reference,
  REFERENCES,
  copyString,
  copyStrings,
} from './model-loading.js';
import {
  type ForEachTensor,
  orderValues,
  type GraphIo,
  readGraphIos,
  toInput,
} from './graph-io.js';
import type { ShapedInput } from './types.js';

const KINDS = ['model', 'input', 'operator', 'output', 'external'] as const;

/** One line of digests. */
export interface RecordEntry {
  kind: (typeof KINDS)[number];
  /** Of an input, an output, or an operator in the main graph. 0 for the model. */
  index: number;
  /** The model's format, an operator's name, or an element type. */
  name: string;
  crc32: number;
  /** A file's bytes, or an input's or output's elements. 0 for an operator. */
  count: number;
  /** The number of an operator's output tensor, or of the output that an input carries. */
  tensor: number;
  /** Where the model or an input was, relative to the record, the model's name for an external file, or ''. */
  path: string;
  /** Each counts from 0. */
  case: number;
  step: number;
  /** Where an input's values come from: `verify` needs those that were given. Otherwise ''. */
  origin: 'given' | 'seeded' | 'zeros' | 'carried' | '';
  /** Of an input or an output. Undefined in format 1. */
  shape: number[] | undefined;
  /** Of an operator: '12', or '12/then/3' inside a branch or a loop. Otherwise ''. */
  nodePath: string;
  /** How many times the operator ran earlier in this step. */
  iteration: number;
}

export interface ParityRecord {
  /** The record as a file, for `isobit verify` or for `verify` here. */
  text: string;
  /** Of the isobit that made it. */
  version: string;
  /** The backend that made it. */
  backend: string;
  /** 1, 2 or 3. */
  format: number;
  reference: Reference;
  /** Whether batch invariance applied. A replay does the same. */
  batchInvariant: boolean;
  /** The seed of its inputs, or undefined if none was seeded. */
  seed: number | undefined;
  cases: number;
  /** In each case. */
  steps: number;
  /** The model's files, and for each step its inputs, each operator's outputs, and the outputs of a fused run. */
  entries: RecordEntry[];
}

/** An input of a record. With only a shape, it is seeded in that shape, or is zeros if it is tied. */
type RecordedInput = Input | ShapedInput | Pick<ShapedInput, 'shape'> | undefined;

export interface VerifyOptions extends Pick<ModelOptions, 'memoryLimit' | 'externalData'> {
  /** Inputs that every step takes, as `run` takes them. The others are seeded, in shapes that `entries` reports. */
  inputs?: ForEachTensor<RecordedInput> | undefined;
  /** Inputs that change: an item for each step of each case. */
  stream?: readonly ForEachTensor<RecordedInput>[] | undefined;
}

export interface RecordOptions extends VerifyOptions, ModelOptions {
  /** How many steps a case has, with the state carried on. By default all of `stream`, or 1. */
  steps?: number | undefined;
  /** How many times to start from the initial state. By default as many as `stream` holds, or 1. */
  cases?: number | undefined;
  /** Outputs that become the next step's inputs: `{ output: 'input' }`. */
  ties?: Readonly<Record<string, string>> | undefined;
  /** An integer from 0 to 2^32 - 1. By default 0. */
  seed?: number | undefined;
  /** Where `isobit verify` will find the model, relative to the record. */
  modelPath?: string | undefined;
  /** Where it will find each input, in the model's order. For a stream, that is a stack of its values. */
  inputPaths?: readonly string[] | undefined;
}

export interface Verdict {
  same: boolean;
  modelDiffers: boolean;
  inputDiffers: boolean;
  /** The first operator or output that differs: one of `recorded.entries`. */
  firstDifference: RecordEntry | undefined;
  /** A human-readable summary, also when nothing differs. */
  message: string;
  recorded: ParityRecord;
  /** The same record, made here. */
  replay: ParityRecord;
}

export interface Records {
  /** Runs a model, and records the digests of its inputs, of every operator and of its outputs. */
  record(model: Bytes, options?: RecordOptions): ParityRecord;
  /** Reads a record's text without running anything. */
  parseRecord(text: string | Bytes): ParityRecord;
  /** Replays a record here, and reports its first difference, which is not an error. */
  verify(record: string | Bytes, model: Bytes, options?: VerifyOptions): Verdict;
}

type RecordPointer = Pointer<'isobit_record'>;

const VERIFY_OPTIONS = ['inputs', 'stream', 'memoryLimit', 'externalData'];
const RECORD_OPTIONS = [
  ...VERIFY_OPTIONS,
  ...['steps', 'cases', 'ties', 'seed', 'modelPath', 'inputPaths'],
  ...['reference', 'batch', 'batchInvariant', 'signature', 'outputs'],
];

function readEntry(runtime: Runtime, pointer: Pointer<'isobit_record_entry'>): RecordEntry {
  const entry = runtime.read(isobit_record_entry, pointer);
  const { index, crc32, count, tensor, step, iteration } = entry;
  return {
    kind: KINDS[entry.kind] as RecordEntry['kind'],
    index,
    name: runtime.string(entry.name),
    crc32,
    count,
    tensor,
    path: runtime.string(entry.path),
    case: entry.case_index,
    step,
    origin: runtime.string(entry.origin) as RecordEntry['origin'],
    shape: entry.shape ? runtime.words(entry.shape, entry.rank) : undefined,
    nodePath: runtime.string(entry.node_path),
    iteration,
  };
}

function readRecord(runtime: Runtime, record: RecordPointer): ParityRecord {
  const info = runtime.read(isobit_record_info, runtime.wasm.isobit_record_describe(record));
  return {
    text: runtime.string(info.text),
    version: runtime.string(info.version),
    backend: runtime.string(info.backend),
    format: info.format,
    reference: REFERENCES[info.reference] as Reference,
    batchInvariant: info.batch_invariant,
    seed: info.seeded ? info.seed : undefined,
    cases: info.cases,
    steps: info.steps,
    entries: Array.from({ length: info.entry_count }, (_, index) =>
      readEntry(runtime, runtime.wasm.isobit_record_entry_at(record, index)),
    ),
  };
}

/** Calls `create`, passes the record that it stores in `result` to `use`, and destroys it. */
function withRecord<T>(
  runtime: Runtime,
  create: (result: Pointer) => Status,
  use: (record: RecordPointer) => T,
): T {
  const result = runtime.temporary(WORD_BYTES);
  runtime.check(create(result));
  const record = runtime.word(result);
  try {
    return use(record);
  } finally {
    runtime.wasm.isobit_record_destroy(record);
  }
}

function withParsed<T>(
  runtime: Runtime,
  text: string | Bytes,
  use: (record: RecordPointer) => T,
): T {
  const { wasm, context, error } = runtime;
  const bytes = typeof text === 'string' ? encodeUtf8(text) : toBytes(text, 'the record');
  const copy = runtime.copyIn(UINT8, bytes);
  return withRecord(
    runtime,
    (result) => wasm.isobit_record_parse(context, copy, bytes.length, result, error),
    use,
  );
}

/** An `isobit_value`. The library checks a bare array's length, since `verify` reports that as a difference. */
function toValue(runtime: Runtime, value: unknown, index: number, io: GraphIo | undefined) {
  const label = `input ${index}`;
  let operand, shape;
  if (io && isShaped(value)) {
    ({ operand, shape } = toInput(runtime, value, io));
  } else if (describe(value) === 'an Object' && Object.keys(value as object).join() === 'shape') {
    shape = toShape((value as ShapedInput).shape, `${label}: shape`);
  } else {
    operand = toOperand(runtime, value, label, io?.type ?? FLOAT32);
    shape = operand.length === io?.length ? io.info.shape : [operand.length];
  }
  return {
    dtype: operand?.type.id ?? 0,
    data: operand ? pointerTo(runtime, operand) : 0,
    rank: shape.length,
    shape: runtime.wordArray(shape),
  };
}

const OMITTED = { dtype: 0, data: 0, rank: 0, shape: 0 };

/** Creates a record or a replay, passes it to `use`, and destroys it. */
function withRecording<T>(
  runtime: Runtime,
  file: Bytes,
  options: RecordOptions,
  { cases, steps, replay }: { cases: number; steps: number; replay: RecordPointer },
  use: (record: RecordPointer) => T,
): T {
  const { wasm, error } = runtime;
  const { inputs = [], seed = 0, ties = {}, modelPath, inputPaths } = options;
  const stream = options.stream === undefined ? undefined : list(options.stream, 'stream');
  if (seed >>> 0 !== seed)
    fail('ARGUMENT', `seed must be an integer from 0 to 2^32 - 1, not ${String(seed)}`);
  if (describe(ties) !== 'an Object')
    fail('ARGUMENT', `ties must be an object, not ${describe(ties)}`);
  if (stream && stream.length !== cases * steps)
    fail('SHAPE', `stream has ${stream.length} items, not ${cases} case(s) of ${steps} step(s)`);
  const tied = Object.entries(ties);
  const settings = {
    seed,
    cases,
    steps,
    replay,
    model_path: modelPath === undefined ? 0 : copyString(runtime, modelPath, 'modelPath'),
    ties: copyStrings(runtime, tied.flat(), 'ties'),
    tie_count: tied.length,
  };
  const paths = inputPaths ? copyStrings(runtime, inputPaths, 'inputPaths') : 0;
  // For a single run, an omitted input is probably a mistake, which seeding would hide.
  const partial = !!(replay || (stream ?? options.steps ?? options.cases ?? options.ties));
  const recorder = readModel(runtime, file, options, (context, source, model, result) => {
    const all = runtime.struct(isobit_record_options, { ...settings, model });
    return wasm.isobit_recorder_create(context, source, all, result, error);
  });
  try {
    const ios = readGraphIos(runtime, wasm.isobit_recorder_model(recorder), 'input');
    const toOrdered = (values: unknown): readonly unknown[] =>
      Array.isArray(values) ? values : orderValues(values, ios, 'input', partial);
    const fixedInputs = toOrdered(inputs);
    for (let step = 0; step < cases * steps; step++) {
      const stepInputs = stream ? toOrdered(stream[step]) : [];
      const length = Math.max(stepInputs.length, fixedInputs.length);
      if (inputPaths && inputPaths.length !== length)
        fail(
          'ARGUMENT',
          `inputPaths must have one path for each input (${length}), not ${inputPaths.length}`,
        );
      runtime.scope(() => {
        const values = Array.from({ length }, (_, i) => {
          const value = stepInputs[i] ?? fixedInputs[i];
          return partial && value === undefined ? OMITTED : toValue(runtime, value, i, ios[i]);
        });
        const pointer = runtime.structs(isobit_value, values);
        runtime.check(wasm.isobit_recorder_step(recorder, pointer, length, paths, error));
      });
    }
    return withRecord(
      runtime,
      (result) => wasm.isobit_recorder_finish(recorder, result, error),
      use,
    );
  } finally {
    wasm.isobit_recorder_destroy(recorder);
  }
}

function record(runtime: Runtime, model: Bytes, options: RecordOptions = {}): ParityRecord {
  checkOptions(options, RECORD_OPTIONS, 'record');
  const readCount = (name: 'cases' | 'steps', fallback: number): number =>
    integer(options[name] ?? Math.max(Math.floor(fallback), 1), 'ARGUMENT', name, 1);
  const total = options.stream?.length ?? 1;
  const steps = readCount('steps', total / readCount('cases', 1));
  const plan = { cases: readCount('cases', total / steps), steps, replay: 0 };
  return withRecording(runtime, model, options, plan, (created) => readRecord(runtime, created));
}

function parseRecord(runtime: Runtime, text: string | Bytes): ParityRecord {
  return withParsed(runtime, text, (parsed) => readRecord(runtime, parsed));
}

function compare(runtime: Runtime, original: RecordPointer, replayed: RecordPointer): Verdict {
  const result = runtime.reserve(isobit_verdict);
  runtime.check(runtime.wasm.isobit_record_compare(original, replayed, result, runtime.error));
  const verdict = runtime.read(isobit_verdict, result);
  const recorded = readRecord(runtime, original);
  return {
    same: verdict.same,
    modelDiffers: verdict.model_differs,
    inputDiffers: verdict.input_differs,
    firstDifference: recorded.entries[verdict.first_difference],
    message: runtime.string(verdict.message),
    recorded,
    replay: readRecord(runtime, replayed),
  };
}

function verify(
  runtime: Runtime,
  text: string | Bytes,
  model: Bytes,
  options: VerifyOptions = {},
): Verdict {
  checkOptions(options, VERIFY_OPTIONS, 'verify');
  return withParsed(runtime, text, (replay) => {
    const info = runtime.read(isobit_record_info, runtime.wasm.isobit_record_describe(replay));
    return withRecording(runtime, model, options, { ...info, replay }, (replayed) =>
      compare(runtime, replay, replayed),
    );
  });
}

export function createRecords(runtime: Runtime): Records {
  return runtime.methods({ record, parseRecord, verify }) as Records;
}
