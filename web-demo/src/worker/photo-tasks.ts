// Segments a person, or finds faces.

import type { Model } from 'isobit';

import { prefixError } from '../errors';
import { interpret } from './results';
import { type PreprocessingOptions, createImageInputs } from './inputs';
import { defaultInstance } from './instances';
import type { Pixels } from './images';
import { getLabels, openLabels } from './labels';
import { runFromInitialState } from './runs';

const PERSON = { name: 'the task', text: 'person' };

const models = new Map<string, Model>();

export async function runPhotoTask(file: File, pixels: Pixels, options: PreprocessingOptions) {
  const [ib, labels] = [await defaultInstance, getLabels(await openLabels(PERSON))];
  let model = models.get(file.name);
  try {
    model ??= ib.loadModel(await file.arrayBuffer());
  } catch (error) {
    throw prefixError(file.name, error);
  }
  const { inputs, image } = createImageInputs(ib, model.inputs[0]!, pixels, options);
  // Warm up: the first run includes the JIT compilation of the kernels.
  if (!models.has(file.name)) runFromInitialState(ib, model, inputs);
  models.set(file.name, model);

  const start = performance.now();
  const { outputs, digest } = runFromInitialState(ib, model, inputs);
  const milliseconds = performance.now() - start;
  return {
    interpretation: interpret({ ib, outputs, image, model }, labels)!,
    digest,
    milliseconds,
  };
}
