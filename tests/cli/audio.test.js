import assert from 'node:assert/strict';
import { cpSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';

import { PROGRAMS, python, read, root, scratch, testEach, write } from './support/programs.js';

// Each file holds the same 600 stereo samples at 44.1 kHz.
mkdirSync(scratch('clips'));
for (const name of ['pcm16.wav', 'stereo24.flac'])
  cpSync(join(root, 'tests/fuzz/seeds/audio', name), scratch(`clips/${name}`));
const [WAV, FLAC] = ['clips/pcm16.wav', 'clips/stereo24.flac'];
write('truncated.wav', read(WAV).subarray(0, 1000));
write('song.mp3', 'ID3 and more than a header');

python(`
import onnx, wave
for name, shape in dict(dynamic='batch, time', fixed='1, 700, 1', short='100', features='1, 80, time').items():
    text = f'<ir_version: 8, opset_import: ["": 17]> g (float[{shape}] x) => (float[{shape}] y) {{ y = Neg(x) }}'
    onnx.save(onnx.parser.parse_model(text), f'{name}.onnx')
y = -np.frombuffer(wave.open('${WAV}').readframes(600), '<i2').reshape(-1, 2).mean(1).astype('f4') / 32768
np.save('dynamic', y[None])
np.save('fixed', np.pad(y, (0, 100), constant_values=-0.0)[None, :, None])
np.save('short', y[:100])
`);

testEach('run takes an audio file for a waveform input', (isobit) => {
  for (const [name, ...options] of [['dynamic'], ['fixed'], ['short', '--fit=crop']]) {
    for (const file of [WAV, FLAC]) {
      isobit.succeeds('run', `${name}.onnx`, file, '--sample-rate=44100', ...options, '-o', 'y');
      assert.deepEqual(read('y.out0.npy'), read(`${name}.npy`), `${name} from ${file}`);
    }
  }
  assert.match(isobit.succeeds('run', 'dynamic.onnx', WAV, '--sample-rate=16000'), /\[1, 218\]/);
});

testEach('a record of audio files verifies elsewhere', (isobit) => {
  for (const input of [FLAC, 'clips']) {
    const options = ['--sample-rate=16000', '--fit=crop', '-o', 'audio.record'];
    isobit.succeeds('record', 'short.onnx', input, ...options);
    assert.match(read('audio.record', 'utf8'), /^preprocessing raw crop sample-rate=16000$/m);
    assert.match(PROGRAMS.native.succeeds('verify', 'audio.record'), /^OK/m);
  }
});

testEach('run names what is wrong with an audio input', (isobit) => {
  const refuses = (message, model, file, rate = '44100') =>
    isobit.refuses(message, 'run', `${model}.onnx`, file, '--sample-rate', rate);
  isobit.refuses(/audio at 44100 Hz; add --sample-rate/, 'run', 'dynamic.onnx', WAV);
  refuses(/600 samples at 44100 Hz, but input x takes 100; add --fit crop/, 'short', WAV);
  refuses(/not a float32 mono waveform/, 'features', WAV);
  refuses(/--sample-rate takes an integer.*'16k'/, 'dynamic', WAV, '16k');
  refuses(/--sample-rate applies to audio files/, 'dynamic', 'dynamic.npy');
  refuses(/truncated.wav: the WAV file is truncated/, 'dynamic', 'truncated.wav');
  refuses(/song.mp3: the file's format is MP3/, 'dynamic', 'song.mp3');
});
