// Runs models, and interprets the outputs of the visitor's model.

import type { Isobit, Model } from 'isobit';

import { getErrorMessage } from '../errors';
import { formatShape } from '../shapes';
import { interpret } from './results';
import type { Interpretation, Run, TensorValues } from './results/types';
import { type Sizes, type Source, makeInputs, getDynamicDimensionNames } from './inputs';
import { defaultInstance } from './instances';
import { getLabels } from './labels';
import { requireModel } from './models';

export interface RunResult {
  inputs: TensorValues[];
  outputs: TensorValues[];
  interpretation?: Interpretation;
  /** The index in `labelIds` of the labels that were used, or -1. */
  labelsUsed: number;
  digest: number;
  notes: string[];
}

/** Runs a model from its initial state. The digest is of the outputs' bytes, one after another. */
export function runFromInitialState(ib: Isobit, model: Model, inputs: TensorValues[]) {
  model.reset();
  const results = model.run(toRunArguments(inputs));
  const outputs = model.outputs.map((info, index): TensorValues => ({
    ...info,
    ...results[index]!,
  }));
  return { outputs, digest: outputs.reduce((previous, { data }) => ib.digest(data, previous), 0) };
}

/** Inputs as the library takes them. */
export function toRunArguments(inputs: TensorValues[]) {
  return inputs.map(({ data, shape }) => ({ data, shape }));
}

/** Says what the visitor can change. The library's own message follows. */
function explainFailure(error: unknown, source: Source, inputs: TensorValues[]): unknown {
  const isDynamic = inputs.flatMap(getDynamicDimensionNames).some(Boolean);
  const advice = [
    'arrays' in source &&
      source.arrays.length < inputs.length &&
      'Open a .npy file for each input, in place of zeros.',
    isDynamic && 'Other sizes under "Dynamic dimensions" may suit it.',
    isDynamic && 'pixels' in source && 'Many models need multiples of 32.',
  ].filter(Boolean);
  if (advice.length === 0 || (error as { code?: string }).code === 'TYPE') return error;
  const shapes = inputs.map(({ shape }) => formatShape(shape)).join(', ');
  return new Error(
    `The model cannot run on ${shapes}. ${advice.join(' ')}\n${getErrorMessage(error)}`,
    {
      cause: error,
    },
  );
}

/** Names the classes by the first of `labelIds` that fits, or else by the model's own labels. */
export async function runModel(
  source: Source,
  sizes: Sizes,
  labelIds: number[],
): Promise<RunResult> {
  const [ib, current] = [await defaultInstance, requireModel()];
  const { model, embeddedLabels } = current;
  const { inputs, notes, image } = await makeInputs(ib, model, source, sizes);
  let results;
  try {
    results = runFromInitialState(ib, model, inputs);
  } catch (error) {
    throw explainFailure(error, source, inputs);
  }
  current.inputs = inputs;

  const run: Run = { ib, outputs: results.outputs, image, model };
  const interpretations = labelIds.map((id) => interpret(run, getLabels(id)));
  const labelsUsed = interpretations.findIndex((candidate) => candidate?.isNamed);
  const interpretation =
    labelsUsed < 0 ? interpret(run, embeddedLabels) : interpretations[labelsUsed];
  if (interpretation?.note) notes.push(interpretation.note);
  // Some outputs are interpreted only with labels.
  if (interpretation) interpretation.classes ??= interpretations[0]?.classes;
  return { ...results, inputs, interpretation, labelsUsed, notes };
}
