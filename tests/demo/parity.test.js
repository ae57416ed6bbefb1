// The Parity view: the table of digests, and visitors' records.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { capture } from '../../scripts/lib/shell.js';
import * as onnx from '../onnx/support/writer.js';
import {
  COMMAND,
  MODEL,
  downloaded,
  file,
  fixture,
  npyFile,
  outputDigest,
  pageTests,
  path,
  readJson,
  referenceTrace,
  scratchDirectory,
  shows,
} from './support.js';

const pageTest = pageTests('parity');
const directory = scratchDirectory();

const open = (page, ...files) => page.setInputFiles('#record-files', files);

function save(name, content) {
  writeFileSync(join(directory, name), content);
  return join(directory, name);
}

function record(name, ...args) {
  capture([...COMMAND.command, 'record', ...args, '-o', join(directory, name)]);
  return join(directory, name);
}

async function isGreen(page, name) {
  await shows(page, '#verdict.same', `${name}: Every operator`);
  assert.equal(await page.locator('#record-grid .different').count(), 0);
}

pageTest("it shows five equal columns, whose layers are LiteRT's", async (page) => {
  await shows(page, '#device.same', 'Same bits');
  const heads = await page.locator('#parity-grid thead th').allTextContents();
  assert.match(heads.join(), /wasm SIMD.*wasm scalar.*SSE.*AVX2.*NEON.*qemu/);
  const live = await page.locator('#parity-grid td:nth-of-type(1)').allTextContents();
  assert.deepEqual(live.slice(2, -1), referenceTrace['sneaker-1']);

  for (const family of await page.locator('#families label').all()) {
    await family.click();
    const rows = Number((await family.textContent()).split('·')[1]);
    assert.equal(await page.locator('#parity-grid td.same').count(), 5 * rows);
  }
});

pageTest('it verifies a record from NEON, and marks the first tampered layer', async (page) => {
  await page.click('#try-record');
  await isGreen(page, "NEON's record");

  const digests = referenceTrace['sneaker-1'];
  const neon = readJson('web-demo/native.json').targets.at(-1).record.join('\n');
  const content = neon.replace(digests[4], '00000000').replace(digests[9], '11111111');
  await open(page, file('tampered.record', { content }));
  await shows(page, '#verdict.different', 'DEPTHWISE_CONV_2D');
  await shows(page, '#record-grid .first th', /^4\sDEPTHWISE_CONV_2D/);
  const red = page.locator('#record-grid td.different');
  assert.deepEqual(await red.locator('code').allTextContents(), ['00000000', '11111111']);
  const color = await red.first().evaluate((cell) => getComputedStyle(cell).color);
  const [r, g, b] = color.match(/\d+/g).map(Number);
  assert.ok(r > 2 * g && r > 2 * b, `${color} is not red`);

  await open(page, file('notes.txt', { content: 'hello' }));
  await shows(page, '#record-status [role=alert]', /notes\.txt: .*record/);
  await shows(page, '#verdict', 'tampered.record');
});

pageTest('it exchanges records with the native command', async (page) => {
  async function verifiesNatively(model) {
    const made = save('browser.record', await downloaded(page, page.locator('#download-record')));
    save(model, await downloaded(page, page.locator('#verdict button', { hasText: model })));
    assert.match(capture([...COMMAND.command, 'verify', made]), /recorded bits/);
  }
  await verifiesNatively('fashion.tflite');

  const input = path('models/fashion/dress-2.in0.npy');
  await open(page, record('native.record', MODEL, input), path(MODEL), input);
  await shows(page, '#record-grid td.same', outputDigest('dress-2'));
  await isGreen(page, 'native.record');

  await page.click('nav >> text=Your model');
  await page.setInputFiles(
    '#run-files',
    ['model.tflite', 'quad.png'].map((name) => fixture(`open-dimensions/${name}`)),
  );
  await shows(page, '#input-name', 'quad.png');
  await page.click('nav >> text=Parity');
  await verifiesNatively('model.tflite');
});

pageTest('a record of an image is green, however the image was prepared', async (page) => {
  const cases = [
    ['images', 'alpha.png'],
    ['images', 'no_eoi.jpg'],
    ['images', 'alpha.png', '--background=10,20,30', '--normalize=100,110,120:50'],
    ['letterbox', 'wide.png', '--fit=crop'],
    ['letterbox', 'wide.png', '--fit=contain', '--background=white'],
    ['images', 'turned.png', '--crop=1,0,1,2', '--normalize=unit'],
    ['open-dimensions', 'quad.png'],
    ['metadata', 'dot.png'],
  ];
  for (const [i, [name, image, ...options]] of cases.entries()) {
    const files = [fixture(`${name}/model.tflite`), fixture(`${name}/${image}`)];
    await open(page, record(`${i}.record`, ...files, ...options), ...files);
    await isGreen(page, `${i}.record`);
  }
});

pageTest('format 2 records replay images as they were decoded then', async (page) => {
  for (const [name, model, image] of [
    ['guessed-dynamic', 'identity', 'images/turned.png'],
    ['guessed-quantized', 'quantize', 'images/gamma.png'],
    ['transparent', 'identity', 'transparent-drawing/ink.png'],
    ['16-bit', 'identity', 'images/16-bit.png'],
    ['contain', 'names', 'letterbox/wide.png'],
    ['xmp', 'identity', 'images/xmp.jpg'],
    ['cmyk', 'identity', 'images/unmarked-cmyk.jpg'],
  ]) {
    const files = [fixture(`images/${model}.onnx`), fixture(image)];
    await open(page, path(`tests/records/images/${name}.record`), ...files);
    await isGreen(page, `${name}.record`);
  }
});

pageTest(
  'it asks, in view, for what a record lacks',
  { viewport: { width: 800, height: 500 } },
  async (page) => {
    const [model, image] = [fixture('images/model.tflite'), fixture('images/turned.png')];
    await open(page, record('single.record', model, image));
    await shows(page, '#verdict.asking', /open its model \(.*model\.tflite\)/);
    const { y, height } = await page.locator('#verdict').boundingBox();
    assert.ok(y >= 0 && y + height <= 500, `the request is at ${y}`);
    await open(page, model);
    await shows(page, '#verdict.asking', /open input 0 \(.*turned\.png\)/);
    await open(page, fixture('images/alpha.png'));
    await shows(page, '#verdict.different', 'The input differs');
    await open(page, image);
    await isGreen(page, 'single.record');

    // The files of one record never stand in for those of the next.
    await open(page, record('next.record', fixture('letterbox/model.tflite')));
    await shows(page, '#verdict.asking', 'next.record, open its model');
  },
);

pageTest('a stream verifies, with its stack and external weights opened first', async (page) => {
  const model = save(
    'sum.onnx',
    onnx.model({
      inputs: [onnx.port('x', 'float32', [2]), onnx.port('state', 'float32', [2])],
      initializers: [onnx.tensor('bias', 'float32', [2], onnx.external({ location: 'bias.bin' }))],
      nodes: [onnx.node('Sum', ['x', 'state', 'bias'], ['next'])],
      outputs: [onnx.port('next', 'float32', [2])],
    }),
  );
  const weights = save('bias.bin', Float32Array.of(0.1, 0.2));
  const frames = (...values) =>
    npyFile('frames.npy', { descr: '<f4', shape: [3, 2] }, Float32Array.from(values));
  const stack = save('frames.npy', frames(1, 2, 3, 4, 5, 6).buffer);
  await open(page, model, weights, stack);
  await shows(page, '#verdict.asking', 'Now open the record');
  await open(page, record('stream.record', model, `x=${stack}`, '--tie=next=state'));
  await isGreen(page, 'stream.record');
  await open(page, frames(1, 2, 3, 4, 5, 7));
  await shows(page, '#verdict.different', 'step 2');
});
