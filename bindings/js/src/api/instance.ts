// The instance that `load` returns, without the model API.
import version from 'embedded:version';

import { type Dtype, FLOAT32, typeNamed } from '../core/arrays.js';
import type { Backend, Feature, Loaded } from '../core/loader.js';
import { checkOptions, integer } from '../core/options.js';
import type { Runtime } from '../core/runtime.js';
import {
  checkType,
  copy,
  createOperand,
  type Input,
  type Tensor,
  toOperand,
} from '../core/tensor.js';
import { type Channels, createChannels } from './channels.js';
import { type Checks, createChecks } from './checks.js';
import { createFunctions, type Functions } from './functions.js';
import { createImages, type Images } from './image.js';
import { createParts, type Parts } from './parts.js';
import { createQuantization, type Quantization } from './quantization.js';
import { createRanking, type Ranking } from './ranking.js';
import { createTables, type Tables } from './tables.js';
import type { DtypeOf } from './types.js';
import { type Arithmetic, createArithmetic } from './vectors/arithmetic.js';
import { createProducts, type Products } from './vectors/products.js';
import { createReductions, type Reductions } from './vectors/reductions.js';

/** A loaded isobit, without models. Every call is synchronous, and methods need no `this`. */
export interface Kernels
  extends
    Functions,
    Arithmetic,
    Reductions,
    Products,
    Quantization,
    Tables,
    Channels,
    Parts,
    Images,
    Ranking,
    Checks {
  readonly version: string;
  readonly backend: Backend;
  /** What this engine has that makes the backend faster. */
  readonly features: readonly Feature[];
  /** How many threads do the work. It is 1 where workers cannot share memory. */
  readonly threads: number;
  /** The size of the wasm memory, which never shrinks. */
  readonly memoryBytes: number;

  /** Makes a tensor in wasm memory, from values or of `length` zeros. By default it is float32. */
  tensor<X extends Input | number, D extends Dtype = X extends number ? 'float32' : DtypeOf<X>>(
    valuesOrLength: X,
    options?: { dtype?: D | undefined },
  ): Tensor<D>;

  /**
   * Terminates the workers now, not when the instance is collected. Later calls run on one thread.
   */
  stopThreads(): void;
}

function tensor(runtime: Runtime, valuesOrLength: unknown, options: { dtype?: Dtype } = {}) {
  checkOptions(options, ['dtype'], 'tensor');
  const declaredType = options.dtype === undefined ? undefined : typeNamed(options.dtype);
  if (typeof valuesOrLength === 'number') {
    const zeros = createOperand(
      runtime,
      declaredType ?? FLOAT32,
      integer(valuesOrLength, 'SHAPE', 'the length', 0),
      true,
    );
    new Uint8Array(runtime.memory.buffer, zeros.pointer, zeros.length * zeros.type.size).fill(0);
    return zeros.value;
  }
  const source = toOperand(runtime, valuesOrLength, 'values', declaredType ?? FLOAT32);
  if (declaredType) checkType(source, 'values', declaredType);
  const result = createOperand(runtime, source.type, source.length, true);
  copy(runtime, source, result);
  return result.value;
}

export function createKernels({ runtime, backend, features }: Loaded): Kernels {
  let { threads } = runtime;
  const instance = {
    version,
    backend,
    features,
    get threads() {
      return threads;
    },
    get memoryBytes() {
      return runtime.memory.buffer.byteLength;
    },
    stopThreads() {
      // The pool is kept: with no worker to claim its jobs, the calling thread runs them all.
      runtime.pool?.stop();
      threads = 1;
    },
  };
  const groups = [
    createFunctions,
    createArithmetic,
    createReductions,
    createProducts,
    createQuantization,
    createTables,
    createChannels,
    createParts,
    createImages,
    createRanking,
    createChecks,
  ];
  return Object.assign(
    instance,
    runtime.methods({ tensor }),
    ...groups.map((create) => create(runtime)),
  ) as Kernels;
}
