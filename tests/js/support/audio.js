// The cases of tests/golden/audio.txt. This module runs in Node and in browsers.

/** A sawtooth plus noise, the same in the C and Python tests. */
export const makeTestSignal = (length) =>
  Float32Array.from({ length }, (_, i) => {
    const noise = Math.imul(Math.imul(i, i), 2654435761) >>> 20;
    return (((i * 331) % 16384) + noise - 10240) / 32768;
  });

export const formatChecksum = (ib, values) => ib.digest(values).toString(16).padStart(8, '0');

export function computeAudioChecksums(ib) {
  const signal = makeTestSignal(20000);
  const spectrogram = (options) => ib.logMelSpectrogram(signal, options).data;
  const results = {
    whisper: spectrogram({ preset: 'whisper' }),
    whisper128: spectrogram({ preset: 'whisper', bandCount: 128 }),
    kaldi: spectrogram({ preset: 'kaldi' }),
    prime_frame: spectrogram({
      sampleRate: 22050,
      frameLength: 401,
      hopLength: 200,
      bandCount: 40,
    }),
    downsample: ib.resample(signal, { inputRate: 44100, outputRate: 16000 }),
    upsample: ib.resample(signal, { inputRate: 16000, outputRate: 44101 }),
  };
  return Object.entries(results)
    .map(([name, values]) => `${name} ${formatChecksum(ib, values)}\n`)
    .join('');
}

/** A float32 WAV file at 44.1 kHz, whose right channel is half of its left. */
function encodeStereoWav(left) {
  const dataSize = 8 * left.length;
  const tag = (text) => new Uint32Array(new TextEncoder().encode(text).buffer)[0];
  const words = new Uint32Array(11 + 2 * left.length);
  words.set([tag('RIFF'), 36 + dataSize, tag('WAVE'), tag('fmt '), 16]);
  words.set([3 | (2 << 16), 44100, 8 * 44100, 8 | (32 << 16), tag('data'), dataSize], 5);
  const samples = new Float32Array(words.buffer, 44);
  left.forEach((x, i) => samples.set([x, x / 2], 2 * i));
  return words.buffer;
}

/** The lines of tests/golden/speech.txt, from speech.wav and a 44.1 kHz stereo copy. */
export async function computeSpeechChecksums(ib, decodeAudio, speech) {
  const upsampled = ib.resample((await decodeAudio(speech)).data, {
    inputRate: 16000,
    outputRate: 44100,
  });
  let lines = '';
  for (const [name, file] of Object.entries({
    speech,
    speech_stereo: encodeStereoWav(upsampled),
  })) {
    const { data, sampleRate } = await decodeAudio(file);
    const samples = ib.resample(data, { inputRate: sampleRate, outputRate: 16000 });
    lines += `${name} ${formatChecksum(ib, ib.logMelSpectrogram(samples, { preset: 'whisper' }).data)}\n`;
  }
  return lines;
}
