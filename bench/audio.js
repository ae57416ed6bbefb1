// Measures the CPU time of Whisper's features for 30 seconds of audio in Node, against
// transformers.js.
//
//   npm run build && npm ci --prefix tests/apps && node bench/audio.js
import { createRequire } from 'node:module';

import { load } from '../dist/index.js';

const ROUNDS = 9;
const requireApp = createRequire(new URL('../tests/apps/package.json', import.meta.url));
const { WhisperFeatureExtractor } = requireApp('@huggingface/transformers');

const ib = await load();
const extract = new WhisperFeatureExtractor({
  feature_size: 80,
  sampling_rate: 16000,
  n_fft: 400,
  hop_length: 160,
  n_samples: 480000,
  nb_max_frames: 3000,
});
const samples = Float32Array.from({ length: 480000 }, (_, i) => Math.sin(i * i * 1e-6) / 2);
const implementations = {
  isobit: () => ib.logMelSpectrogram(samples, { preset: 'whisper' }),
  'transformers.js': () => extract(samples),
};

for (const [name, compute] of Object.entries(implementations)) {
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    const start = process.cpuUsage();
    await compute();
    const { user, system } = process.cpuUsage(start);
    times.push((user + system) / 1000);
  }
  const first = times[0];
  const median = times.sort((a, b) => a - b)[ROUNDS >> 1];
  console.log(`${name}: first call ${first?.toFixed(1)} ms, median ${median?.toFixed(1)} ms`);
}
