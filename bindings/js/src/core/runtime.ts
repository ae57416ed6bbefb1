// One instance of the wasm module: its memory, its allocations, its strings and its errors.
import { isobit_error } from '../generated/structs.js';
import { type Elements, type ElementType, UINT8 } from './arrays.js';
import { type ErrorCode, fail } from './errors.js';
import type { Exports, Status } from './exports.js';
import { growGeometrically, readCString } from './memory.js';
import { MAX_INT32 } from './options.js';
import type { Pointer, Readable, Struct, Writable } from './struct.js';

/** Workers that run `isobit_task`s. The calling thread joins in whenever it has to wait. */
export interface Pool {
  /** Starts a task, and returns its job's number. */
  post(task: number, argument: number, index: number): number;
  finish(job: number): void;
  /** The `run` of an `isobit_parallel`. */
  run(task: number, argument: number, count: number): void;
  stop: () => void;
}

/** The size of one chunk: how much of a long array is in wasm memory at a time. */
export const CHUNK_BYTES = 64 * 1024;
/** Enough that a worker is never idle while the calling thread computes and copies. */
const CHUNKS_PER_THREAD = 4;

/** The size of a pointer, a `size_t`, an enum or a float. */
export const WORD_BYTES = 4;

const SCRATCH_BYTES = 16 * 1024;

type Free = (pointer: number) => unknown;

export class Runtime {
  /** What to instantiate the module with, before `start`. */
  readonly imports: WebAssembly.Imports;
  wasm!: Exports;
  /** The `isobit_context` and the `isobit_error` of every call. */
  context!: Pointer<'isobit_context'>;
  error!: Pointer<'isobit_error'>;
  /** The address of two adjacent staging buffers, each of `stagingBytes`. */
  staging!: number;
  readonly stagingBytes: number;
  pool: Pool | undefined;
  /** Receives the callbacks of `js_reporter` and `js_step_reporter`. */
  onReport: ((item: number, flag: number) => void) | undefined;
  /** What `js_file_reader` reads from. A source's `user` is an index into this list. */
  files: readonly Uint8Array[] = [];
  /** Answers `js_file_opener`. */
  onOpen: ((name: number, source: Pointer<'isobit_source'>) => boolean) | undefined;

  #words: Int32Array;
  #fields: DataView;
  #memoryBytes: number;
  #views: Elements[] = [];
  #lastView: { type: ElementType; pointer: number; length: number; view: Elements } | undefined;
  /** Temporaries come from a small stack, and from the heap when that is full. */
  #scratchTop = 0;
  #scratchEnd = 0;
  readonly #temporaries: number[] = [];
  #owners: FinalizationRegistry<[Free, number]> | undefined;

  constructor(
    readonly memory: WebAssembly.Memory,
    readonly threads: number,
  ) {
    const report = (_user: number, item: number, flag: number): void => this.onReport?.(item, flag);
    const env = {
      memory,
      report,
      report_step: report,
      open_file: (_user: number, name: number, source: number) => this.onOpen?.(name, source),
      read_file: (user: number, offset: number, buffer: number, size: number) => {
        const piece = this.files[user]?.subarray(offset, offset + size);
        if (piece) this.write(UINT8, buffer, piece);
        return piece?.length === size;
      },
      increment: (counter: number) => Atomics.add(this.#words, counter >>> 2, 1),
      run_parallel: (_user: number, task: number, argument: number, count: number) =>
        this.pool?.run(task, argument, count),
      emscripten_notify_memory_growth: () => {
        growGeometrically(memory, this.#memoryBytes);
        this.#memoryBytes = memory.buffer.byteLength;
        this.#words = new Int32Array(memory.buffer);
        this.#fields = new DataView(memory.buffer);
        this.#views = [];
        this.#lastView = undefined;
      },
    };
    this.#words = new Int32Array(memory.buffer);
    this.#fields = new DataView(memory.buffer);
    this.#memoryBytes = memory.buffer.byteLength;
    this.stagingBytes = threads > 1 ? CHUNK_BYTES * CHUNKS_PER_THREAD * threads : CHUNK_BYTES;
    this.imports = { env };
  }

  /**
   * Separate from the constructor, as Chrome before 115 instantiates only asynchronously in a page.
   */
  start(instance: WebAssembly.Instance): void {
    this.wasm = instance.exports as unknown as Exports;
    this.wasm._initialize();
    this.context = this.wasm.js_start(this.threads);
    this.error = this.wasm.js_error();
    this.staging = this.allocate(2 * this.stagingBytes);
    this.#scratchTop = this.allocate(SCRATCH_BYTES);
    this.#scratchEnd = this.#scratchTop + SCRATCH_BYTES;
  }

  /** Throws the error of a C call that returned `status`, unless it succeeded. */
  check(status: Status, reword?: (message: string) => string): void {
    if (!status) return;
    const message = this.string(this.read(isobit_error, this.error).message);
    fail(
      this.string(this.wasm.isobit_status_name(status)) as ErrorCode,
      reword?.(message) ?? message,
    );
  }

  /** Memory that is not zeroed, until `wasm.free`. */
  allocate(bytes: number): number {
    if (bytes > MAX_INT32) fail('OVERFLOW', `${bytes} bytes do not fit in wasm's 2 GiB of memory`);
    return (
      this.wasm.js_allocate(bytes) ||
      fail('MEMORY', `out of memory: could not allocate ${bytes} bytes`)
    );
  }

  /** Frees `pointer` if `owner` is collected before `release`. */
  own(owner: object, free: Free, pointer: number): void {
    if (typeof FinalizationRegistry === 'undefined') return;
    this.#owners ??= new FinalizationRegistry(([collect, garbage]) => collect(garbage));
    this.#owners.register(owner, [free, pointer], owner);
  }

  release(owner: object, free: Free, pointer: number): void {
    this.#owners?.unregister(owner);
    free(pointer);
  }

  /** Runs `work`, then frees what it got from `temporary` and the methods built on it. */
  scope<T>(work: () => T): T {
    const outer = this.#temporaries.length;
    const top = this.#scratchTop;
    try {
      return work();
    } finally {
      this.#scratchTop = top;
      while (this.#temporaries.length > outer) this.wasm.free(this.#temporaries.pop() ?? 0);
    }
  }

  /** Public methods made from functions that take the runtime first. Each call has its own scope. */
  methods(functions: Record<string, (runtime: Runtime, ...args: never[]) => unknown>): object {
    return Object.fromEntries(
      Object.entries(functions).map(([name, call]) => [
        name,
        (...args: never[]) => this.scope(() => call(this, ...args)),
      ]),
    );
  }

  /** Memory that is not zeroed, until the scope ends. */
  temporary(bytes: number): number {
    const top = this.#scratchTop;
    if (bytes < this.#scratchEnd - top) {
      this.#scratchTop += (bytes | 15) + 1;
      return top;
    }
    const pointer = this.allocate(bytes);
    this.#temporaries.push(pointer);
    return pointer;
  }

  copyIn(type: ElementType, values: Elements): number {
    const pointer = this.temporary(values.byteLength);
    this.write(type, pointer, values);
    return pointer;
  }

  /** Allocates a temporary struct for a call to fill in. */
  reserve<Name extends string>(struct: Struct<Name>): Pointer<Name> {
    return this.temporary(struct.size);
  }

  /** A temporary struct. */
  struct<Name extends string, Fields>(
    struct: Writable<Name, Fields>,
    fields: NoInfer<Fields>,
  ): Pointer<Name> {
    const pointer = this.reserve(struct);
    this.store(struct, pointer, fields);
    return pointer;
  }

  /** A temporary array of structs. */
  structs<Name extends string, Fields>(
    struct: Writable<Name, Fields>,
    items: readonly NoInfer<Fields>[],
  ): Pointer<Name> {
    const pointer = this.temporary(struct.size * items.length);
    items.forEach((fields, i) => this.store(struct, pointer + i * struct.size, fields));
    return pointer;
  }

  /** Replaces a whole struct. Zero is the default of the fields that JavaScript does not know. */
  store<Name extends string, Fields>(
    struct: Writable<Name, Fields>,
    pointer: Pointer<NoInfer<Name>>,
    fields: NoInfer<Fields>,
  ): void {
    for (let i = 0; i < struct.size; i += WORD_BYTES) this.#words[(pointer + i) >> 2] = 0;
    struct.write(this.#fields, pointer, fields);
  }

  read<Name extends string, Fields>(
    struct: Readable<Name, Fields>,
    pointer: Pointer<NoInfer<Name>>,
  ): Fields {
    return struct.read(this.#fields, pointer);
  }

  /** A temporary array of integers or pointers. */
  wordArray(words: readonly number[]): number {
    const pointer = this.temporary(words.length * WORD_BYTES);
    this.setWords(pointer, words);
    return pointer;
  }

  setWords(pointer: number, words: readonly number[]): void {
    for (let i = 0; i < words.length; i++) this.#words[(pointer >> 2) + i] = words[i] ?? 0;
  }

  /** The integer or pointer at `pointer`. */
  word(pointer: number): number {
    return this.#words[pointer >> 2] ?? 0;
  }

  words(pointer: number, count: number): number[] {
    const words = [];
    for (let i = 0; i < count; i++) words.push(this.word(pointer + i * WORD_BYTES));
    return words;
  }

  string(pointer: number): string {
    return readCString(this.memory, pointer);
  }

  /** An array of C strings. */
  strings(pointer: number, count: number): string[] {
    return this.words(pointer, count).map((text) => this.string(text));
  }

  #whole(type: ElementType): Elements {
    const words = this.#words;
    return (this.#views[type.id] ??= new type.Array(words.buffer, 0, words.byteLength / type.size));
  }

  write(type: ElementType, pointer: number, values: Elements): void {
    this.#whole(type).set(values, pointer / type.size);
  }

  /**
   * Stale after the next allocation. The last view is cached, as creating one costs as much as a
   * short call.
   */
  view(type: ElementType, pointer: number, length: number): Elements {
    const last = this.#lastView;
    if (last?.pointer === pointer && last.length === length && last.type === type) return last.view;
    const view = this.#whole(type).subarray(pointer / type.size, pointer / type.size + length);
    this.#lastView = { type, pointer, length, view };
    return view;
  }
}
