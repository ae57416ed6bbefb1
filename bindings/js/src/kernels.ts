// 'isobit/kernels': the smaller download, without models.
import wasm from 'embedded:kernels.wasm';

import { createKernels, type Kernels } from './api/instance.js';
import { type Builds, loadBuild, loadBuildSync, type LoadOptions } from './core/loader.js';

export type * from './kernel-types.js';

const builds: Builds = {
  hasModels: false,
  backend: 'wasm_simd',
  wasm,
  importScalar: () => import('embedded:kernels-scalar.wasm'),
};

/** Makes an instance with its own wasm memory. This is the only asynchronous step. */
export async function load(options?: LoadOptions): Promise<Kernels> {
  return createKernels(await loadBuild(builds, options));
}

/** As `load`, but it cannot start threads or fall back to the scalar build. */
export function loadSync(options?: LoadOptions): Kernels {
  return createKernels(loadBuildSync(builds, options));
}
