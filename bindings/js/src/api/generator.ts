// Text generation with a language model.
import { FLOAT32, INT32 } from '../core/arrays.js';
import { DISPOSE, STATE, type UsingSupport } from '../core/disposal.js';
import { describe, fail } from '../core/errors.js';
import { checkOptions, integer, list, number } from '../core/options.js';
import { type Runtime, WORD_BYTES } from '../core/runtime.js';
import type { Pointer } from '../core/struct.js';
import type { Input } from '../core/tensor.js';
import { isobit_sampling_options } from '../generated/structs.js';
import type { ShapedInput } from './types.js';

/** An array or a typed array. Tokenizers give either numbers or bigints. */
export type TokenIds = ArrayLike<number> | ArrayLike<bigint>;

export interface GeneratorOptions {
  /** The inputs that are the same in every step, such as `encoder_hidden_states`, by name. */
  inputs?: Readonly<Record<string, Input | ShapedInput>> | undefined;
}

/** docs/language-models.md defines the sampler. */
export interface GenerateOptions {
  /** By default, generation ends when the context is full. */
  maxNewTokens?: number | undefined;
  /** Generation ends after yielding any of these. */
  stopTokens?: TokenIds | undefined;
  /** By default 0, which selects the largest logit. */
  temperature?: number | undefined;
  /** Sample only from this many of the likeliest tokens. 0, the default, keeps all. */
  topK?: number | undefined;
  /** Sample only from the fewest likeliest tokens that have this probability. By default 1. */
  topP?: number | undefined;
  /** From 0, the default, to 2^32 - 1. */
  seed?: number | undefined;
}

/** A context of tokens and its KV cache. It holds wasm memory until it or its model is disposed of. */
export interface TokenGenerator extends UsingSupport {
  /** The number of tokens in the context. */
  readonly length: number;
  /** The length of the model's position table, or 2^31 - 1 if it has none. */
  readonly maxLength: number;
  /** Extends the context, and returns the logits of its last token. */
  append(tokenIds: TokenIds): Float32Array;
  /** Appends the prompt at once. Each token is then appended as it is yielded. */
  generate(promptIds: TokenIds, options?: GenerateOptions): Generator<number, void, undefined>;
  /**
   * The first index of the completion that `generate` would not give, or -1. Ignores `maxNewTokens`
   * and `stopTokens`, and leaves the context as it was.
   */
  findMismatch(promptIds: TokenIds, completionIds: TokenIds, options?: GenerateOptions): number;
  /** Keeps the first `length` tokens of the context. */
  truncate(length: number): void;
  /** Frees the memory. Calling it again does nothing. */
  dispose(): void;
}

/** Owns a C generator. */
export interface GeneratorHandle {
  readonly runtime: Runtime;
  /** Fails once the generator or its model is disposed of. */
  getPointer(): Pointer<'isobit_generator'>;
  dispose(): void;
}

const OPTION_NAMES = ['maxNewTokens', 'stopTokens', 'temperature', 'topK', 'topP', 'seed'];

function toTokens(tokenIds: TokenIds, name: string): Int32Array {
  return Int32Array.from(list<number | bigint>(tokenIds, name), (token, i) =>
    integer(typeof token === 'bigint' ? Number(token) : token, 'DATA', `${name}[${i}]`),
  );
}

function writeSamplingOptions(
  runtime: Runtime,
  { temperature = 0, topK = 0, topP = 1, seed = 0 }: GenerateOptions,
): Pointer<'isobit_sampling_options'> {
  if (!(Math.fround(number(topP, 'ARGUMENT', 'topP')) > 0 && topP <= 1))
    fail('ARGUMENT', `topP must be above 0 and at most 1, not ${topP}`);
  if (number(seed, 'ARGUMENT', 'seed') >>> 0 !== seed)
    fail('ARGUMENT', `seed must be an integer from 0 to ${2 ** 32 - 1}, not ${describe(seed)}`);
  return runtime.struct(isobit_sampling_options, {
    temperature: number(temperature, 'ARGUMENT', 'temperature'),
    top_k: integer(topK, 'ARGUMENT', 'topK', 0),
    top_p: topP,
    seed,
  });
}

/** Calls `use` in a scope, with temporary memory for two words of results. */
function withGenerator<T>(
  handle: GeneratorHandle,
  use: (runtime: Runtime, generator: Pointer<'isobit_generator'>, result: number) => T,
): T {
  const { runtime } = handle;
  return runtime.scope(() => use(runtime, handle.getPointer(), runtime.temporary(2 * WORD_BYTES)));
}

function* sampleTokens(
  owner: WasmGenerator,
  options: GenerateOptions,
  maxCount: number,
  stopTokens: Int32Array,
): Generator<number, void, undefined> {
  for (let i = 0; maxCount === Infinity ? owner.length < owner.maxLength : i < maxCount; i++) {
    const token = withGenerator(owner[STATE](), (runtime, generator, result) => {
      const sampling = writeSamplingOptions(runtime, options);
      runtime.check(runtime.wasm.isobit_generator_next(generator, sampling, result, runtime.error));
      return runtime.word(result);
    });
    yield token;
    if (stopTokens.includes(token)) return;
  }
}

class WasmGenerator {
  readonly maxLength: number;
  readonly [STATE]: () => GeneratorHandle;

  constructor(handle: GeneratorHandle) {
    this[STATE] = () => handle;
    this.maxLength = handle.runtime.wasm.isobit_generator_get_max_length(handle.getPointer());
  }

  get length(): number {
    const handle = this[STATE]();
    return handle.runtime.wasm.isobit_generator_get_length(handle.getPointer());
  }

  append(tokenIds: TokenIds): Float32Array {
    const tokens = toTokens(tokenIds, 'tokenIds');
    return withGenerator(this[STATE](), (runtime, generator, result) => {
      const { wasm, error } = runtime;
      const pointer = runtime.copyIn(INT32, tokens);
      runtime.check(wasm.isobit_generator_append(generator, pointer, tokens.length, error));
      const count = result + WORD_BYTES;
      runtime.check(wasm.isobit_generator_get_logits(generator, result, count, error));
      const logits = runtime.view(FLOAT32, runtime.word(result), runtime.word(count));
      return new Float32Array(logits as Float32Array);
    });
  }

  generate(promptIds: TokenIds, options: GenerateOptions = {}): Generator<number, void, undefined> {
    checkOptions(options, OPTION_NAMES, 'generate');
    const { maxNewTokens = Infinity, stopTokens = [] } = options;
    if (maxNewTokens !== Infinity) integer(maxNewTokens, 'ARGUMENT', 'maxNewTokens', 0);
    const tokens = sampleTokens(
      this,
      { ...options },
      maxNewTokens,
      toTokens(stopTokens, 'stopTokens'),
    );
    this.findMismatch([], [], options); // Validates the options before the context changes.
    this.append(toTokens(promptIds, 'promptIds'));
    return tokens;
  }

  findMismatch(
    promptIds: TokenIds,
    completionIds: TokenIds,
    options: GenerateOptions = {},
  ): number {
    checkOptions(options, OPTION_NAMES, 'findMismatch');
    const prompt = toTokens(promptIds, 'promptIds');
    const completion = toTokens(completionIds, 'completionIds');
    return withGenerator(this[STATE](), (runtime, generator, result) => {
      runtime.check(
        runtime.wasm.isobit_generator_find_mismatch(
          generator,
          runtime.copyIn(INT32, prompt),
          prompt.length,
          runtime.copyIn(INT32, completion),
          completion.length,
          writeSamplingOptions(runtime, options),
          result,
          runtime.error,
        ),
      );
      return runtime.word(result) < completion.length ? runtime.word(result) : -1;
    });
  }

  truncate(length: number): void {
    integer(length, 'ARGUMENT', 'length', 0);
    withGenerator(this[STATE](), (runtime, generator) => {
      runtime.check(runtime.wasm.isobit_generator_truncate(generator, length, runtime.error));
    });
  }

  dispose(): void {
    this[STATE]().dispose();
  }

  [DISPOSE](): void {
    this.dispose();
  }
}

export function wrapGenerator(handle: GeneratorHandle): TokenGenerator {
  return new WasmGenerator(handle) as unknown as TokenGenerator;
}
