// Makes a model's inputs from an image, from .npy files, or from zeros.

import type { ImageOptions, Isobit, Model, TensorInfo } from 'isobit';

import { joinFileNames } from '../files';
import { readNpy } from '../npy';
import { countElements, formatShape } from '../shapes';
import type { Run, TensorValues } from './results/types';
import { type Pixels, invertPixels } from './images';

export type PreprocessingOptions = Pick<
  ImageOptions<undefined>,
  'normalization' | 'fit' | 'background'
>;

export type Source =
  { pixels: Pixels; options: PreprocessingOptions; invert?: boolean } | { arrays: File[] };

/** The sizes that were chosen for dynamic dimensions, by their names in `getDynamicDimensionNames`. */
export type Sizes = Record<string, number>;

export interface Inputs {
  inputs: TensorValues[];
  notes: string[];
  image?: Run['image'];
}

const MAX_ASPECT_RATIO = 3;
const MAX_ZEROS = 1 << 26;
const UNLIKE_IMAGE_WARNING =
  'This input does not look like one for an image. An audio model takes a .npy file.';
const ARRAY_TYPES = {
  float32: Float32Array,
  float16: Uint16Array,
  int8: Int8Array,
  uint8: Uint8Array,
  bool: Uint8Array,
  int32: Int32Array,
};

/** The name of each dynamic dimension, or undefined for a static one. Equal names share a size. */
export function getDynamicDimensionNames({ name, dimensions }: TensorInfo): (string | undefined)[] {
  return dimensions.map((size, axis) =>
    typeof size === 'number' ? undefined : (size ?? `${name}[${axis}]`),
  );
}

/** The input, with the chosen sizes fixed. */
function applySizes(input: TensorInfo, sizes: Sizes): TensorInfo {
  const byName = new Map(Object.entries(sizes));
  const chosen = getDynamicDimensionNames(input).map((name) => byName.get(name ?? ''));
  return {
    ...input,
    shape: input.shape.map((size, axis) => chosen[axis] ?? size),
    dimensions: input.dimensions.map((size, axis) => chosen[axis] ?? size),
  };
}

/** Throws if the input's shape is not an image's. An explicit `fit` allows any aspect ratio. */
function placeProbeImage(ib: Isobit, input: TensorInfo) {
  return ib.placeImage({ width: 32, height: 32 }, input, { ownSize: true, fit: 'stretch' });
}

export function takesImage(ib: Isobit, { inputs }: Model): boolean {
  const [input] = inputs;
  if (!input || inputs.length > 1 || input.shape.length < 3) return false;
  // A sequence of dynamic length has the same shape as a greyscale image.
  if (input.shape.length === 3 && getDynamicDimensionNames(input).slice(1).some(Boolean))
    return false;
  try {
    placeProbeImage(ib, input);
    return true;
  } catch {
    return false;
  }
}

/** Audio features have the shape of a greyscale image with an extreme aspect ratio. */
export function isUnlikeImage(ib: Isobit, input: TensorInfo): boolean {
  const { width, height } = placeProbeImage(ib, input);
  const isGrey = !input.shape.slice(1).includes(3) || Math.min(width, height) <= 3;
  return isGrey && Math.max(width / height, height / width) > MAX_ASPECT_RATIO;
}

/** Fails with a question for the visitor if the model does not show its normalization. */
function describeNormalization(ib: Isobit, input: TensorInfo): string[] {
  if (!ib.normalizationFor(input)) {
    const warning = isUnlikeImage(ib, input) ? `${UNLIKE_IMAGE_WARNING} ` : '';
    throw new Error(
      `${warning}This model does not say which pixel range it was trained on. ` +
        'Choose one under Pixels: 0 to 255, 0 to 1, −1 to 1 or ImageNet.',
    );
  }
  return input.normalizationBasis === 'metadata'
    ? ["Pixels are normalised as the model's metadata asks."]
    : [];
}

export function createImageInputs(
  ib: Isobit,
  input: TensorInfo,
  pixels: Pixels,
  options: PreprocessingOptions,
): Inputs {
  const notes = options.normalization === 'auto' ? describeNormalization(ib, input) : [];
  const settings = { ...options, ownSize: true } as const;
  const { data, shape } = ib.imageToInput(pixels, input, settings);
  const placement = ib.placeImage(pixels, input, settings);
  const channelsFirst = shape.length === 4 && ![1, 3].includes(shape[3]!);
  if (isUnlikeImage(ib, input)) notes.unshift(UNLIKE_IMAGE_WARNING);
  return {
    inputs: [{ ...input, data, shape }],
    notes,
    image: { width: pixels.width, height: pixels.height, placement, channelsFirst },
  };
}

function createZeros(input: TensorInfo): TensorValues {
  const { dtype, shape, zeroPoint } = input;
  const count = countElements(shape);
  if (count > MAX_ZEROS)
    throw new Error(
      `${formatShape(shape)} is too large for "${input.name}": the limit is ${MAX_ZEROS} elements`,
    );
  const data =
    dtype === 'int64' ? new BigInt64Array(count) : new ARRAY_TYPES[dtype](count).fill(zeroPoint);
  return { ...input, data };
}

/** An array's shape with the dimensions of 1 that it lacks, such as the batch, if it then fits. */
function padShape(
  shape: readonly number[],
  dimensions: TensorInfo['dimensions'],
): number[] | undefined {
  if (dimensions.length === 0) return shape.length === 0 ? [] : undefined;
  const [expected, ...remainingDimensions] = dimensions;
  const allows = (size?: number) =>
    size !== undefined && (typeof expected !== 'number' || expected === size);
  const padded =
    allows(1) && shape.length < dimensions.length && padShape(shape, remainingDimensions);
  if (padded) return [1, ...padded];
  const rest = allows(shape[0]) && padShape(shape.slice(1), remainingDimensions);
  return rest ? [shape[0]!, ...rest] : undefined;
}

async function readArrayInput(file: File, input: TensorInfo): Promise<TensorValues> {
  const { data, shape: arrayShape } = await readNpy(file);
  const isFlat = arrayShape.length === 1 && data.length === countElements(input.shape);
  const shape = input.hasOpenRank
    ? arrayShape
    : (padShape(arrayShape, input.dimensions) ?? (isFlat && input.shape));
  if (shape) return { ...input, data, shape };
  const [actual, expected] = [formatShape(arrayShape), formatShape(input.dimensions)];
  throw new Error(`${file.name} has the shape ${actual}, but "${input.name}" takes ${expected}`);
}

/** A file that has an input's name is for that input. The others go to the rest, in order. */
function assignFiles(files: File[], inputs: readonly TensorInfo[]): (File | undefined)[] {
  if (files.length > inputs.length) {
    throw new Error(`The model has ${inputs.length} input(s), too few for ${joinFileNames(files)}`);
  }
  const named = inputs.map((input) => files.find(({ name }) => name === `${input.name}.npy`));
  const others = files.filter((file) => !named.includes(file));
  return named.map((file) => file ?? others.shift());
}

async function readArrayInputs(
  infos: readonly TensorInfo[],
  arrays: File[],
  sizes: Sizes,
): Promise<Inputs> {
  const files = assignFiles(arrays, infos);
  const supplied = await Promise.all(
    files.map((file, i) => file && readArrayInput(file, applySizes(infos[i]!, sizes))),
  );
  const known = { ...sizes };
  for (const input of supplied.filter((input) => input !== undefined)) {
    getDynamicDimensionNames(input).forEach(
      (name, axis) => name && (known[name] = input.shape[axis]!),
    );
  }
  const absent = infos.filter((_, i) => !supplied[i]).map(({ name }) => `"${name}"`);
  const absentNames = absent.length > 1 && arrays.length === 0 ? 'every input' : absent.join(', ');
  const note = `Zeros are used for ${absentNames}. Open a .npy file for each input, named after it or in order.`;
  return {
    inputs: infos.map((info, i) => supplied[i] ?? createZeros(applySizes(info, known))),
    notes: absent.length > 0 ? [note] : [],
  };
}

export async function makeInputs(
  ib: Isobit,
  model: Model,
  source: Source,
  sizes: Sizes,
): Promise<Inputs> {
  if ('arrays' in source) return readArrayInputs(model.inputs, source.arrays, sizes);
  const pixels = source.invert ? invertPixels(source.pixels) : source.pixels;
  return createImageInputs(ib, applySizes(model.inputs[0]!, sizes), pixels, source.options);
}
