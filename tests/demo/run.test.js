// The view "Your model", in real Chromium. Every test also checks the console and the requests.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { zipSync } from 'fflate';

import { ANIMAL_FORMS } from '../cli/support/label-forms.js';
import { capture } from '../../scripts/lib/shell.js';
import { parseNpy } from '../js/support/golden.js';
import { noModel, publicModel } from '../js/support/models.js';
import * as onnx from '../onnx/support/writer.js';
import {
  COMMAND,
  MODEL,
  assertNear,
  downloaded,
  drawnBoxes,
  file,
  fixture,
  npyFile,
  outputDigest,
  pageTests,
  path,
  settles,
  shows,
} from './support.js';
import { digestOfRun } from './task-digests.js';

const pageTest = pageTests('run');

const BEST = '#scores .marked .name';
const ALERT = '#run-status [role=alert]';
const ASKS_FOR_NORMALIZATION = 'does not say which pixel range';
const PHOTO = publicModel('astronaut.png');

const open = (page, ...files) => page.setInputFiles('#run-files', files);
const npyData = (bytes) => Buffer.from(parseNpy(bytes).buffer);
const report = (...args) => JSON.parse(capture([...COMMAND.command, 'run', ...args, '--json']));

async function enter(page, name, value) {
  await page.getByLabel(name, { exact: true }).fill(value);
  await page.keyboard.press('Tab');
}

pageTest('it opens with an image classified and timed, and follows the keyboard', async (page) => {
  await shows(page, BEST, 'ankle boot');
  await shows(page, '#digest', outputDigest('ankle-boot-1'));
  assert.match(await page.textContent('#time'), /^[\d.]+ [µm]s$/);
  assert.equal(await page.locator('#native-checksums .same').count(), 3);
  await shows(page, '#layers .name', 'DEPTHWISE_CONV_2D');
  await shows(page, '#tensors', 'uint8 [1, 28, 28, 1]');
  await shows(page, '#run-code', 'ib.imageToInput(');

  await page.focus('#samples :checked');
  await page.keyboard.press('ArrowRight');
  await shows(page, '#digest', outputDigest('bag-1'));
  await shows(page, BEST, 'bag');
  const saved = await downloaded(page, page.getByLabel('Download out0.npy'));
  assert.deepEqual(npyData(saved), npyData(readFileSync(path('models/fashion/bag-1.out0.npy'))));
});

pageTest(
  'it runs an uploaded model on an image, and shows HTML in labels as text',
  async (page) => {
    const label = '<img src=x onerror=console.log(1)><b>bag</b>';
    const labels = Array.from({ length: 10 }, (_, i) => (i === 8 ? label : `é ${i}`));
    await open(
      page,
      file('<i>mine.tflite', { source: path(MODEL) }),
      file('labels.txt', { content: `\ufeff${labels.join('\r\n')}\r\n\r\n` }),
      file('bag.png', { source: path('models/fashion/pictures/bag-2.png') }),
    );
    await shows(page, BEST, label);
    await shows(page, '#digest', outputDigest('bag-2'));
    await shows(page, '#model-name', '<i>mine.tflite');
    assert.equal(
      await page.locator('main :is(img, i), #scores b, #native-checksums li').count(),
      0,
    );
    await page.click('#restore');
    await shows(page, '#digest', outputDigest('ankle-boot-1'));
  },
);

pageTest('each bad file is explained in place, and changes nothing', async (page) => {
  const input = readFileSync(path('models/fashion/bag-1.in0.npy'));
  const edited = (from, to) => Buffer.from(input.toString('latin1').replace(from, to), 'latin1');
  const png = readFileSync(path('models/fashion/pictures/bag-1.png'));
  for (const [name, content, message] of [
    ['cut.tflite', readFileSync(path(MODEL)).subarray(0, 3000), /cut\.tflite: .*truncated/],
    ['page.tflite', '<!doctype html>', /page\.tflite: .*not a/],
    ['junk.npy', 'junk', /junk\.npy: .*cannot be read/],
    ['short.npy', input.subarray(0, 500), /promises 784 values/],
    ['signed.npy', edited('|u1', '|i1'), /uint8/],
    ['shape.npy', edited('28, 28', '14, 56'), /has the shape \[1, 14, 56, 1\]/],
    ['photo.png', 'junk', /photo\.png: cannot decode/],
    ['cut.png', png.subarray(0, 100), /cut\.png: cannot decode/],
    [
      'notes.txt',
      'Buy milk.\nCall Sam.',
      /notes\.txt is not used: notes\.txt has 2 labels, .* has 10/,
    ],
    ['twice.txt', '0 ant\n0 bee\n9 cow', /twice\.txt is not used: .* gives id 0 twice/],
    ['empty.txt', '', /empty\.txt has no labels/],
    ['latin.txt', Buffer.from('sac à main', 'latin1'), /latin\.txt is not UTF-8/],
    ['a.record', 'isobit-record 1\n', /under Parity/],
  ]) {
    await open(page, file(name, { content }));
    await shows(page, ALERT, message);
    assert.equal(await page.textContent(BEST), 'ankle boot', name);
    assert.equal(await page.textContent('#digest'), outputDigest('ankle-boot-1'), name);
  }
  await open(page, path('models/fashion/coat-1.in0.npy'));
  await shows(page, '#digest', outputDigest('coat-1'));
  assert.equal(await page.isVisible(ALERT), false);
});

pageTest('labels and arrays may come before their model', async (page) => {
  await open(page, fixture('numbered-labels/prefixed.txt'));
  await shows(page, ALERT, 'next model');
  await open(page, file('notes.txt', { content: 'Buy milk.' }));
  await open(page, fixture('numbered-labels/scores.npy'));
  await shows(page, ALERT, 'scores.npy');
  await open(page, fixture('numbered-labels/model.tflite'));
  await shows(page, BEST, /^cow$/);
  await shows(page, '#labels-name', 'prefixed.txt');
  await shows(page, '#input-name', 'scores.npy');

  await open(
    page,
    ...['model.tflite', 'score.npy', 'labels.txt'].map((name) => fixture(`single-sigmoid/${name}`)),
  );
  await shows(page, '#scores .marked', 'no89.8%');
  await open(page, fixture('metadata/model.tflite'), fixture('metadata/dot.png'));
  await shows(page, BEST, 'blue');
});

pageTest("every form of labels is read by the CLI's reader", async (page) => {
  await open(
    page,
    ...['model.tflite', 'scores.npy'].map((name) => fixture(`numbered-labels/${name}`)),
  );
  for (const [i, content] of ANIMAL_FORMS.entries()) {
    await open(page, file(`form-${i}.txt`, { content }));
    await shows(page, '#labels-name', `form-${i}.txt`);
    await shows(page, BEST, /^cow$/);
  }
});

pageTest('a .npz file gives its arrays to the inputs', async (page) => {
  const content = zipSync({ 'arr_0.npy': readFileSync(fixture('numbered-labels/scores.npy')) });
  const files = ['model.tflite', 'prefixed.txt'].map((name) => fixture(`numbered-labels/${name}`));
  await open(page, ...files);
  await shows(page, '#labels-name', 'prefixed.txt');
  await open(page, file('inputs.npz', { content }));
  await shows(page, '#input-name', 'arr_0.npy');
  await shows(page, BEST, /^cow$/);
});

pageTest("images have the CLI's pixels", async (page) => {
  const model = fixture('images/model.tflite');
  await open(page, model);
  for (const name of [
    'turned.png',
    'no_eoi.jpg',
    'gamma.png',
    'exif6_fill_byte.jpg',
    'alpha.png',
  ]) {
    const image = fixture(`images/${name}`);
    await open(page, image);
    await shows(page, '#input-name', name);
    await shows(page, '#digest', digestOfRun(COMMAND, model, image, '--background=white'));
  }
  await page.selectOption('#fit', 'contain');
  await page.selectOption('#background', 'grey');
  const options = ['--fit=contain', '--background=114'];
  await shows(
    page,
    '#digest',
    digestOfRun(COMMAND, model, fixture('images/alpha.png'), ...options),
  );

  const webp = await page.evaluate(() =>
    document.querySelector('#samples canvas').toDataURL('image/webp'),
  );
  await open(
    page,
    file('a.webp', { content: Buffer.from(webp.split(',')[1], 'base64'), mimeType: 'image/webp' }),
  );
  await shows(page, '#run-notes', 'Only PNG, JPEG, BMP and GIF');
});

pageTest(
  'an ONNX model takes sizes, arrays in any layout, and weights from a second file',
  async (page) => {
    const model = onnx.model({
      inputs: [onnx.port('x', 'float32', ['rows', 3]), onnx.port('keep', 'bool', ['rows', 3])],
      initializers: [onnx.tensor('fill', 'float32', [3], onnx.external({ location: 'fill.data' }))],
      nodes: [onnx.node('Where', ['keep', 'x', 'fill'], ['y'])],
      outputs: [onnx.port('y', 'float32', ['rows', 3])],
    });
    const modelFile = file('where.onnx', { content: model });
    const output = '.tensor:last-child .values';
    await open(page, modelFile);
    await shows(page, ALERT, 'its weights are in "fill.data"');
    await open(page, modelFile, file('fill.data', { content: Float32Array.of(7, 8, 9).buffer }));
    await shows(page, output, /^7 8 9$/);
    await shows(page, '#input-descriptions', 'float32 [rows, 3]');
    await shows(page, '#run-notes', 'Zeros are used for every input');
    await enter(page, 'rows', '3');
    await shows(page, output, /^7 8 9 7 8 9 7 8 9$/);
    await enter(page, 'rows', '1.5');
    await shows(page, ALERT, '"rows" must be a non-negative integer or empty, not "1.5"');
    await enter(page, 'rows', '1000000000');
    await shows(page, ALERT, 'too large');

    // Both hold [[1, 2, 3], [4, 5, 6]], and their names put them in the wrong order.
    const bigEndian = Buffer.from(Float32Array.of(1, 2, 3, 4, 5, 6).buffer).swap32();
    await open(
      page,
      npyFile('x.npy', { descr: '>f4', shape: [2, 3] }, bigEndian),
      npyFile('keep.npy', { descr: '|b1', shape: [2, 3] }, Uint8Array.of(1, 1, 0, 1, 1, 1)),
    );
    await shows(page, output, /^1 2 9 4 5 6$/);
    await open(
      page,
      npyFile(
        'x.npy',
        { descr: '<f4', shape: [2, 3], fortran: true },
        Float32Array.of(1, 4, 2, 5, 3, 6),
      ),
      npyFile(
        'keep.npy',
        { descr: '|b1', shape: [2, 3], fortran: true },
        Uint8Array.of(1, 0, 1, 1, 1, 1),
      ),
    );
    await shows(page, output, /^1 2 3 7 5 6$/);
  },
);

for (const hasFloat16Array of [true, false]) {
  const prepare = (page) =>
    hasFloat16Array ||
    page.context().route(/assets\/main-.*js/, async (route) => {
      const body = `delete globalThis.Float16Array;${await (await route.fetch()).text()}`;
      await route.fulfill({ body, contentType: 'text/javascript' });
    });
  pageTest(
    `a float16 model runs ${hasFloat16Array ? 'with' : 'without'} Float16Array`,
    { prepare },
    async (page) => {
      const model = onnx.model({
        inputs: [onnx.port('x', 'float16', [1, 3])],
        nodes: [onnx.node('Neg', ['x'], ['y'])],
        outputs: [onnx.port('y', 'float16', [1, 3])],
      });
      await open(
        page,
        file('neg.onnx', { content: model }),
        file('names.json', { content: '["ant", "bee", "cow"]' }),
        npyFile('x.npy', { descr: '<f2', shape: [1, 3] }, Uint16Array.of(0x3c00, 0xc100, 0x3800)),
      );
      await shows(page, '.tensor:last-child .values', /^-1 2.5 -0.5$/);
      await shows(page, BEST, 'bee');
      const saved = await downloaded(page, page.getByLabel('Download out0.npy'));
      assert.match(saved.toString('latin1'), /'<f2'/);
      assert.deepEqual(
        saved.subarray(-6),
        Buffer.from(Uint16Array.of(0xbc00, 0x4100, 0xb800).buffer),
      );
    },
  );
}

pageTest(
  'an ONNX segmenter takes an image at its own size or a chosen one',
  { skip: noModel('ppocr_det.onnx') },
  async (page) => {
    await open(page, publicModel('ppocr_det.onnx'), path('models/fashion/pictures/bag-1.png'));
    await shows(page, ALERT, ASKS_FOR_NORMALIZATION);
    assert.equal(await page.textContent('#normalization :checked'), 'choose a range');
    assert.ok(await page.isVisible('#preview .image'));
    await page.selectOption('#normalization', 'imagenet');
    await shows(page, ALERT, 'cannot run on [1, 3, 28, 28]');
    await enter(page, 'p2o.DynamicDimension.1', '64');
    await enter(page, 'p2o.DynamicDimension.2', '96');
    await shows(page, '#tensors', 'float32 [1, 1, 64, 96]');
    assert.deepEqual(
      await page.$eval('#preview .mask', ({ width, height }) => [width, height]),
      [96, 64],
    );
  },
);

pageTest(
  "a detector shows the CLI's boxes",
  { skip: noModel('coco_ssd_uint8.tflite', 'astronaut.png') },
  async (page) => {
    const model = publicModel('coco_ssd_uint8.tflite');
    const expected = report(model, PHOTO).detections.filter(({ score }) => score > 0.5);
    await open(page, model);
    await shows(page, '#preview .box', 'person');
    const names = expected.map(({ label }) => label);
    assert.deepEqual(await page.locator('#scores .name').allTextContents(), names);
    const corners = expected.flatMap(({ left, top, right, bottom }) =>
      [left, top, right, bottom].map((pixels) => pixels / 512),
    );
    assertNear((await drawnBoxes(page, '#preview')).flat(), corners, 0.01);

    await open(page, file('notes.txt', { content: 'Buy milk.\n'.repeat(70) }));
    await shows(page, ALERT, 'has 70 labels, but the model has 90 classes');
    assert.deepEqual(await page.locator('#scores .name').allTextContents(), names);
    const own = ['???', ...Array.from({ length: 90 }, (_, i) => `thing ${i}`)];
    await open(page, file('own.txt', { content: own.join('\n') }));
    await shows(page, '#preview .box', `thing ${expected[0].index} `);
  },
);

/** A model with a constant output in YOLO's layout, and `task` in its metadata if that is set. */
function createYoloFile(task) {
  const cells = 8 * 8 + 4 * 4 + 2 * 2;
  const values = new Float32Array(6 * cells);
  // A centre, a size and two scores. The second box repeats the first.
  const columns = [
    [16, 32, 16, 32, 0, 0.9],
    [17, 32, 16, 32, 0, 0.8],
    [48, 16, 8, 8, 0.7, 0],
  ];
  columns.forEach((column, cell) =>
    column.forEach((value, row) => (values[row * cells + cell] = value)),
  );
  const model = onnx.model({
    inputs: [onnx.port('images', 'float32', [1, 3, 64, 64])],
    initializers: [onnx.tensor('found', 'float32', [1, 6, cells], onnx.raw(values))],
    nodes: [onnx.node('Identity', ['found'], ['output0'])],
    outputs: [onnx.port('output0', 'float32', [1, 6, cells])],
  });
  const [METADATA_PROPS, KEY, VALUE] = [14, 1, 2];
  const metadata = task
    ? [onnx.bytes(METADATA_PROPS, onnx.bytes(KEY, 'task'), onnx.bytes(VALUE, task))]
    : [];
  return file(`yolo-${task}.onnx`, { content: onnx.join(model, ...metadata) });
}

async function openYolo(page, task, ...files) {
  const image = file('bag.png', { source: path('models/fashion/pictures/bag-1.png') });
  await open(page, createYoloFile(task), image, ...files);
  await shows(page, '#model-name', `yolo-${task}`);
  await shows(page, ALERT, ASKS_FOR_NORMALIZATION);
  await page.selectOption('#normalization', 'unit');
}

pageTest("the model, not its values, tells YOLO's detector from its pose model", async (page) => {
  await openYolo(page, 'pose');
  await shows(page, '#scores', 'no classes, boxes or mask');
  await openYolo(page, 'detect');
  await shows(page, '#preview .box', 'class 1 90%');
  await openYolo(page, undefined);
  await shows(page, '#scores', 'no classes, boxes or mask');
});

pageTest("a detector in YOLO's layout shows the best box of each object", async (page) => {
  await openYolo(page, undefined, file('names.json', { content: '["ant", "bee"]' }));
  await shows(page, '#preview .box', 'bee');
  assert.deepEqual(await page.locator('#preview .box').allTextContents(), ['bee 90%', 'ant 70%']);
  const expected = [8, 16, 24, 48, 44, 12, 52, 20].map((pixels) => pixels / 64);
  assertNear((await drawnBoxes(page, '#preview')).flat(), expected, 0.01);
});

pageTest(
  "a segmenter shows its mask, with the CLI's shares",
  { skip: noModel('deeplabv3_f32.tflite', 'astronaut.png') },
  async (page) => {
    const model = publicModel('deeplabv3_f32.tflite');
    await open(page, model, PHOTO);
    await page.locator('#preview .mask').waitFor();
    await settles(page, 'run');
    const expected = report(model, PHOTO).shares.map(
      ({ label, share }) => `${label}${(100 * share).toFixed(1)}%`,
    );
    assert.deepEqual((await page.locator('#scores li').allTextContents()).sort(), expected.sort());
  },
);

pageTest('a model of another kind shows its tensors, and refuses a photo', async (page) => {
  const files = ['model.tflite', 'in0.npy', 'in1.npy'].map((name) =>
    join(fixture('bool-input'), name),
  );
  await open(page, ...files);
  await shows(page, '#digest', digestOfRun(COMMAND, ...files));
  await shows(page, '#scores', 'no classes, boxes or mask');
  await open(page, path('models/fashion/pictures/bag-1.png'));
  await shows(page, ALERT, 'takes no image');
});

pageTest(
  'an audio model gets zeros, and a warning if it is given a photo',
  { skip: noModel('mlperf_kws.tflite') },
  async (page) => {
    await open(page, publicModel('mlperf_kws.tflite'));
    await shows(page, '#input-name', 'zeros');
    await open(page, path('models/fashion/pictures/bag-1.png'));
    await shows(page, ALERT, 'does not look like one for an image');
    await page.selectOption('#normalization', 'raw');
    await shows(page, '#run-notes', 'does not look like one for an image');
  },
);
