import assert from 'node:assert/strict';
import { join } from 'node:path';

import { noModel, publicModel } from '../js/support/models.js';
import {
  FASHION,
  fixture,
  MODEL,
  noShared,
  PROGRAMS,
  python,
  read,
  SHARED,
  testEach,
  write,
} from './support/programs.js';

const INPUT = join(FASHION, 'bag-1.in0.npy');

python(`
from PIL import Image, ImageOps
x = np.load(${JSON.stringify(INPUT)})
image = Image.fromarray(x[0, :, :, 0])
image.save('grey.png'); image.save('grey.bmp'); image.convert('RGB').save('rgb.bmp')
image.convert('RGBA').save('rgba.png'); image.convert('P').save('palette.png')
image.resize((84, 56)).save('plain.jpg', quality=95)
image.resize((84, 56)).save('progressive.jpg', quality=95, progressive=True)
image.resize((84, 56)).save('restarts.jpg', restart_marker_rows=1)
framed = Image.new('L', (40, 50), 200); framed.paste(image, (5, 9)); framed.save('framed.png')
# Flat blocks survive JPEG exactly, so any decoder gives the same pixels.
blocks = Image.fromarray(np.kron(np.uint8([[0, 40, 80], [120, 160, 200]]), np.ones((8, 8), 'u1')))
for orientation in range(1, 9):
    exif = Image.Exif(); exif[0x112] = orientation; exif.endian = '<>'[orientation % 2]
    blocks.save(f'turned{orientation}.jpg', quality=100, exif=exif)
    blocks.save(f'turned{orientation}.png', exif=exif)
    ImageOps.exif_transpose(Image.open(f'turned{orientation}.jpg')).save(f'upright{orientation}.png')

# Pillow's float32 NHWC pixels, for the identity model.
for name in 'photo.gif', 'xmp.jpg':
    upright = ImageOps.exif_transpose(Image.open(${JSON.stringify(fixture('images'))} + '/' + name))
    np.save(name + '.npy', np.float32(upright.convert('RGB'))[None])
np.save('16-bit.npy', np.float32([0, 100, 255, 4095]).repeat(3).reshape(1, 2, 2, 3) / np.float32(65535))
image.save('image.tiff')
import zlib
png = bytearray(open('grey.png', 'rb').read())
png[-17] ^= 1
png[-16:-12] = zlib.crc32(png[png.index(b'IDAT'):-16]).to_bytes(4, 'big')
open('bad-adler.png', 'wb').write(png)
`);

const inputDigest = (isobit, ...args) => isobit.json(0, 'run', MODEL, ...args).inputs[0].digest;

/** Runs a fixture's model on one of its images, checks the output, and gives the warnings. */
function expectFixture(isobit, directory, image, ...options) {
  const files = ['model.tflite', image].map((name) => fixture(`${directory}/${name}`));
  const warnings = isobit.warnings('run', ...files, ...options, '-o', 'got');
  isobit.succeeds('diff', 'got.out0.npy', fixture(`${directory}/expected.npy`));
  return warnings;
}

testEach('images are decoded, and normalised as asked', (isobit) => {
  const expected = inputDigest(isobit, INPUT);
  for (const name of ['grey.png', 'grey.bmp', 'rgb.bmp', 'rgba.png', 'palette.png']) {
    assert.equal(inputDigest(isobit, name), expected, name);
  }
  assert.equal(inputDigest(isobit, 'grey.png', '--normalize=0:255'), expected);
  assert.notEqual(inputDigest(isobit, 'grey.png', '--normalize=signed'), expected);
  for (const name of ['plain.jpg', 'progressive.jpg']) {
    const report = isobit.succeeds('run', MODEL, name, '--labels', join(FASHION, 'labels.txt'));
    assert.match(
      report,
      /84 x 56 image, fit: stretch, normalization: raw[^]*class\n.* 8 {2}bag\n/i,
    );
    assert.equal(inputDigest(isobit, name), inputDigest(PROGRAMS.native, name));
  }
});

testEach('a photo is turned as its Exif data says', (isobit) => {
  for (let k = 1; k <= 8; k++) {
    const upright = inputDigest(PROGRAMS.native, `upright${k}.png`);
    assert.equal(inputDigest(isobit, `turned${k}.${k === 3 ? 'png' : 'jpg'}`), upright, `${k}`);
  }
  expectFixture(isobit, 'images', 'turned.png');
  const jpeg = read('turned6.jpg');
  const exif = jpeg.indexOf('Exif') - 4;
  for (const padding of [[0xff], [0xff, 0xff, 0xff], [0, 0]]) {
    write(
      'padded.jpg',
      Buffer.concat([jpeg.subarray(0, exif), Buffer.from(padding), jpeg.subarray(exif)]),
    );
    assert.equal(inputDigest(isobit, 'padded.jpg'), inputDigest(PROGRAMS.native, 'upright6.png'));
  }
});

testEach('a truncated image is refused', (isobit) => {
  for (const name of ['grey.png', 'rgb.bmp', 'plain.jpg']) {
    write('cut', read(name).subarray(0, -100));
    isobit.refuses(/cut: cannot decode the image/, 'run', MODEL, 'cut');
  }
});

testEach('a whole image may lack its end marker, but no more than that', (isobit) => {
  for (const [name, marker] of [
    ['plain.jpg', 2],
    ['progressive.jpg', 2],
    ['restarts.jpg', 2],
    ['grey.png', 12],
  ]) {
    write('unended', read(name).subarray(0, -marker));
    assert.equal(inputDigest(isobit, 'unended'), inputDigest(PROGRAMS.native, name), name);
    write('cut', read(name).subarray(0, -marker - 9));
    isobit.refuses(/cannot decode/, 'run', MODEL, 'cut');
  }
  for (const [name, marker] of [
    ['progressive.jpg', 0xc4],
    ['restarts.jpg', 0xd3],
  ]) {
    write('cut', read(name).subarray(0, read(name).lastIndexOf(Buffer.from([0xff, marker]))));
    isobit.refuses(/truncated/, 'run', MODEL, 'cut');
  }
  assert.equal(
    inputDigest(isobit, fixture('images/no_eoi.jpg')),
    inputDigest(isobit, fixture('images/exif6_fill_byte.jpg')),
  );
});

testEach('an image can be cropped, contained and laid on a background', (isobit) => {
  assert.equal(inputDigest(isobit, 'framed.png', '--crop=5,9,28,28'), inputDigest(isobit, INPUT));
  expectFixture(isobit, 'letterbox', 'wide.png', '--fit=contain', '--background=114');
  assert.equal(expectFixture(isobit, 'transparent-drawing', 'ink.png', '--background=white'), '');
  assert.equal(expectFixture(isobit, 'transparent-drawing', 'ink.png'), '');
  assert.equal(isobit.warnings('run', MODEL, 'rgba.png'), '');
  for (const [message, option] of [
    [/within the image of 40 by 50/, '--crop=20,0,28,28'],
    [/--crop cannot be '1,2,3'/, '--crop=1,2,3'],
    [/--background cannot be '256'/, '--background=256'],
    [/multiply .* by 255/, '--normalize=0.485,0.456,0.406:0.229,0.224,0.225'],
    [/multiply .* by 255/, '--normalize=0.5:0.5'],
  ]) {
    isobit.refuses(message, 'run', MODEL, 'framed.png', option);
  }
});

testEach('a record replays a crop, a fit and a background', (isobit) => {
  const options = ['--crop=5,9,30,20', '--fit=contain', '--background=9,99,199'];
  isobit.succeeds('record', MODEL, 'framed.png', ...options, '-o', 'framed.record');
  const text = read('framed.record', 'utf8');
  assert.match(text, /^preprocessing raw contain crop=5,9,30,20 background=9,99,199$/m);
  assert.ok(text.includes(inputDigest(isobit, 'framed.png', ...options)));
  isobit.succeeds('verify', 'framed.record');
});

testEach(
  'a photo for an audio model is refused unless --fit is given',
  (isobit) => {
    for (const name of ['micro_speech', 'mlperf_kws']) {
      const files = [`models/${name}/model.tflite`, 'photos/parrot.jpg'].map((path) =>
        join(SHARED, path),
      );
      isobit.refuses(/does not look like one for an image/, 'run', ...files);
      isobit.succeeds('run', ...files, '--fit=stretch', '--normalize=raw');
    }
  },
  noShared,
);

testEach(
  "a public QDQ model gets ImageNet's normalization from its QuantizeLinear",
  (isobit) => {
    const files = [publicModel('resnet18_qdq.onnx'), join(SHARED, 'photos/grace_hopper.bmp')];
    const { inputs, top } = isobit.json(0, 'run', ...files);
    assert.deepEqual([inputs[0].normalization, top[0].index], ['imagenet', 834]);
  },
  noShared || noModel('resnet18_qdq.onnx'),
);

const IDENTITY = fixture('images/identity.onnx');

testEach('a normalization that the model does not show is required', (isobit) => {
  const message = /pass --normalize with raw.*unit.*signed.*imagenet/;
  isobit.refuses(message, 'run', IDENTITY, 'grey.png');
  isobit.refuses(message, 'record', IDENTITY, 'grey.png');
});

testEach('GIF, XMP orientation and 16-bit samples match the reference', (isobit) => {
  for (const [name, normalization, expected, tolerance] of [
    ['photo.gif', 'raw', 'photo.gif.npy', 0],
    ['xmp.jpg', 'raw', 'xmp.jpg.npy', 4],
    ['16-bit.png', 'unit', '16-bit.npy', 0],
  ]) {
    const image = fixture(`images/${name}`);
    isobit.succeeds('run', IDENTITY, image, '--normalize', normalization, '-o', 'actual');
    isobit.succeeds('diff', 'actual.out0.npy', expected, `--atol=${tolerance}`);
  }
});

testEach('bad checksums, unmarked CMYK and other formats are refused by name', (isobit) => {
  write('image.heic', Buffer.from('\0\0\0\x18ftypheic\0\0\0\0mif1heic'));
  write('image.avif', Buffer.from('\0\0\0\x18ftypmif1\0\0\0\0mif1avif'));
  for (const [message, path] of [
    [/CRC-32/, fixture('images/bad-crc.png')],
    [/Adler-32/, 'bad-adler.png'],
    [/CMYK/, fixture('images/unmarked-cmyk.jpg')],
    [/WebP/, fixture('images/lossless.webp')],
    [/HEIC/, 'image.heic'],
    [/AVIF/, 'image.avif'],
    [/TIFF/, 'image.tiff'],
  ]) {
    isobit.refuses(message, 'run', MODEL, path);
  }
});

testEach('--size and --multiple-of choose a dynamic size, which a record replays', (isobit) => {
  for (const [options, height, width] of [
    [[], 50, 40],
    [['--multiple-of=32'], 64, 32],
    [['--size=7x9'], 9, 7],
  ]) {
    const args = [IDENTITY, 'framed.png', '--normalize=unit', ...options];
    assert.deepEqual(isobit.json(0, 'run', ...args).inputs[0].shape, [1, height, width, 3]);
    isobit.succeeds('record', ...args, '-o', 'sized.record');
    isobit.succeeds('verify', 'sized.record');
  }
  isobit.refuses(/height is 9, but .* fixed at 28/, 'run', MODEL, 'grey.png', '--size=7x9');
});

testEach('format 2 records replay images as they were decoded then', (isobit) => {
  const report = isobit.succeeds('verify', join(fixture('.'), '../../records/images'));
  assert.match(report, /8 records: 8 the same/);
});

testEach('ONNX metadata gives labels and a normalization, and is printed as text', (isobit) => {
  const info = isobit.json(0, 'info', fixture('images/names.onnx'));
  assert.deepEqual(info.outputs[0].labels, ['réd', "it's 😀", '😀\n']);
  assert.equal(info.inputs[0].normalization, 'unit');
  assert.equal(info.metadata.author, 'Ultralytics');
  assert.match(isobit.succeeds('info', fixture('images/names.onnx')), /__proto__: \?\[2J\n/);
});

testEach('the first QuantizeLinear shows the normalization', (isobit) => {
  const [input] = isobit.json(0, 'info', fixture('images/quantize.onnx')).inputs;
  assert.deepEqual([input.normalization, input.normalization_basis], ['imagenet', 'quantization']);
});
