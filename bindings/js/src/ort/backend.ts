// Implements onnxruntime-common's Backend interface.
import { type Backend, env } from 'onnxruntime-common';

import type { Isobit } from '../api/full-instance.js';
import type { ModelOptions } from '../api/model-loading.js';
import type { LoadOptions } from '../core/loader.js';
import { createExternalFinder, readFile } from './files.js';
import { createHandler } from './handler.js';

export function createBackend(load: (options: LoadOptions) => Promise<Isobit>): Backend {
  /** Sessions with one thread count share an instance. */
  const instances = new Map<number, Promise<Isobit>>();
  function getInstance(threads: number): Promise<Isobit> {
    const instance = instances.get(threads) ?? load({ threads });
    instances.set(threads, instance);
    // Do not cache a failure: it may be transient, such as a failed fetch.
    instance.catch(() => instances.delete(threads));
    return instance;
  }

  return {
    init: () => Promise.resolve(),
    async createInferenceSessionHandler(source, options = {}) {
      const [ib, file, externalData] = await Promise.all([
        // In onnxruntime, 0 selects the default.
        getInstance(options.intraOpNumThreads || env.wasm.numThreads || 1),
        readFile(source),
        createExternalFinder(source, options.externalData),
      ]);
      const { batchInvariant } = options as Pick<ModelOptions, 'batchInvariant'>;
      return createHandler(
        ib.loadModel(file, { batchInvariant, externalData, memoryLimit: Infinity }),
      );
    },
  };
}
