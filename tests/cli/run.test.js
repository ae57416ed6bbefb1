import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';

import { parseNpy } from '../js/support/golden.js';
import {
  FASHION,
  MODEL,
  noShared,
  PROGRAMS,
  python,
  read,
  root,
  scratch,
  SHARED,
  testEach,
  write,
} from './support/programs.js';

const INPUT = join(FASHION, 'bag-1.in0.npy');

python(`
from PIL import Image
x = np.load(${JSON.stringify(INPUT)})
np.save('unbatched', np.asfortranarray(x[0])); np.save('pair', np.concatenate([x, x])); np.save('flat', x.ravel())
np.save('floats', x / 255); np.save('signed', x.view('i1')); np.save('small', x[:, 1:])
Image.fromarray(x[0, :, :, 0]).save('grey.png'); Image.fromarray(x[0, :, :, 0]).save('other.ppm')
`);

testEach("run writes the reference kernels' outputs, and prints their digest", (isobit) => {
  const expected = readFileSync(join(FASHION, 'bag-1.out0.npy'));
  for (const input of [INPUT, 'unbatched.npy', `picture=${INPUT}`]) {
    const report = isobit.succeeds('run', MODEL, input, '-o', 'result', '--threads=2');
    assert.deepEqual(read('result.out0.npy'), expected);
    assert.match(report, new RegExp(`output 0  0*${crc32(parseNpy(expected)).toString(16)} `));
  }
});

testEach("--dump writes every operator's output, in order", (isobit, label) => {
  isobit.succeeds('run', MODEL, INPUT, '--dump', `${label}/layers`);
  const dumped = readdirSync(scratch(`${label}/layers`))
    .sort()
    .map((name) => {
      const [, operator, tensor] = /^\d+_(\w+)_t(\d+)\.npy$/.exec(name);
      return [operator, Number(tensor), crc32(parseNpy(read(`${label}/layers/${name}`)))];
    });
  assert.deepEqual(dumped, JSON.parse(readFileSync(join(FASHION, 'trace.json')))['bag-1']);
});

testEach('if one output cannot be written, none is', (isobit) => {
  mkdirSync(scratch('blocked.out0.npy'), { recursive: true });
  isobit.refuses(
    /blocked.out0.npy: it is a directory/,
    'run',
    MODEL,
    INPUT,
    '-o',
    'blocked',
    '--dump=new/dump',
  );
  assert.ok(!existsSync(scratch('new')));
});

testEach('a wrong model or input says what was expected, and how to convert', (isobit) => {
  write('cut.tflite', readFileSync(MODEL).subarray(0, 30000));
  isobit.refuses(/cut.tflite: .*truncated/, 'run', 'cut.tflite', INPUT);
  isobit.refuses(/flat.npy: .*not a/, 'run', 'flat.npy', INPUT);
  for (const [message, ...inputs] of [
    [/0 input files given, but the model takes 1:\n +picture: uint8 \[1, 28, 28, 1\]/],
    [/holds float64 .* takes uint8 .*apply quantize .*--scale 0.003921569/, 'floats.npy'],
    [/holds int8 .*\+ 128\).astype\(np.uint8\)/, 'signed.npy'],
    [/x.reshape\(\[1, 28, 28, 1\]\)/, 'flat.npy'],
    [/--batch 2/, 'pair.npy'],
    [/784 values, not 756/, 'small.npy'],
    [/photo.*picture/, `photo=${INPUT}`],
    [/neither a .npy file nor a PNG, JPEG, BMP or GIF/, 'other.ppm'],
    [/apply to images/, INPUT, '--normalize=unit'],
    [/--normalize cannot be '1,2:3'/, 'grey.png', '--normalize=1,2:3'],
    [/--reference cannot be 'tf'; choose from litert2.3, tf2.19/, INPUT, '--reference=tf'],
  ]) {
    isobit.refuses(message, 'run', MODEL, ...inputs);
  }
});

testEach('inputs and outputs keep their order', (isobit) => {
  const layer = join(root, 'tests/golden/layers/sub');
  const files = ['model.tflite', 'rand0.in0.npy', 'rand0.in1.npy'].map((name) => join(layer, name));
  isobit.succeeds('run', ...files, '-o', 'sub', '--reference=tf2.19');
  isobit.succeeds('diff', 'sub.out0.npy', join(layer, 'rand0.out0.npy'));
});

testEach(
  'MobileNet calls the parrot a macaw, with one digest everywhere',
  (isobit) => {
    const directory = join(SHARED, 'models/mobilenet_v2_int8');
    const files = [join(directory, 'model.tflite'), join(SHARED, 'photos/parrot.jpg')];
    const args = ['run', ...files, '--labels', join(directory, 'labels.txt')];
    const report = isobit.succeeds(...args);
    assert.match(report, /class\n.* 89 {2}macaw\n/);
    assert.equal(report, PROGRAMS.native.succeeds(...args));
  },
  noShared,
);
