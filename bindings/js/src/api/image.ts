// Pixels to a model's input, and coordinates in that input back to the image.
import { type Dtype, FLOAT16, FLOAT32, INT32, INT8, typeNamed, UINT8 } from '../core/arrays.js';
import { sizeOfShape, toShape } from '../core/axis.js';
import { fail } from '../core/errors.js';
import { checkOptions, enumValue, flag, integer, list, number } from '../core/options.js';
import { type Runtime, WORD_BYTES } from '../core/runtime.js';
import { type Shaped, toExactOperand } from '../core/tensor.js';
import {
  isobit_image,
  isobit_image_options,
  isobit_image_placement,
  isobit_quantization,
  isobit_rectangle,
} from '../generated/structs.js';
import { checkEncoding, INPUT_KEYS } from './encoding.js';
import {
  type CustomNormalization,
  type Normalization,
  normalizationFields,
  NORMALIZATIONS,
  toRgb,
} from './normalization.js';
import { type ImageSize, type Pixels, readPixels, readSize } from './pixels.js';
import type { MaybeOutput, OutOption, Result } from './types.js';

/** The tensor to make, usually one of a model's `inputs`. */
export interface ImageTarget<D extends Dtype = Dtype> {
  readonly dtype: D;
  /** `[1, height, width, channels]` or `[1, channels, height, width]`, with 1 or 3 channels. */
  readonly shape: ArrayLike<number>;
  /** Those that are not numbers are dynamic. */
  readonly dimensions?: readonly (number | string | null)[] | undefined;
  readonly scale?: number | undefined;
  readonly zeroPoint?: number | undefined;
  readonly normalization?: Normalization | CustomNormalization | undefined;
}

/** In pixels, from the top left corner. */
export interface Rectangle {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface ImageOptions<Out = MaybeOutput> extends OutOption<Out> {
  /** By default `auto`: what `normalizationFor` finds. If the model shows none, it is required. */
  normalization?: Normalization | 'auto' | CustomNormalization | undefined;
  /**
   * By default `stretch`. `crop` takes the largest central part with the tensor's proportions, and
   * `contain` centres the whole image on the background. It is required for an input shaped like
   * audio features or a flat vector.
   */
  fit?: 'stretch' | 'crop' | 'contain' | undefined;
  /** By default `auto`: `nhwc` if the last dimension is 1 or 3, and otherwise `nchw`. */
  layout?: 'auto' | 'nhwc' | 'nchw' | undefined;
  /** The part of the image to use, in whole pixels, before `fit`. By default all of it. */
  crop?: Readonly<Rectangle> | undefined;
  /**
   * A grey level or `[red, green, blue]`, to show through transparent pixels and around a contained
   * image. By default transparent pixels are composited over white, and the padding is black.
   */
  background?: number | ArrayLike<number> | undefined;
  /** A dynamic width and height, by default the image's own. One alone keeps the aspect ratio. */
  size?: Partial<ImageSize> | undefined;
  /** Rounds a dynamic width and height to the nearest positive multiple of this. */
  multipleOf?: number | undefined;
}

interface OwnSize<Value extends boolean | undefined> {
  /** `true` always returns `{ data, shape, dtype }`. `false` uses the input's default `shape`. */
  ownSize: Value;
}

/** Where `imageToInput` puts an image: its part `from` fills the tensor's part `to`. */
export interface Placement {
  from: Rectangle;
  to: Rectangle;
  /** Of the whole tensor, for models whose coordinates go from 0 to 1. */
  width: number;
  height: number;
  /** Maps coordinates in the tensor's pixels to the image's. */
  toPicture(x: number, y: number): [x: number, y: number];
}

export interface Images {
  /**
   * Resizes, normalises and quantizes an image, with the same bits on every target. For an input
   * with a dynamic height or width, the result is `{ data, shape, dtype }`. TypeScript cannot see a
   * file's dimensions, so it infers that type only from `ownSize`, `size` or `multipleOf`.
   */
  imageToInput<D extends Dtype, Out extends MaybeOutput = undefined>(
    image: Pixels,
    input: ImageTarget<D>,
    options: ImageOptions<Out> & (OwnSize<true> | { size: object } | { multipleOf: number }),
  ): Shaped<Result<unknown, Out, D>>;
  imageToInput<D extends Dtype, Out extends MaybeOutput = undefined>(
    image: Pixels,
    input: ImageTarget<D>,
    options?: ImageOptions<Out> & Partial<OwnSize<false | undefined>>,
  ): Result<unknown, Out, D>;

  /** Says where `imageToInput` puts the image, given the same arguments, to map boxes back. */
  placeImage(
    image: ImageSize,
    input: ImageTarget,
    options?: ImageOptions & Partial<OwnSize<boolean | undefined>>,
  ): Placement;

  /** The input's own `normalization`, or else the one that its quantization shows, if any. */
  normalizationFor(input: ImageTarget): Normalization | CustomNormalization | undefined;
}

type Options = ImageOptions & Partial<OwnSize<boolean>>;

const OPTIONS = [
  'normalization',
  'fit',
  'layout',
  'crop',
  'background',
  'size',
  'multipleOf',
  'ownSize',
  'out',
];
const MAX_DIMENSIONS = 4;
/** The C enum `isobit_image_fit`, whose last value is the default. */
const FITS = ['stretch', 'crop', 'contain'];
const FIT_AUTO = FITS.length;

function readTarget(input: ImageTarget) {
  checkEncoding(input, ['shape', ...INPUT_KEYS], 'input');
  return {
    type: typeNamed(input.dtype, [FLOAT32, FLOAT16, INT8, UINT8, INT32]),
    scale: number(input.scale ?? 0, 'SCALE', 'scale'),
    zero_point: integer(input.zeroPoint ?? 0, 'ZERO_POINT', 'zeroPoint'),
  };
}

function readCropFields(crop: Options['crop']) {
  const side = (key: keyof Rectangle, minimum: number): number =>
    crop === undefined
      ? 0
      : integer((crop as Rectangle | null)?.[key], 'SHAPE', `crop.${key}`, minimum);
  return {
    crop_x: side('x', 0),
    crop_y: side('y', 0),
    crop_width: side('width', 1),
    crop_height: side('height', 1),
  };
}

function readSizeFields({ size = {}, multipleOf }: Options) {
  checkOptions(size, ['width', 'height'], 'size');
  const read = (value: number | undefined, what: string): number =>
    value === undefined ? 0 : integer(value, 'SHAPE', what, 1);
  return {
    width: read(size.width, 'size.width'),
    height: read(size.height, 'size.height'),
    multiple_of: read(multipleOf, 'multipleOf'),
  };
}

function copyBackground(runtime: Runtime, background: Options['background']): number {
  if (background === undefined) return 0;
  const levels = toRgb(typeof background === 'number' ? [background] : background, 'background');
  if (levels.some((level) => typeof level !== 'number' || (level & 255) !== level)) {
    fail('ARGUMENT', `background must have integers from 0 to 255, not ${levels.join(', ')}`);
  }
  return runtime.copyIn(UINT8, Uint8Array.from(levels));
}

/** The tensor's type and shape, and a temporary `isobit_image_options` for this image. */
function readOptions(
  runtime: Runtime,
  image: number,
  input: ImageTarget,
  options: Options,
  bitDepth = 8,
) {
  const { type, scale, zero_point } = readTarget(input);
  const { normalization = 'auto' } = options;
  const defaultShape = toShape(input.shape);
  const fields = {
    dtype: type.id,
    quantization_scale: scale,
    quantization_zero_point: zero_point,
    shape: runtime.wordArray(defaultShape),
    rank: defaultShape.length,
    layout: enumValue(options.layout, ['auto', 'nhwc', 'nchw'], 'layout'),
    fit: options.fit === undefined ? FIT_AUTO : enumValue(options.fit, FITS, 'fit'),
    background: copyBackground(runtime, options.background),
    ...normalizationFields(normalization === 'auto' ? input.normalization : normalization),
    ...readCropFields(options.crop),
    ...readSizeFields(options),
    bit_depth: bitDepth,
  };
  const settings = runtime.struct(isobit_image_options, fields);
  const hasSizeOptions = options.size !== undefined || options.multipleOf !== undefined;
  const ownSize = options.ownSize === undefined ? undefined : !!flag(options.ownSize, 'ownSize');
  if (ownSize === false && !hasSizeOptions) return { type, shape: defaultShape, settings };

  const dimensions = list(input.dimensions ?? defaultShape, 'dimensions');
  if (dimensions.length !== defaultShape.length) {
    fail(
      'SHAPE',
      `input has ${dimensions.length} dimensions, but a shape of ${defaultShape.length}`,
    );
  }
  const unnamed = runtime.wordArray([0]);
  const openNames = runtime.wordArray(
    dimensions.map((size) => (typeof size === 'number' ? 0 : unnamed)),
  );
  const [shape, layout] = [
    runtime.temporary(MAX_DIMENSIONS * WORD_BYTES),
    runtime.temporary(WORD_BYTES),
  ];
  runtime.check(
    runtime.wasm.isobit_image_shape(image, settings, openNames, shape, layout, runtime.error),
  );
  runtime.store(isobit_image_options, settings, { ...fields, shape, layout: runtime.word(layout) });
  const resolved = runtime.words(shape, defaultShape.length);
  // A bare array has the input's default shape, which may do if only the batch is dynamic.
  const isBatch = (axis: number): boolean =>
    axis === 0 && defaultShape.length > 2 && defaultShape[0] === 1;
  const needsShape = dimensions.some(
    (size, axis) => typeof size !== 'number' && !(isBatch(axis) && resolved[0] === 1),
  );
  return { type, shape: resolved, settings, isShaped: hasSizeOptions || (ownSize ?? needsShape) };
}

function imageToInput(runtime: Runtime, image: Pixels, input: ImageTarget, options: Options = {}) {
  checkOptions(options, OPTIONS, 'imageToInput');
  const { wasm, context, error } = runtime;
  const { bitDepth, ...fields } = readPixels(runtime, image);
  const pixels = runtime.struct(isobit_image, fields);
  const { type, shape, settings, isShaped } = readOptions(
    runtime,
    pixels,
    input,
    options,
    bitDepth,
  );
  const length = sizeOfShape(shape);
  const target =
    options.out === undefined
      ? undefined
      : toExactOperand(runtime, options.out, 'out', type, length, false);
  const output = target && !target.array ? target.pointer : runtime.temporary(length * type.size);
  runtime.check(wasm.isobit_image_to_tensor(context, pixels, output, length, settings, error));
  const values = runtime.view(type, output, length);
  target?.array?.set(values);
  const data = target ? target.value : new type.Array(values);
  return isShaped ? { data, shape, dtype: type.name } : data;
}

function placeImage(
  runtime: Runtime,
  image: ImageSize,
  input: ImageTarget,
  options: Options = {},
): Placement {
  checkOptions(options, OPTIONS, 'placeImage');
  // The number of channels does not affect the placement.
  const size = runtime.struct(isobit_image, {
    ...readSize(image),
    pixels: 0,
    channels: 3,
    stride: 0,
  });
  const { settings } = readOptions(runtime, size, input, options);
  const result = runtime.reserve(isobit_image_placement);
  runtime.check(runtime.wasm.isobit_image_place(size, settings, result, runtime.error));
  const placement = runtime.read(isobit_image_placement, result);
  const from = runtime.read(isobit_rectangle, placement.from);
  const to = runtime.read(isobit_rectangle, placement.to);
  return {
    ...placement,
    from,
    to,
    toPicture: (x, y) => [
      from.x + ((x - to.x) * from.width) / to.width,
      from.y + ((y - to.y) * from.height) / to.height,
    ],
  };
}

function normalizationFor(runtime: Runtime, input: ImageTarget) {
  const { type, ...quantization } = readTarget(input);
  const own = input.normalization;
  if (normalizationFields(own).normalization) return own;
  const struct = runtime.struct(isobit_quantization, quantization);
  const index = runtime.wasm.isobit_normalization_for(type.id, struct);
  return index ? NORMALIZATIONS[index] : undefined;
}

export function createImages(runtime: Runtime): Images {
  return runtime.methods({ imageToInput, placeImage, normalizationFor }) as Images;
}
