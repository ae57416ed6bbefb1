// Holds the visitor's model.

import type { Model, TensorInfo } from 'isobit';

import { prefixError } from '../errors';
import { getBaseName } from '../files';
import type { TensorValues } from './results/types';
import { isUnlikeImage, getDynamicDimensionNames, takesImage } from './inputs';
import { defaultInstance } from './instances';
import { type Labels, parseLabels } from './labels';

export interface ModelFiles {
  model: File;
  /** The files that may hold an ONNX model's weights. */
  external: File[];
}

export interface ModelDescription {
  takesImage: boolean;
  /** Whether the input's aspect ratio is also plausible for an image. */
  expectsImage: boolean;
  /** Whether the model determines its image normalization. If not, the visitor must choose one. */
  hasNormalization: boolean;
  dynamicDimensions: string[];
  inputs: readonly TensorInfo[];
}

interface OpenedModel {
  files: ModelFiles;
  model: Model;
  embeddedLabels?: Labels;
  /** The inputs of the latest run. */
  inputs: TensorValues[];
}

let opened: OpenedModel | undefined;

export function getOpenedModel(): OpenedModel | undefined {
  return opened;
}

export function requireModel(): OpenedModel {
  if (!opened) throw new Error('No model is open. Open a .tflite or .onnx file.');
  return opened;
}

async function createExternalDataResolver(files: File[]) {
  const entries = files.map(async (file) => [file.name, await file.arrayBuffer()] as const);
  const byName = new Map(await Promise.all(entries));
  return (path: string) => {
    const bytes = byName.get(getBaseName(path));
    if (!bytes) throw new Error(`its weights are in "${path}"; open that file together with it`);
    return bytes;
  };
}

/** Labels that cannot be read leave the classes without names, as in the CLI. */
async function readEmbeddedLabels({ labels, format }: Model): Promise<Labels | undefined> {
  if (!labels) return undefined;
  // ONNX metadata is already parsed, whereas a .tflite model gives the lines of a file.
  const text = format === 'onnx' ? JSON.stringify(labels) : labels.join('\n');
  return parseLabels({ name: 'the model', text }).catch(() => undefined);
}

/** Replaces the open model, unless the library refuses the file. */
export async function openModel(files: ModelFiles): Promise<ModelDescription> {
  const ib = await defaultInstance;
  let model;
  try {
    const externalData = await createExternalDataResolver(files.external);
    model = ib.loadModel(await files.model.arrayBuffer(), { externalData });
  } catch (error) {
    throw prefixError(files.model.name, error);
  }
  const embeddedLabels = await readEmbeddedLabels(model);
  opened?.model.dispose();
  opened = { files, model, embeddedLabels, inputs: [] };
  const dynamicNames = model.inputs
    .flatMap(getDynamicDimensionNames)
    .filter((name) => name !== undefined);
  const canTakeImage = takesImage(ib, model);
  return {
    takesImage: canTakeImage,
    expectsImage: canTakeImage && !isUnlikeImage(ib, model.inputs[0]!),
    hasNormalization: canTakeImage && Boolean(ib.normalizationFor(model.inputs[0]!)),
    dynamicDimensions: [...new Set(dynamicNames)],
    inputs: model.inputs,
  };
}

/** A record on seeded inputs, so that the model alone can verify it. By default it is of the open model. */
export async function recordModel(files: ModelFiles = requireModel().files) {
  const lastRun = files === opened?.files ? opened.inputs : [];
  const inputs = lastRun.length > 0 ? lastRun.map(({ shape }) => ({ shape })) : undefined;
  const options = {
    inputs,
    modelPath: files.model.name,
    externalData: await createExternalDataResolver(files.external),
  };
  const { text, entries } = (await defaultInstance).record(
    await files.model.arrayBuffer(),
    options,
  );
  const inputShapes = entries.filter(({ kind }) => kind === 'input').map(({ shape }) => shape!);
  return { file: files.model, text, inputShapes };
}

export function hasModel(): boolean {
  return opened !== undefined;
}
