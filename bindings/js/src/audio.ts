// 'isobit/audio': the CLI's audio decoder, as a separate download.
import wasm from 'embedded:audio.wasm';

import type { Bytes } from './core/arrays.js';
import { instantiateDecoder } from './core/decoder.js';
import { type ErrorCode, fail } from './core/errors.js';
import type { AudioExports } from './core/exports.js';
import { readCString } from './core/memory.js';
import { isobit_error } from './generated/structs.js';

export interface DecodedAudio {
  /** Mono samples, nominally from -1 to 1. */
  data: ReturnType<Float32Array['slice']>;
  /** The file's own, in Hz. */
  sampleRate: number;
}

/** The decoder's `isobit_status` values other than FORMAT. */
const ERROR_CODES: Partial<Record<number, ErrorCode>> = {
  3: 'MEMORY',
  20: 'UNSUPPORTED',
  21: 'LIMIT',
};

/**
 * Decodes a WAV or FLAC file, and averages its channels. The samples are those that Python and the
 * CLI get, which those of Web Audio's `decodeAudioData` are not.
 */
export async function decodeAudio(file: Bytes): Promise<DecodedAudio> {
  const { exports, memory, pointer, size } = await instantiateDecoder(wasm, file, 'the audio');
  const decoder = exports as AudioExports;
  const status = decoder.js_decode_audio(pointer, size);
  if (status) {
    const { message } = isobit_error.read(new DataView(memory.buffer), decoder.js_error());
    fail(
      ERROR_CODES[status] ?? 'FORMAT',
      `cannot decode the audio: ${readCString(memory, message)}`,
    );
  }
  const count = decoder.js_get_sample_count();
  const data = new Float32Array(memory.buffer, decoder.js_get_samples(), count).slice();
  return { data, sampleRate: decoder.js_get_sample_rate() };
}
