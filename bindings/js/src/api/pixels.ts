// Validates a caller's image and copies it into wasm memory.
import { UINT8 } from '../core/arrays.js';
import { describe, fail } from '../core/errors.js';
import { integer } from '../core/options.js';
import type { Runtime } from '../core/runtime.js';
import { type Input, pointerTo, toTypedOperand } from '../core/tensor.js';

export interface ImageSize {
  readonly width: number;
  readonly height: number;
}

/** Rows of pixels, top first, such as an `ImageData`. */
export interface Pixels extends ImageSize {
  /** 1 (grey), 2 (grey, alpha), 3 (RGB) or 4 (RGBA) samples a pixel, of 8 or 16 bits. */
  readonly data: Input<'uint8'> | Uint16Array;
  /** Bytes from one row to the next. By default rows have nothing between them. */
  readonly stride?: number | undefined;
  /** Samples a pixel. Give it with `stride`; otherwise it follows from the length of `data`. */
  readonly channels?: number | undefined;
}

type ImageFields = Record<
  'pixels' | 'width' | 'height' | 'channels' | 'stride' | 'bitDepth',
  number
>;

const CHANNEL_COUNTS = [1, 2, 3, 4];
/** Cameras and decoders pad a row to a multiple of some power of two, usually up to this one. */
const USUAL_ALIGNMENT = 64;

export function readSize(image: ImageSize): ImageSize {
  if (typeof image !== 'object' || !image) {
    fail('TYPE', `image is ${describe(image)}; it must be an ImageData or { data, width, height }`);
  }
  return {
    width: integer(image.width, 'SHAPE', 'image.width', 1),
    height: integer(image.height, 'SHAPE', 'image.height', 1),
  };
}

/** Infers the channel count from the last row, unless that could be fewer channels and padding. */
function inferChannels(length: number, { width, height }: ImageSize, stride: number): number {
  const lastRow = length - stride * (height - 1);
  const channels = lastRow / width;
  const alignment = Math.min(stride & -stride, USUAL_ALIGNMENT);
  const couldBePadded = lastRow === stride && channels > 1 && width < alignment;
  if (CHANNEL_COUNTS.includes(channels) && !couldBePadded) return channels;
  fail(
    'SHAPE',
    `rows of ${stride} bytes do not tell how many each of their ${width} pixels has; ` +
      'give image.channels, such as 3 for RGB or 4 for RGBA',
  );
}

/** The fields of an `isobit_image`, with a temporary copy of the pixels. */
export function readPixels(runtime: Runtime, image: Pixels): ImageFields {
  if (!(image as Partial<Pixels> | undefined)?.data) {
    fail('TYPE', `image is ${describe(image)}; it must be an ImageData or { data, width, height }`);
  }
  const is16Bit = (image.data as Uint16Array)[Symbol.toStringTag] === 'Uint16Array';
  const sampleSize = is16Bit ? 2 : 1;
  const { buffer, byteOffset, byteLength } = image.data as Uint16Array;
  const samples = is16Bit ? new Uint8Array(buffer, byteOffset, byteLength) : image.data;
  const data = toTypedOperand(runtime, samples, 'image.data', UINT8, true);
  const size = readSize(image);
  const { width, height } = size;
  const stated =
    image.channels === undefined
      ? undefined
      : integer(image.channels, 'CHANNELS', 'image.channels');
  const stride = integer(image.stride ?? 0, 'STRIDE', 'image.stride', 0);
  const channels = stride
    ? (stated ?? inferChannels(data.length / sampleSize, size, stride / sampleSize))
    : data.length / (width * height * sampleSize);
  const bytes = `image.data has ${data.length} bytes`;

  if (stated !== undefined && !CHANNEL_COUNTS.includes(stated)) {
    fail('CHANNELS', `image.channels must be from 1 to 4, not ${stated}`);
  }
  if (!CHANNEL_COUNTS.includes(channels) || channels !== (stated ?? channels)) {
    const pixels = `${stated ?? '1 to 4'}${is16Bit ? ' 16-bit samples' : ''} for each of ${width} x ${height} pixels`;
    fail('SHAPE', `${bytes}, not ${pixels}; if its rows are padded, give image.stride`);
  }
  const minLength = stride * (height - 1) + width * channels * sampleSize;
  if (data.length < minLength)
    fail('SHAPE', `${bytes}, but ${height} rows with a stride of ${stride} need ${minLength}`);
  return {
    pixels: pointerTo(runtime, data),
    width,
    height,
    channels,
    stride,
    bitDepth: 8 * sampleSize,
  };
}
