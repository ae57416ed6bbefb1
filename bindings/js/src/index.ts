// 'isobit': kernels and models.
import wasm from 'embedded:isobit.wasm';

import { createIsobit, type Isobit } from './api/full-instance.js';
import { type Builds, loadBuild, loadBuildSync, type LoadOptions } from './core/loader.js';

export type * from './kernel-types.js';
export type * from './model-types.js';

const builds: Builds = {
  hasModels: true,
  backend: 'wasm_simd',
  wasm,
  importScalar: () => import('embedded:scalar.wasm'),
};

/** Makes an instance with its own wasm memory. This is the only asynchronous step. */
export async function load(options?: LoadOptions): Promise<Isobit> {
  return createIsobit(await loadBuild(builds, options));
}

/** As `load`, but it cannot start threads or fall back to the scalar build. */
export function loadSync(options?: LoadOptions): Isobit {
  return createIsobit(loadBuildSync(builds, options));
}
