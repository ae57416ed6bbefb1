import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { load } from 'isobit';
import { load as loadScalar } from 'isobit/scalar';

import { computeAudioChecksums, makeTestSignal } from './support/audio.js';
import { read } from './support/golden-list.js';
import { assertFails, assertSameBits } from './support/helpers.js';

const ib = await load();
const signal = makeTestSignal(20000);
const checksums = String(await read('tests/golden/audio.txt'));

describe('audio features', () => {
  for (const [name, loadInstance] of Object.entries({
    wasm_simd: load,
    scalar: loadScalar,
    'three threads': () => load({ threads: 3 }),
  })) {
    test(`have the committed checksums with ${name}`, async () => {
      const instance = await loadInstance();
      assert.equal(computeAudioChecksums(instance), checksums);
      instance.stopThreads();
    });
  }

  test('have the documented shapes', () => {
    assert.deepEqual(ib.logMelSpectrogram(signal, { preset: 'whisper' }).shape, [80, 3000]);
    assert.deepEqual(ib.logMelSpectrogram(signal, { preset: 'kaldi' }).shape, [123, 80]);
    assert.deepEqual(
      ib.logMelSpectrogram([], { preset: 'kaldi', framesFirst: false }).shape,
      [80, 0],
    );
    assert.equal(ib.resample([], { inputRate: 3, outputRate: 2 }).length, 0);
    assertSameBits(ib.resample(signal, { inputRate: 8000, outputRate: 8000 }), signal);
  });

  test('name each invalid option', () => {
    const refuses = (options, message) =>
      assertFails(() => ib.logMelSpectrogram(signal, options), 'ARGUMENT', message);
    refuses({ sampleRate: 16000 }, /frameLength, hopLength, bandCount must be specified/);
    refuses({ preset: 'whisper', sampleRate: 44100 }, /sampleRate is 44100, but Whisper needs/);
    refuses({ preset: 'whisper', nMels: 128 }, /unknown option.*nMels.*bandCount/);
    refuses({ preset: 'kaldi', hopLength: 1.5 }, /hopLength must be an integer/);
    refuses({ preset: 'kaldi', fftLength: 256 }, /fftLength is 256, but must be from 400/);
    refuses({ preset: 'kaldi', window: 'blackman' }, /unknown window/);
    assertFails(() => ib.resample(signal, { inputRate: 1 }), 'ARGUMENT', /outputRate/);
    assertFails(() => ib.resample(signal, { inputRate: 1, outputRate: 1e9 }), 'OVERFLOW', /2 GiB/);
    const tooLong = new Float32Array(480001);
    assertFails(() => ib.logMelSpectrogram(tooLong, { preset: 'whisper' }), 'LIMIT', /30 seconds/);
  });

  test('resampling a long signal does not grow wasm memory', async () => {
    const instance = await load();
    const tensor = instance.tensor(signal);
    const rates = { inputRate: 44100, outputRate: 16000 };
    assertSameBits(instance.resample(tensor, rates), instance.resample(signal, rates));
    const { memoryBytes } = instance;
    instance.resample(new Float32Array(4_000_000), rates);
    assert.equal(instance.memoryBytes, memoryBytes);
  });
});
