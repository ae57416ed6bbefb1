import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { describe, test } from 'node:test';

import { load } from 'isobit';
import { decodeImage } from 'isobit/image';

import { chromiumPath, launchChromium, serve } from './support/browser.js';
import { root } from './support/golden-list.js';
import { assertFails, assertSameBits, fixture, fixtureArray, run } from './support/helpers.js';

const ib = await load();
const bytes = (...shape) => ({ dtype: 'uint8', shape });
const decoded = async (path) => decodeImage(await fixture(path));
const loadFixtureModel = async (name) => ib.loadModel(await fixture(`${name}/model.tflite`));

describe('imageToInput', () => {
  const counting = { data: Uint8Array.from({ length: 24 }, (_, i) => i), width: 3, height: 2 };

  test('needs a fit for an input shaped like a flat vector or audio features', () => {
    const digit = { data: new Uint8Array(28 * 28), width: 28, height: 28 };
    for (const input of [bytes(1, 784), bytes(1, 49, 10, 1), bytes(1, 80, 3000)]) {
      assertFails(() => ib.imageToInput(digit, input), 'SHAPE', /28 by 28.*`fit`/);
      assertFails(() => ib.placeImage(digit, input), 'SHAPE', /28 by 28.*`fit`/);
      assert.ok(ib.imageToInput(digit, input, { fit: 'stretch' }).length >= 490);
    }
    assert.equal(ib.imageToInput({ ...digit, width: 784, height: 1 }, bytes(1, 784)).length, 784);
    assert.equal(ib.imageToInput(digit, bytes(1, 1, 32, 320)).length, 32 * 320);
  });

  test('obeys a stride, and asks for an ambiguous channel count', () => {
    const rgb = counting.data.filter((i) => i % 12 < 9);
    const target = bytes(2, 3, 3);
    assertSameBits(ib.imageToInput({ ...counting, stride: 12, channels: 3 }, target), rgb);
    const unpaddedEnd = { ...counting, data: counting.data.subarray(0, 21), stride: 12 };
    assertSameBits(ib.imageToInput(unpaddedEnd, target), rgb);
    assertFails(
      () => ib.imageToInput({ ...counting, stride: 12 }, target),
      'SHAPE',
      /image\.channels/,
    );
    const rgba = { data: Uint8Array.from({ length: 800 }, (_, i) => i), width: 100, height: 2 };
    assertSameBits(
      ib.imageToInput({ ...rgba, stride: 400 }, target),
      ib.imageToInput(rgba, target),
    );
  });

  test('refuses rows that do not fit their data', () => {
    const refuses = (changes, code, message) =>
      assertFails(
        () => ib.imageToInput({ ...counting, ...changes }, bytes(2, 3, 3)),
        code,
        message,
      );
    refuses({ stride: 16, channels: 3 }, 'SHAPE', /need 25/);
    refuses({ stride: 8, channels: 3 }, 'STRIDE');
    refuses({ stride: -12, channels: 3 }, 'STRIDE');
    refuses({ channels: 3 }, 'SHAPE', /image\.stride/);
    refuses({ channels: 5 }, 'CHANNELS');
  });

  test('takes a part of the image', () => {
    const grey = { ...counting, width: 6, height: 4 };
    const crop = { x: 1, y: 2, width: 3, height: 2 };
    assertSameBits(
      ib.imageToInput(grey, bytes(1, 2, 3, 1), { crop }),
      Uint8Array.of(13, 14, 15, 19, 20, 21),
    );
    for (const wrong of [{ x: 4 }, { width: 0 }, { y: 0.5 }, { x: -1 }, { height: undefined }]) {
      assertFails(
        () => ib.imageToInput(grey, bytes(2, 2), { crop: { ...crop, ...wrong } }),
        'SHAPE',
      );
    }
  });

  test('pads a contained image, and fills a transparent one, with the background', async () => {
    for (const [name, file, options] of [
      ['letterbox', 'wide.png', { fit: 'contain', background: 114 }],
      ['transparent-drawing', 'ink.png', { background: [255, 255, 255] }],
    ]) {
      const input = ib.imageToInput(await decoded(`${name}/${file}`), bytes(1, 4, 4, 1), options);
      assertSameBits(input, await fixtureArray(`${name}/expected`));
    }
    for (const background of [256, 0.5, 'white', [1, 2, -3]]) {
      assertFails(
        () => ib.imageToInput(counting, bytes(2, 2), { background }),
        'ARGUMENT',
        /background/,
      );
    }
  });

  test('composites over white by default', async () => {
    const input = ib.imageToInput(await decoded('transparent-drawing/ink.png'), bytes(1, 4, 4, 1));
    assertSameBits(input, await fixtureArray('transparent-drawing/expected'));
  });

  test('keeps 16 bits for a float input, and the high byte for an integer one', async () => {
    const image = await decoded('images/16-bit.png');
    assert.deepEqual(image.data, Uint16Array.of(0, 100, 255, 4095));
    const target = { dtype: 'float32', shape: [2, 2] };
    assertSameBits(
      ib.imageToInput(image, target, { normalization: 'unit' }),
      Float32Array.from(image.data, (sample) => sample / 65535),
    );
    assertSameBits(ib.imageToInput(image, bytes(2, 2)), Uint8Array.of(0, 0, 0, 15));
  });

  test('needs a normalization that the model does not show', () => {
    const target = { dtype: 'float32', shape: [2, 3, 3] };
    assertFails(() => ib.imageToInput(counting, target), 'ARGUMENT', /`normalization`.*imagenet/);
  });

  test('takes size and multipleOf for a dynamic height and width', () => {
    const image = { data: new Uint8Array(100 * 50), width: 100, height: 50 };
    const target = { ...bytes(1, 3, 1, 1), dimensions: ['n', 3, 'h', 'w'] };
    for (const [options, height, width] of [
      [{}, 50, 100],
      [{ multipleOf: 32 }, 64, 96],
      [{ size: { width: 7, height: 9 } }, 9, 7],
      [{ size: { width: 20 } }, 10, 20],
    ]) {
      assert.deepEqual(ib.imageToInput(image, target, options).shape, [1, 3, height, width]);
    }
    assertSameBits(ib.imageToInput(image, target, { ownSize: false }), new Uint8Array(3));
    const batched = { ...bytes(1, 2, 2, 1), dimensions: ['n', 2, 2, 1] };
    assertSameBits(ib.imageToInput(image, batched), new Uint8Array(4));
    assertFails(() => ib.imageToInput(image, batched, { size: { width: 3 } }), 'SHAPE', /at 2/);
  });

  test('gives an image its own size on dynamic dimensions', async () => {
    const model = await loadFixtureModel('open-dimensions');
    const image = await decoded('open-dimensions/quad.png');
    const input = ib.imageToInput(image, model.inputs[0]);
    assert.deepEqual([input.shape, input.dtype], [[1, 4, 4, 1], 'uint8']);
    assertSameBits(model.run([input])[0].data, await fixtureArray('open-dimensions/expected'));
    assert.deepEqual(ib.imageToInput(image, bytes(2, 2), { ownSize: true }).shape, [2, 2]);
  });

  test('refuses a mean and deviation that are meant for pixels from 0 to 1', () => {
    const normalization = { mean: [0.485, 0.456, 0.406], deviation: [0.229, 0.224, 0.225] };
    const target = { dtype: 'float32', shape: [2, 3, 3] };
    assertFails(() => ib.imageToInput(counting, target, { normalization }), 'SCALE', /255/);
  });
});

describe('what a file says of its images', () => {
  for (const [name, fileName, normalization, basis] of [
    ['metadata', 'dot.png', undefined, 'metadata'],
    ['float-input-range', 'ramp.png', 'unit', 'quantization'],
  ]) {
    test(`is obeyed in ${name}`, async () => {
      const model = await loadFixtureModel(name);
      const [input] = model.inputs;
      const image = await decoded(`${name}/${fileName}`);
      const expected = await fixtureArray(`${name}/expected`);
      for (const options of [
        {},
        { normalization: 'auto' },
        { normalization: input.normalization },
      ]) {
        assertSameBits(model.run([ib.imageToInput(image, input, options)])[0], expected);
      }
      assert.equal(input.normalizationBasis, basis);
      assert.deepEqual(ib.normalizationFor(input), normalization ?? input.normalization);
      assert.notDeepEqual(
        ib.imageToInput(image, input, { normalization: 'imagenet' }),
        ib.imageToInput(image, input),
      );
    });
  }

  test('has no normalization if the range is unusual', async () => {
    assert.equal((await loadFixtureModel('narrow-calibration')).inputs[0].normalization, undefined);
  });

  test('includes ONNX metadata, in which any key is data', async () => {
    const model = ib.loadModel(await fixture('images/names.onnx'));
    assert.deepEqual(model.labels, ['réd', "it's 😀", '😀\n']);
    assert.equal(model.outputs[0].labels, model.labels);
    assert.equal(model.inputs[0].normalization, 'unit');
    assert.deepEqual(Object.entries(model.metadata).at(-1), ['__proto__', '\x1b[2J']);
  });

  test('includes the labels, if it has any', async () => {
    assert.equal((await loadFixtureModel('metadata')).labels[2], 'blue');
    assert.equal((await loadFixtureModel('letterbox')).labels, undefined);
  });
});

test("placeImage maps a tensor's positions back to the image", () => {
  const crop = { x: 100, y: 50, width: 400, height: 200 };
  const { toPicture, ...placement } = ib.placeImage(
    { width: 640, height: 480 },
    bytes(1, 100, 100, 3),
    { crop, fit: 'contain' },
  );
  assert.deepEqual(placement, {
    from: crop,
    to: { x: 0, y: 25, width: 100, height: 50 },
    width: 100,
    height: 100,
  });
  assert.deepEqual(
    [toPicture(0, 25), toPicture(50, 75)],
    [
      [100, 50],
      [300, 250],
    ],
  );
});

describe('decodeImage', () => {
  test('turns an image as its Exif data asks, by import and by require', async () => {
    const expected = { data: Uint8Array.of(30, 10, 40, 20), width: 2, height: 2, channels: 1 };
    const file = await fixture('images/turned.png');
    assert.deepEqual(await decodeImage(file), expected);
    assert.deepEqual(
      await createRequire(import.meta.url)('isobit/image').decodeImage(file),
      expected,
    );
  });

  test('has read the file by the time that it returns', async () => {
    const file = await fixture('images/turned.png');
    const image = decodeImage(file);
    file.fill(0);
    assert.equal((await image).width, 2);
  });

  test('says why it cannot decode a file', async () => {
    const png = await fixture('images/alpha.png');
    await assert.rejects(decodeImage(png.subarray(0, 60)), {
      code: 'FORMAT',
      message: /truncated/,
    });
    for (const file of [Buffer.from('text'), new ArrayBuffer(0)]) {
      await assert.rejects(decodeImage(file), { code: 'FORMAT', message: /PNG, JPEG, BMP or GIF/ });
    }
    for (const [name, message] of [
      ['bad-crc.png', /CRC-32/],
      ['unmarked-cmyk.jpg', /CMYK/],
      ['lossless.webp', /WebP/],
    ]) {
      await assert.rejects(decoded(`images/${name}`), { code: 'FORMAT', message });
    }
    await assert.rejects(decodeImage('photo.jpg'), { code: 'TYPE' });
  });

  const MODEL = 'models/fashion/model.tflite';
  const IMAGES = [
    'alpha.png',
    'gamma.png',
    'no_eoi.jpg',
    'exif6_fill_byte.jpg',
    'photo.gif',
    'xmp.jpg',
    '16-bit.png',
  ].map((name) => `tests/cli/fixtures/images/${name}`);
  const commandDigests = () =>
    Promise.all(
      IMAGES.map(async (path) => {
        const text = await run('build/native/isobit', ['record', MODEL, path]);
        return ib.parseRecord(`${text}\n`).entries.find(({ kind }) => kind === 'input').crc32;
      }),
    );

  /** Runs in Node and, as source text, in a page. */
  async function inputDigests({ origin, modules, model, imagePaths }) {
    const [{ load }, { decodeImage }] = await Promise.all(modules.map((name) => import(name)));
    const download = async (path) => (await fetch(`${origin}/${path}`)).arrayBuffer();
    const ib = await load();
    const [input] = ib.loadModel(await download(model)).inputs;
    const images = await Promise.all(
      imagePaths.map(async (path) => decodeImage(await download(path))),
    );
    return images.map((image) => ib.digest(ib.imageToInput(image, input)));
  }

  async function served(t, modules) {
    const directories = Object.fromEntries(
      ['dist', 'models', 'tests'].map((name) => [`/${name}/`, join(root, name)]),
    );
    const server = await serve(directories, { pages: { '/': '<!doctype html>' } });
    t.after(() => server.close());
    return { origin: server.url, modules, model: MODEL, imagePaths: IMAGES };
  }

  test("gives the command's input in Node", async (t) => {
    assert.deepEqual(
      await inputDigests(await served(t, ['isobit', 'isobit/image'])),
      await commandDigests(),
    );
  });

  test(
    "gives the command's input in Chromium",
    { skip: !chromiumPath && 'Chromium is not installed' },
    async (t) => {
      const server = await served(t, ['/dist/index.js', '/dist/image.js']);
      const chromium = await launchChromium();
      t.after(() => chromium.close());
      const page = await chromium.newPage();
      await page.goto(server.origin);
      assert.deepEqual(await page.evaluate(inputDigests, server), await commandDigests());
    },
  );
});
