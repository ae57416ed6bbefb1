// 'isobit/image': the CLI's image decoder, as a separate download.
import wasm from 'embedded:image.wasm';

import type { Bytes } from './core/arrays.js';
import { instantiateDecoder } from './core/decoder.js';
import { fail } from './core/errors.js';
import type { DecoderExports } from './core/exports.js';
import { readCString } from './core/memory.js';
import { checkOptions, integer } from './core/options.js';
import { isobit_image } from './generated/structs.js';

/** Rows of pixels, top first, for `imageToInput`. */
export interface DecodedImage {
  /** 16-bit samples for a 16-bit PNG, and otherwise bytes. */
  data: ReturnType<Uint8Array['slice']> | ReturnType<Uint16Array['slice']>;
  width: number;
  height: number;
  /** The file's own: 1 (grey), 2 (grey, alpha), 3 (RGB) or 4 (RGBA). */
  channels: number;
}

export interface DecodeOptions {
  /** To replay a record, its `format`. Formats 1 and 2 hold digests of 8-bit pixels. */
  recordFormat?: number | undefined;
}

/**
 * Decodes a PNG, JPEG, BMP or GIF file, and applies its Exif orientation. The pixels are those
 * that the CLI gets, which a canvas's are not.
 */
export async function decodeImage(file: Bytes, options: DecodeOptions = {}): Promise<DecodedImage> {
  // As a callback of `map`, this function gets an index here.
  if (typeof options === 'object') checkOptions(options, ['recordFormat'], 'decodeImage');
  const isLegacy = integer(options.recordFormat ?? 3, 'ARGUMENT', 'recordFormat', 1) < 3;
  const { exports, memory, pointer, size } = await instantiateDecoder(wasm, file, 'the image');
  const decoder = exports as DecoderExports;
  let failure;
  try {
    failure = decoder.js_decode(pointer, size, Number(isLegacy));
  } catch {
    // A corrupt file may still lead the decoder out of its memory, and that traps.
    fail('FORMAT', 'cannot decode the image: it is corrupt');
  }
  if (failure) {
    const reason = readCString(memory, failure);
    const code = /memory/i.test(reason)
      ? 'MEMORY'
      : /pixels|large/.test(reason)
        ? 'LIMIT'
        : 'FORMAT';
    fail(code, `cannot decode the image: ${reason}`);
  }
  const { pixels, width, height, channels } = isobit_image.read(
    new DataView(memory.buffer),
    decoder.js_decoded(),
  );
  const Samples = decoder.js_decoded_bit_depth() === 16 ? Uint16Array : Uint8Array;
  const data = new Samples(memory.buffer, pixels, width * height * channels).slice();
  return { data, width, height, channels };
}
