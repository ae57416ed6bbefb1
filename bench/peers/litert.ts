import { loadAndCompile, loadLiteRt, Tensor } from '@litertjs/core';

import type { Host } from '../host.js';

type Values = Float32Array<ArrayBuffer> | Uint8Array<ArrayBuffer>;

/** Returns a loader of models, each a function from a typed array to new typed arrays. */
export async function startLiteRt(host: Pick<Host, 'read' | 'locate'>) {
  await loadLiteRt(host.locate('@litertjs/core/wasm/'));
  return async (file: string) => {
    const options = { accelerator: 'wasm', cpuOptions: { numThreads: 1 } } as const;
    const model = await loadAndCompile(await host.read(file), options);
    const shape = Array.from(model.getInputDetails()[0]!.shape);
    return async (values: Values) => {
      const input = new Tensor(values, shape);
      const outputs = await model.run([input]);
      const results = outputs.map((output) => output.toTypedArray());
      for (const tensor of [input, ...outputs]) tensor.delete();
      return results;
    };
  };
}
