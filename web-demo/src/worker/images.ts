// Decodes images, and changes their pixels.

import { type DecodedImage, type DecodeOptions, decodeImage } from 'isobit/image';

import { prefixError } from '../errors';

const MAX_SHOWN_SIDE = 1600;

export interface Pixels extends Omit<DecodedImage, 'data'> {
  data: Uint8Array | Uint8ClampedArray | Uint16Array;
}

export interface Image {
  name: string;
  pixels: Pixels;
  /** What the page draws, which may be smaller. */
  shown: ImageBitmap | ImageData;
  isTransparent?: boolean;
  note?: string;
}

const hasAlpha = ({ channels }: Pixels) => channels % 2 === 0;
const getMaxSample = ({ data }: Pixels) => 256 ** data.BYTES_PER_ELEMENT - 1;

function toImageData(pixels: Pixels): ImageData {
  const { data, width, height, channels } = pixels;
  const image = new ImageData(width, height);
  const [rgba, step, alpha] = [image.data, channels < 3 ? 0 : 1, hasAlpha(pixels)];
  const shift = 8 * (data.BYTES_PER_ELEMENT - 1);
  for (let from = 0, to = 0; from < data.length; from += channels, to += 4) {
    for (let colour = 0; colour < 3; colour++)
      rgba[to + colour] = data[from + step * colour]! >> shift;
    rgba[to + 3] = alpha ? data[from + channels - 1]! >> shift : 255;
  }
  return image;
}

function isTransparent(pixels: Pixels): boolean {
  const { data, channels } = pixels;
  if (!hasAlpha(pixels)) return false;
  const opaque = getMaxSample(pixels);
  for (let i = channels - 1; i < data.length; i += channels) if (data[i] !== opaque) return true;
  return false;
}

async function isDecodable(file: File): Promise<boolean> {
  const start = String.fromCharCode(...new Uint8Array(await file.slice(0, 4).arrayBuffer()));
  return ['\x89PNG', '\xff\xd8', 'BM', 'GIF8'].some((magic) => start.startsWith(magic));
}

async function decodeInBrowser(file: File): Promise<Pixels> {
  const bitmap = await createImageBitmap(file, { colorSpaceConversion: 'none' }).catch(() => {
    throw new Error('cannot decode the image: save it as PNG, JPEG or BMP');
  });
  const { width, height } = bitmap;
  const context = new OffscreenCanvas(width, height).getContext('2d', {
    willReadFrequently: true,
  })!;
  context.drawImage(bitmap, 0, 0);
  bitmap.close();
  return { data: context.getImageData(0, 0, width, height).data, width, height, channels: 4 };
}

/** The pixels that the CLI gets, if it reads this kind of file. */
export async function readPixels(
  file: File,
  options?: DecodeOptions,
): Promise<Pick<Image, 'pixels' | 'note'>> {
  try {
    if (await isDecodable(file))
      return { pixels: await decodeImage(await file.arrayBuffer(), options) };
    const note = 'Only PNG, JPEG, BMP and GIF files give the same pixels in every browser.';
    return { pixels: await decodeInBrowser(file), note };
  } catch (error) {
    throw prefixError(file.name, error);
  }
}

export async function readImage(file: File): Promise<Image> {
  const { pixels, note } = await readPixels(file);
  const scale = Math.min(1, MAX_SHOWN_SIDE / Math.max(pixels.width, pixels.height));
  const shown = await createImageBitmap(toImageData(pixels), {
    resizeWidth: Math.ceil(scale * pixels.width),
    resizeHeight: Math.ceil(scale * pixels.height),
    resizeQuality: 'medium',
  });
  return { name: file.name, pixels, shown, isTransparent: isTransparent(pixels), note };
}

export function invertPixels(pixels: Pixels): Pixels {
  const { data, channels } = pixels;
  const alphaChannel = hasAlpha(pixels) ? channels - 1 : -1;
  const maxSample = getMaxSample(pixels);
  return {
    ...pixels,
    data: data.map((value, i) => (i % channels === alphaChannel ? value : maxSample - value)),
  };
}

/** For 8-bit pixels. A record of format 1 or 2 ignores alpha unless it has a background. */
export function removeAlpha(pixels: Pixels): Pixels {
  if (!hasAlpha(pixels)) return pixels;
  const { data, channels } = pixels;
  const colours = new Uint8Array((data.length / channels) * (channels - 1));
  for (let from = 0, to = 0; from < data.length; from++) {
    if ((from + 1) % channels !== 0) colours[to++] = data[from]!;
  }
  return { ...pixels, data: colours, channels: channels - 1 };
}
