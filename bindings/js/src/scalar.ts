// 'isobit/scalar': kernels and models without SIMD, for hosts that cannot import lazily.
import wasm from 'embedded:scalar.wasm';

import { createIsobit, type Isobit } from './api/full-instance.js';
import { type Builds, loadBuild, loadBuildSync, type LoadOptions } from './core/loader.js';

export type * from './kernel-types.js';
export type * from './model-types.js';

const builds: Builds = { hasModels: true, backend: 'scalar', wasm };

/** Makes an instance with its own wasm memory. This is the only asynchronous step. */
export async function load(options?: LoadOptions): Promise<Isobit> {
  return createIsobit(await loadBuild(builds, options));
}

/** As `load`, but it cannot start threads. */
export function loadSync(options?: LoadOptions): Isobit {
  return createIsobit(loadBuildSync(builds, options));
}
