// Adapts a model to onnxruntime's InferenceSessionHandler.
import { type InferenceSession, type InferenceSessionHandler, Tensor } from 'onnxruntime-common';

import type { Model } from '../api/model.js';
import type { TensorInfo } from '../api/graph-io.js';
import type { ShapedInput } from '../api/types.js';
import { ROLLBACK } from '../core/disposal.js';
import { fail } from '../core/errors.js';
import type { Shaped } from '../core/tensor.js';

const toMetadata = ({ name, dtype, dimensions }: TensorInfo): InferenceSession.ValueMetadata => ({
  name,
  isTensor: true,
  type: dtype,
  shape: dimensions.map((size) => size ?? -1),
});

const formatType = (type: string, dims: readonly number[]): string =>
  `${type} [${dims.join(', ')}]`;

function toInput(name: string, tensor: Tensor | null, info: TensorInfo | undefined): ShapedInput {
  if (!tensor?.dims) fail('TYPE', `the input '${name}' is not a Tensor`);
  const { type, data, dims } = tensor;
  if (info && type !== info.dtype) {
    fail('TYPE', `the input '${name}' is ${formatType(type, dims)}, but must be ${info.dtype}`);
  }
  // onnxruntime takes [1] for a scalar, and apps rely on that.
  const isScalar = info?.dimensions.length === 0 && !info.hasOpenRank && data.length === 1;
  return { data, shape: isScalar ? [] : dims } as ShapedInput;
}

export function createHandler(model: Model): InferenceSessionHandler {
  const { inputs, outputs } = model;

  function run(
    feeds: InferenceSession.FeedsType,
    fetches: InferenceSession.NullableOnnxValueMapType,
  ) {
    const values = Object.entries(feeds).map(([name, tensor]) => {
      const info = inputs.find((input) => input.name === name);
      return [name, toInput(name, tensor, info)] as const;
    });
    const results = model.run(Object.fromEntries(values));
    const requested = outputs
      .filter(({ name }) => Object.hasOwn(fetches, name))
      .map(({ name, dtype, shape: defaultShape }) => {
        // Without inputs, a model returns bare arrays.
        const { data, shape } = (
          inputs.length ? results[name] : { data: results[name], shape: defaultShape }
        ) as Shaped<Tensor['data']>;
        const result = new Tensor(dtype, data, shape);
        const target = fetches[name];
        const [actual, expected] = [
          target && formatType(target.type, target.dims),
          formatType(dtype, shape),
        ];
        if (actual && actual !== expected) {
          (model as Model & Record<typeof ROLLBACK, () => void>)[ROLLBACK]();
          fail('SHAPE', `the output '${name}' is ${expected}, but its fetches tensor is ${actual}`);
        }
        return { name, result, target };
      });
    // Write to the caller's tensors only after all have passed the check.
    for (const { result, target } of requested)
      (target?.data as Uint8Array | undefined)?.set(result.data as Uint8Array);
    return Object.fromEntries(
      requested.map(({ name, result, target }) => [name, target ?? result]),
    );
  }

  return {
    inputNames: inputs.map(({ name }) => name),
    outputNames: outputs.map(({ name }) => name),
    inputMetadata: inputs.map(toMetadata),
    outputMetadata: outputs.map(toMetadata),
    run: async (feeds, fetches) => run(feeds, fetches),
    dispose: async () => model.dispose(),
    startProfiling: () => undefined,
    endProfiling: () => undefined,
  };
}
