// Loads a model through the C library, with the caller's options.
import { type Bytes, toBytes, UINT8 } from '../core/arrays.js';
import { describe, fail } from '../core/errors.js';
import type { Exports } from '../core/exports.js';
import { enumValue, flag, integer, list, MAX_INT32 } from '../core/options.js';
import { type Runtime, WORD_BYTES } from '../core/runtime.js';
import type { Pointer } from '../core/struct.js';
import { encodeUtf8 } from '../core/utf8.js';
import { isobit_model_options, isobit_source } from '../generated/structs.js';

/** Whose reference kernels a `.tflite` model equals. They differ mainly in FULLY_CONNECTED. */
export type Reference = 'litert2.3' | 'tf2.19';
export const REFERENCES = ['litert2.3', 'tf2.19'] as const;

export interface ModelOptions {
  /** By default `litert2.3`. */
  reference?: Reference | undefined;
  /** The size of each input's dynamic first dimension, for bare arrays. By default 1. */
  batch?: number | undefined;
  /**
   * Whether dynamic quantization takes its ranges row by row, without trailing padding. By default
   * it does where the model's names show the batch axis. `true` declares the first axis to be the
   * batch, and `false` selects the ONNX standard's one range for the whole tensor.
   */
  batchInvariant?: boolean | undefined;
  /** The most bytes that the model may hold. By default 1 GiB. */
  memoryLimit?: number | undefined;
  /** Which of the file's `signatures` to load. By default its first graph. */
  signature?: string | undefined;
  /** The tensors to output, intermediate ones too. Nodes that they do not need may be unsupported. */
  outputs?: readonly string[] | undefined;
  /**
   * The files in which an ONNX model keeps its weights, by the names that it gives them. Or a
   * function that finds one: the name comes from the model, so it may hold anything.
   */
  externalData?:
    Readonly<Record<string, Bytes>> | ((name: string) => Bytes | undefined) | undefined;
}

/** A temporary C string. */
export function copyString(runtime: Runtime, text: unknown, label: string): number {
  if (typeof text !== 'string')
    fail('ARGUMENT', `${label} must be a string, not ${describe(text)}`);
  if (text.includes('\0')) fail('ARGUMENT', `${label} must not hold the character U+0000`);
  return runtime.copyIn(UINT8, encodeUtf8(`${text}\0`));
}

/** A temporary array of C strings. */
export function copyStrings(runtime: Runtime, texts: readonly unknown[], label: string): number {
  return runtime.wordArray(
    list(texts, label).map((text, i) => copyString(runtime, text, `${label}[${i}]`)),
  );
}

/** A limit above all of wasm's memory is no limit. */
function toMemoryLimit(limit: number | undefined): number {
  if (limit === undefined) return 0;
  return limit > MAX_INT32 ? MAX_INT32 : integer(limit, 'ARGUMENT', 'memoryLimit', 1);
}

/** Returns an `isobit_batch_invariance`. */
function toBatchInvariance(option: boolean | undefined): number {
  const [AUTO, ON, OFF] = [0, 1, 2];
  if (option === undefined) return AUTO;
  return flag(option, 'batchInvariant') ? ON : OFF;
}

/** A temporary `isobit_model_options`. */
function writeModelOptions(
  runtime: Runtime,
  options: ModelOptions,
): Pointer<'isobit_model_options'> {
  const { batch, signature, outputs } = options;
  const names = outputs === undefined ? 0 : copyStrings(runtime, outputs, 'outputs');
  if (outputs?.length === 0) fail('ARGUMENT', "outputs is empty; leave it out for the model's own");
  return runtime.struct(isobit_model_options, {
    batch: batch === undefined ? 0 : integer(batch, 'SHAPE', 'batch', 1),
    batch_invariance: toBatchInvariance(options.batchInvariant),
    memory_limit: toMemoryLimit(options.memoryLimit),
    reference: enumValue(options.reference, REFERENCES, 'reference'),
    signature: signature === undefined ? 0 : copyString(runtime, signature, 'signature'),
    outputs: names,
    output_count: outputs?.length ?? 0,
    open_external: runtime.wasm.js_file_opener(),
  });
}

function toFile(file: Bytes, label: string): Uint8Array {
  const bytes = toBytes(file, label);
  if (bytes.length <= MAX_INT32) return bytes;
  fail('OVERFLOW', `${label} has ${bytes.length} bytes, which is over 2 GiB`);
}

/** Exporters write a file's name with and without "./". */
const normalizeName = (name: string): string => name.replace(/^\.\//, '');

function createExternalFinder(
  externalData: ModelOptions['externalData'] = {},
): (name: string) => Uint8Array | undefined {
  const toExternal = (name: string, file: Bytes) => toFile(file, `externalData[${describe(name)}]`);
  if (typeof externalData === 'function') {
    return (name) => {
      const file = externalData(name);
      return file === undefined ? file : toExternal(name, file);
    };
  }
  if (describe(externalData) !== 'an Object') {
    fail(
      'TYPE',
      `externalData must be an object, { fileName: bytes }, not ${describe(externalData)}`,
    );
  }
  const files = new Map(
    Object.entries(externalData).map(([name, file]) => [
      normalizeName(name),
      toExternal(name, file),
    ]),
  );
  return (name) => files.get(name);
}

/**
 * Calls `read`, and returns the handle that it stores in `result`. The library reads the chunks that it
 * needs, so wasm memory never holds a whole file.
 */
export function readModel(
  runtime: Runtime,
  file: Bytes,
  options: ModelOptions,
  read: Exports['isobit_model_read'] = (...args) => runtime.wasm.isobit_model_read(...args),
): number {
  const { wasm, context, error } = runtime;
  const settings = writeModelOptions(runtime, options);
  const findExternal = createExternalFinder(options.externalData);
  const files: Uint8Array[] = [];
  const createSource = (bytes: Uint8Array) => ({
    read: wasm.js_file_reader(),
    user: files.push(bytes) - 1,
    file_size: bytes.length,
  });
  const source = runtime.struct(isobit_source, createSource(toFile(file, 'the model')));
  const result = runtime.temporary(WORD_BYTES);
  let hint = '';
  const exceptions: unknown[] = [];
  runtime.files = files;
  runtime.onOpen = (name, opened) => {
    let bytes;
    try {
      bytes = findExternal(normalizeName(runtime.string(name)));
    } catch (reason) {
      // Rethrown after the C code has returned and freed its allocations.
      exceptions.push(reason);
    }
    if (bytes) runtime.store(isobit_source, opened, createSource(bytes));
    else hint = '; give its bytes in the option externalData';
    return !!bytes;
  };
  const status = read(context, source, settings, result, error);
  runtime.files = [];
  runtime.onOpen = undefined;
  if (status && exceptions.length) throw exceptions[0];
  runtime.check(status, (message) => message + hint);
  return runtime.word(result);
}
