// Resampling and log-mel spectrograms.
import { FLOAT32, type NewArrayOf } from '../core/arrays.js';
import { fail } from '../core/errors.js';
import { checkOptions, enumValue, flag, integer, MAX_INT32, number } from '../core/options.js';
import { CHUNK_BYTES, type Runtime, WORD_BYTES } from '../core/runtime.js';
import { slice } from '../core/stream.js';
import { type Input, type Shaped, toFloats } from '../core/tensor.js';
import { isobit_mel_options } from '../generated/structs.js';

export interface ResampleOptions {
  /** In Hz. Both rates are positive integers. */
  inputRate: number;
  outputRate: number;
}

/** In the order of the computation. docs/audio.md lists each preset's values. */
export interface MelParameters {
  /** In Hz. Whisper's preset accepts only 16,000. */
  sampleRate: number;
  /** Unless 0, a shorter signal is padded with zeros to this length, and a longer one is an error. */
  paddedLength: number;
  /** In samples. */
  frameLength: number;
  hopLength: number;
  /** With padding, frame t is centred on sample `t * hopLength`. With `none`, it starts there. */
  padding: 'reflect' | 'zeros' | 'none';
  dropLastFrame: boolean;
  /** Multiplies each sample. */
  inputScale: number;
  /** Subtracts each frame's mean. */
  removeDc: boolean;
  /** `x[i] - preemphasis * x[i - 1]`, within a frame. */
  preemphasis: number;
  window: 'hann' | 'hamming' | 'povey' | 'rectangular';
  /** The window's period is `frameLength - 1` instead of `frameLength`. */
  symmetricWindow: boolean;
  fftLength: number;
  /** 1 for magnitudes, 2 for their squares. */
  power: 1 | 2;
  /** The number of mel bands. */
  bandCount: number;
  /** In Hz. */
  minFrequency: number;
  maxFrequency: number;
  /** `kaldi` is `htk` with triangles that are linear in mels. */
  melScale: 'slaney' | 'htk' | 'kaldi';
  /** Gives each triangle an area of 1 in Hz, instead of a peak of 1. */
  normalizeFilters: boolean;
  /** `log(max(x + logOffset, logFloor))`. */
  logOffset: number;
  logFloor: number;
  logScale: 'ln' | 'log10' | 'decibels';
  /** Unless 0, raises each logarithm to at least the largest minus this. */
  dynamicRange: number;
  /** `(logarithm + outputOffset) * outputScale`. */
  outputOffset: number;
  outputScale: number;
  /** The shape is `[frames, bands]` instead of `[bands, frames]`. */
  framesFirst: boolean;
}

const REQUIRED_OPTIONS = ['sampleRate', 'frameLength', 'hopLength', 'bandCount'] as const;

/** A preset or the four required parameters, and any others. */
export type MelOptions = { [Key in keyof MelParameters]?: MelParameters[Key] | undefined } & (
  | { preset: 'whisper' | 'kaldi' }
  | ({ preset?: undefined } & Pick<MelParameters, (typeof REQUIRED_OPTIONS)[number]>)
);

export interface AudioFeatures {
  /** Band-limited resampling with no delay, to `ceil(length * outputRate / inputRate)` samples. */
  resample(samples: Input<'float32'>, options: ResampleOptions): NewArrayOf['float32'];
  /** `[80, 3000]` for Whisper, and `[frames, 80]` for Kaldi. Other options override the preset. */
  logMelSpectrogram(samples: Input<'float32'>, options: MelOptions): Shaped<NewArrayOf['float32']>;
}

/** Each lists its C enum in order. */
const ENUMS: Partial<Record<string, string[]>> = {
  padding: ['reflect', 'zeros', 'none'],
  window: ['hann', 'hamming', 'povey', 'rectangular'],
  melScale: ['slaney', 'htk', 'kaldi'],
  logScale: ['ln', 'log10', 'decibels'],
};
const INTEGER_OPTION = /^(sampleRate|\w+Length|bandCount|power)$/;

const toCamelCase = (text: string): string =>
  text.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());

function resample(runtime: Runtime, samples: unknown, options: ResampleOptions) {
  checkOptions(options, ['inputRate', 'outputRate'], 'resample');
  const { wasm, context, error } = runtime;
  const inputRate = integer(options.inputRate, 'ARGUMENT', 'inputRate', 1);
  const outputRate = integer(options.outputRate, 'ARGUMENT', 'outputRate', 1);
  const { array, pointer, length } = toFloats(runtime, samples, 'samples');
  const outputLength = wasm.isobit_get_resampled_length(length, inputRate, outputRate) >>> 0;
  if (outputLength > MAX_INT32 / FLOAT32.size) {
    fail('OVERFLOW', `resample: ${length} samples at ${outputRate} / ${inputRate} exceed 2 GiB`);
  }
  const handle = runtime.temporary(WORD_BYTES);
  runtime.check(
    wasm.isobit_resampler_create(context, inputRate, outputRate, handle, error),
    toCamelCase,
  );
  const resampler = runtime.word(handle);
  try {
    // Only one chunk is in wasm memory at a time. The extra sample covers the rounding of `ratio`.
    const margin = wasm.isobit_resampler_get_radius(resampler) + 1;
    const ratio = inputRate / outputRate;
    const chunkLength = Math.ceil(
      (runtime.threads * CHUNK_BYTES) / FLOAT32.size / Math.max(ratio, 1),
    );
    const chunk = runtime.temporary(chunkLength * FLOAT32.size);
    const output = new Float32Array(outputLength);
    for (let start = 0; start < outputLength; start += chunkLength) {
      const count = Math.min(chunkLength, outputLength - start);
      const first = Math.max(Math.floor(start * ratio) - margin, 0);
      const inputCount = Math.min(Math.ceil((start + count) * ratio) + margin, length) - first;
      runtime.scope(() => {
        const input = array
          ? runtime.copyIn(FLOAT32, slice(array, first, inputCount))
          : pointer + first * FLOAT32.size;
        runtime.check(
          wasm.isobit_resampler_run(
            resampler,
            input,
            first,
            inputCount,
            chunk,
            start,
            count,
            error,
          ),
        );
      });
      output.set(runtime.view(FLOAT32, chunk, count) as Float32Array, start);
    }
    return output;
  } finally {
    wasm.isobit_resampler_destroy(resampler);
  }
}

function toField(name: string, value: unknown, isFlag: boolean): number {
  const names = ENUMS[name];
  if (names) return enumValue(value as string, names, name);
  if (isFlag) return flag(value, name);
  return (INTEGER_OPTION.test(name) ? integer : number)(value, 'ARGUMENT', name, 0);
}

/** Returns a temporary `isobit_mel_options`. */
function createMelOptions(runtime: Runtime, options: MelOptions) {
  const struct = runtime.reserve(isobit_mel_options);
  const keys = Object.keys(runtime.read(isobit_mel_options, struct));
  checkOptions(options, ['preset', ...keys.map(toCamelCase)], 'logMelSpectrogram');
  const { preset, sampleRate = 0 } = options;
  const missing = REQUIRED_OPTIONS.filter((name) => options[name] === undefined);
  if (preset === undefined && missing.length)
    fail('ARGUMENT', `without a preset, ${missing.join(', ')} must be specified`);
  const presetId = preset === undefined ? 0 : 1 + enumValue(preset, ['whisper', 'kaldi'], 'preset');
  const rate = toField('sampleRate', sampleRate, false);
  runtime.check(
    runtime.wasm.isobit_mel_options_init(presetId, rate, struct, runtime.error),
    toCamelCase,
  );
  const fields = runtime.read(isobit_mel_options, struct);
  for (const [key, presetValue] of Object.entries(fields)) {
    const name = toCamelCase(key) as keyof MelParameters;
    if (options[name] === undefined) continue;
    Object.assign(fields, {
      [key]: toField(name, options[name], typeof presetValue === 'boolean'),
    });
  }
  runtime.store(isobit_mel_options, struct, fields);
  return struct;
}

function logMelSpectrogram(runtime: Runtime, samples: unknown, options: MelOptions) {
  const { wasm, context, error } = runtime;
  const struct = createMelOptions(runtime, options);
  const { array, pointer, length } = toFloats(runtime, samples, 'samples');
  const dimensions = runtime.temporary(2 * WORD_BYTES);
  runtime.check(wasm.isobit_get_log_mel_shape(length, struct, dimensions, error), toCamelCase);
  const shape = runtime.words(dimensions, 2).map((size) => size >>> 0);
  const count = shape.reduce((a, b) => a * b);
  const output = runtime.temporary(count * FLOAT32.size);
  const input = array ? runtime.copyIn(FLOAT32, array) : pointer;
  runtime.check(
    wasm.isobit_log_mel_spectrogram(context, input, length, output, count, struct, error),
  );
  const data = new FLOAT32.Array(runtime.view(FLOAT32, output, count));
  return { data, shape, dtype: FLOAT32.name };
}

export function createAudioFeatures(runtime: Runtime): AudioFeatures {
  return runtime.methods({ resample, logMelSpectrogram }) as AudioFeatures;
}
