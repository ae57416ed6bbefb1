// Choosing, compiling and checking a build. Needs no global beyond the language and WebAssembly.
import version from 'embedded:version';

import { decodeVariant, type Embedded, RELAXED_DOT } from './embedded.js';
import { CANNOT_COMPILE, describe, fail, hasCode } from './errors.js';
import { createMemory } from './memory.js';
import { checkOptions, flag, integer } from './options.js';
import { Runtime } from './runtime.js';
import { decodeUtf8 } from './utf8.js';

/** Both give the same bits. `scalar` is for engines without SIMD. */
export type Backend = 'wasm_simd' | 'scalar';

/** What makes a backend faster on some engines. None changes a bit of any result. */
export type Feature = 'relaxed_dot';

export interface LoadOptions {
  /** By default `auto`: `wasm_simd` if the engine has SIMD and passes a known-answer check. */
  backend?: Backend | 'auto' | undefined;
  /**
   * How many threads to work on, the calling one included. By default 1, and at most 64. A page
   * must be cross-origin isolated for more; `threads` of the result says what you got.
   */
  threads?: number | undefined;
  /**
   * A `WebAssembly.Module` compiled from one of this package's `.wasm` files, for hosts that forbid
   * compiling bytes. It runs on one thread.
   */
  module?: object | undefined;
  /**
   * By default the feature `relaxed_dot` is on where it is exact, on ARM. `true` lets x86 have it
   * too, and `false` turns it off.
   */
  relaxedDot?: boolean | undefined;
}

/** The builds that an entry point of the package has. */
export interface Builds {
  readonly hasModels: boolean;
  readonly backend: Backend;
  readonly wasm: Embedded;
  readonly importScalar?: () => Promise<{ default: Embedded }>;
}

export interface Loaded {
  readonly runtime: Runtime;
  readonly backend: Backend;
  readonly features: Feature[];
}

/** The options for instantiating a module. */
interface Variant {
  readonly backend: Backend;
  /** Whether it has its relaxed dot products. They are used only if they prove exact. */
  readonly isRelaxed?: boolean;
  /** Whether x86's form of them may be used too. */
  readonly triesUnsigned?: boolean;
}

const MAX_THREADS = 64;
const USE_SCALAR_ENTRY = "import from 'isobit/scalar' instead";
const compiled = {
  plain: new Map<Embedded, WebAssembly.Module>(),
  relaxed: new Map<Embedded, WebAssembly.Module>(),
};

/** Whether the engine knows a SIMD instruction that takes three vectors. */
function supportsInstruction(instruction: readonly number[]): boolean {
  // A module with one function: (drop (INSTRUCTION zeros zeros zeros)).
  const header = [0, 97, 115, 109, 1, 0, 0, 0];
  const declarations = [1, 4, 1, 96, 0, 0, 3, 2, 1, 0];
  const zeros = [65, 0, 253, 15];
  const body = [0, ...zeros, ...zeros, ...zeros, ...instruction, 26, 11];
  const code = [10, body.length + 2, 1, body.length, ...body];
  return WebAssembly.validate(new Uint8Array([...header, ...declarations, ...code]));
}

const BITSELECT = [0xfd, 0x52];
const hasSimd = (): boolean => supportsInstruction(BITSELECT);

const canUseRelaxedDot = ({ wasm }: Builds, { relaxedDot = true }: LoadOptions): boolean =>
  relaxedDot && wasm.relaxedDotsAt.length > 0 && supportsInstruction(RELAXED_DOT);

function readOptions(options: LoadOptions): { backend: Backend | undefined; threads: number } {
  checkOptions(options, ['backend', 'threads', 'module', 'relaxedDot'], 'load');
  flag(options.relaxedDot, 'relaxedDot');
  const names = ['auto', 'wasm_simd', 'scalar'];
  if (options.backend !== undefined && !names.includes(options.backend)) {
    fail(
      'BACKEND',
      `there is no backend ${describe(options.backend)} in wasm; the valid ones are ${names.join(', ')}`,
    );
  }
  if (typeof WebAssembly === 'undefined') fail('BACKEND', 'this engine has no WebAssembly');
  const threads = Math.min(integer(options.threads ?? 1, 'ARGUMENT', 'threads', 1), MAX_THREADS);
  return { backend: options.backend === 'auto' ? undefined : options.backend, threads };
}

function failToCompile(error: unknown): never {
  fail(
    'MODULE',
    `${CANNOT_COMPILE}, or pass a compiled module to load({ module }). The engine said: ${String(error)}`,
  );
}

function runSelftest(runtime: Runtime, { backend, isRelaxed, triesUnsigned }: Variant): Loaded {
  const features: Feature[] =
    isRelaxed && runtime.wasm.js_start_relaxed_dot(triesUnsigned ? 1 : 0) ? ['relaxed_dot'] : [];
  const status = runtime.wasm.js_selftest(1, 0);
  if (status) runtime.pool?.stop();
  runtime.check(status);
  return { runtime, backend, features };
}

async function start(module: WebAssembly.Module, variant: Variant): Promise<Loaded> {
  const runtime = new Runtime(createMemory(false), 1);
  runtime.start(await WebAssembly.instantiate(module, runtime.imports));
  return runSelftest(runtime, variant);
}

function startSync(module: WebAssembly.Module, variant: Variant): Loaded {
  const runtime = new Runtime(createMemory(false), 1);
  runtime.start(new WebAssembly.Instance(module, runtime.imports));
  return runSelftest(runtime, variant);
}

/** Reads the label that the build puts in each module, before any of its code runs. */
function readVariant(module: object, builds: Builds, requested: Backend | undefined): Variant {
  if (describe(module) !== 'a WebAssembly.Module') {
    fail('MODULE', `module must be a compiled WebAssembly.Module, not ${describe(module)}`);
  }
  const [section] = WebAssembly.Module.customSections(module, 'isobit');
  const [moduleVersion, backend, contents] = section
    ? decodeUtf8(new Uint8Array(section)).split(' ')
    : [];
  const advice = `compile isobit/${builds.hasModels ? 'isobit' : 'kernels'}.wasm of version ${version}`;
  if (moduleVersion !== version) {
    const found = moduleVersion ? `is of isobit version ${moduleVersion}` : 'is not from isobit';
    fail('MODULE', `the module ${found}; ${advice}`);
  }
  if (builds.hasModels && contents !== 'models')
    fail('MODULE', `the module cannot run models; ${advice}`);
  if (requested && requested !== backend) {
    fail('BACKEND', `backend ${requested} was asked for, but the module is for ${String(backend)}`);
  }
  return { backend: backend as Backend };
}

async function startEmbedded(wasm: Embedded, variant: Variant, threads: number): Promise<Loaded> {
  const { isRelaxed } = variant;
  if (threads > 1) {
    const { startThreaded } = await import('../threads/pool.js');
    const bytes = decodeVariant(wasm, isRelaxed, true);
    const runtime = await startThreaded(bytes, threads, { createMemory, Runtime });
    if (runtime) return runSelftest(runtime, variant);
  }
  const modules = isRelaxed ? compiled.relaxed : compiled.plain;
  const module =
    modules.get(wasm) ??
    (await WebAssembly.compile(decodeVariant(wasm, isRelaxed)).catch(failToCompile));
  modules.set(wasm, module);
  return start(module, variant);
}

function startEmbeddedSync(wasm: Embedded, variant: Variant): Loaded {
  const { isRelaxed } = variant;
  const modules = isRelaxed ? compiled.relaxed : compiled.plain;
  let module = modules.get(wasm);
  try {
    module ??= new WebAssembly.Module(decodeVariant(wasm, isRelaxed));
  } catch (error) {
    failToCompile(error);
  }
  modules.set(wasm, module);
  return startSync(module, variant);
}

const relaxedVariant = ({ relaxedDot = false }: LoadOptions): Variant => ({
  backend: 'wasm_simd',
  isRelaxed: true,
  triesUnsigned: relaxedDot,
});

function checkBackend(builds: Builds, requested: Backend | undefined): void {
  if (requested !== 'wasm_simd') return;
  if (builds.backend !== requested)
    fail('BACKEND', "'isobit/scalar' has no wasm_simd; import 'isobit'");
  if (!hasSimd()) fail('BACKEND', 'this engine has no wasm SIMD; use the scalar backend');
}

export async function loadBuild(builds: Builds, options: LoadOptions = {}): Promise<Loaded> {
  const { backend, threads } = readOptions(options);
  const { module } = options;
  if (module !== undefined) return start(module, readVariant(module, builds, backend));
  checkBackend(builds, backend);
  if (!builds.importScalar) return startEmbedded(builds.wasm, builds, threads);
  if (backend !== 'scalar' && hasSimd()) {
    try {
      if (canUseRelaxedDot(builds, options))
        return await startEmbedded(builds.wasm, relaxedVariant(options), threads);
    } catch {
      // Fall back to the plain module, which reports any error that remains.
    }
    try {
      return await startEmbedded(builds.wasm, builds, threads);
    } catch (error) {
      if (backend ?? !hasCode(error, 'MISMATCH')) throw error;
    }
  }
  const scalar = await builds
    .importScalar()
    .catch((error: unknown) =>
      fail('BACKEND', `could not import the scalar build (${String(error)}); ${USE_SCALAR_ENTRY}`),
    );
  return startEmbedded(scalar.default, { backend: 'scalar' }, threads);
}

export function loadBuildSync(builds: Builds, options: LoadOptions = {}): Loaded {
  const { backend, threads } = readOptions(options);
  if (threads > 1) fail('THREAD', 'loadSync cannot start threads; use await load({ threads })');
  const { module } = options;
  if (module !== undefined) return startSync(module, readVariant(module, builds, backend));
  checkBackend(builds, backend);
  if (builds.importScalar && (backend === 'scalar' || !hasSimd())) {
    const cause = backend ? '' : 'this engine has no wasm SIMD, and ';
    fail('BACKEND', `${cause}loadSync cannot fetch the scalar build; ${USE_SCALAR_ENTRY}`);
  }
  try {
    if (canUseRelaxedDot(builds, options))
      return startEmbeddedSync(builds.wasm, relaxedVariant(options));
  } catch {
    // Fall back to the plain module, which reports any error that remains.
  }
  try {
    return startEmbeddedSync(builds.wasm, builds);
  } catch (error) {
    if (!builds.importScalar || !hasCode(error, 'MISMATCH')) throw error;
    fail('MISMATCH', `${(error as Error).message}; ${USE_SCALAR_ENTRY}`);
  }
}
