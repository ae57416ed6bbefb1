// transformers.js and vad-web, unchanged, on isobit/ort. `npm run test:apps` prepares this.
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';

import * as ort from 'isobit/ort';
import * as vite from 'vite';

import { launchChromium, serve } from '../js/support/browser.js';
import { root } from '../js/support/golden-list.js';
import { hubDirectories } from '../js/support/hub-directories.js';
import { noModel } from '../js/support/models.js';

// The digest is that of tools/onnx's NumPy reference. Whisper mishears the first word, "The".
const SENTENCE = 'The same input gives the same bits everywhere.';
const EMBEDDING = { dims: [1, 11, 384], digest: 2574731022 };
const TRANSCRIPT = 'But weather is very nice today, so we will walk to the park.';

const WAVE = join(root, '../shared/onnx/inputs/speech.wav');
const noSpeech = !existsSync(WAVE) && 'speech.wav is not in ../shared';

/** It is mono, in 16 bits at 16 kHz. */
function readSpeech() {
  const file = readFileSync(WAVE);
  const start = file.indexOf('data') + 8;
  return Array.from(
    { length: (file.length - start) / 2 },
    (_, i) => file.readInt16LE(start + 2 * i) / 32768,
  );
}

const models = hubDirectories();

function testTransformers(call, options) {
  test('MiniLM gives the expected bits', { skip: noModel('minilm_int8.onnx') }, async () => {
    assert.deepEqual(await call('embed', SENTENCE, options), EMBEDDING);
  });
  test(
    'Whisper transcribes',
    { skip: noSpeech || noModel('whisper_encoder.onnx', 'whisper_decoder.onnx') },
    async () => {
      assert.equal(await call('transcribe', readSpeech(), options), TRANSCRIPT);
    },
  );
  test("the library's own graphs run", async () => {
    assert.deepEqual(await call('runOwnGraphs', [3, 9, 1, 7]), { best: [1, 3], middle: [9, 1] });
  });
}

globalThis[Symbol.for('onnxruntime')] = ort;
const tasks = await import('./tasks.js');
tasks.useModelsAt(models);

const pageDirectory = join(root, 'build/apps');
await vite.build({
  root: join(root, 'tests/apps/page'),
  logLevel: 'error',
  build: { outDir: pageDirectory, emptyOutDir: true },
});
const server = await serve({
  '/': pageDirectory,
  '/models/': models,
  '/vad/': join(root, 'tests/apps/node_modules/@ricky0123/vad-web/dist'),
});
const browser = await launchChromium();
after(() => Promise.all([browser.close(), server.close()]));
const page = await browser.newPage();
const requests = [];
page.on('request', (request) => requests.push(request.url()));
// A request for another host is noted, and never sent.
await page.route(
  (url) => url.origin !== server.url,
  (route) => route.abort(),
);
await page.goto(server.url);
const inPage = (name, ...args) =>
  page.evaluate(([name, args]) => window.tasks[name](...args), [name, args]);

describe('transformers.js in Node', () => {
  const options = { device: 'auto' };
  testTransformers((name, ...args) => tasks[name](...args), options);
  test(
    '200 paragraphs have the same embeddings in batches of 1, 32 and 200',
    { skip: noModel('minilm_int8.onnx') },
    async () => {
      const words = readFileSync(join(root, 'LICENSE'), 'utf8').split(/\s+/).filter(Boolean);
      const paragraphs = Array.from({ length: 200 }, (_, i) =>
        words.slice(7 * i, 7 * i + 3 + ((i * 37) % 90)).join(' '),
      );
      const [alone, ...batched] = await tasks.embedInBatches(paragraphs, [1, 32, 200], options);
      assert.equal(new Set(alone).size, paragraphs.length);
      assert.deepEqual(batched, [alone, alone]);
    },
  );
});

describe('transformers.js in a Vite page', () => testTransformers(inPage, {}));

describe('vad-web in a Vite page', { skip: noSpeech }, () => {
  const SILENCE = 2000; // In milliseconds, as are the results.
  const speech = noSpeech ? [] : readSpeech();
  const quiet = Array(16 * SILENCE).fill(0);
  const [padded, duration] = [[...quiet, ...speech, ...quiet], speech.length / 16];

  test('it finds the speech where onnxruntime-web 1.31 does, and none in silence', async () => {
    assert.deepEqual(await inPage('findSpeech', speech), [{ start: 576, end: 5856 }]);
    assert.deepEqual(await inPage('findSpeech', padded), [{ start: 2592, end: 7872 }]);
    assert.deepEqual(await inPage('findSpeech', quiet), []);
  });

  for (const model of ['v5', 'v6']) {
    test(`its model ${model} hears one stretch of speech`, async () => {
      const heard = await inPage('hearSpeech', padded, model);
      assert.ok(heard.length === 1 && heard[0] > duration - 500, `${heard} ms`);
    });
  }
});

describe('the page', () => {
  test("has none of onnxruntime's wasm, and asks no other host", (t) => {
    const assets = readdirSync(join(pageDirectory, 'assets'));
    const size = assets.reduce(
      (sum, name) => sum + statSync(join(pageDirectory, 'assets', name)).size,
      0,
    );
    t.diagnostic(`${size} bytes in ${assets.join(', ')}`);
    const isForeign = (url) => !url.startsWith(server.url) || /\.wasm|ort-wasm/.test(url);
    assert.deepEqual(requests.filter(isForeign), []);
    assert.deepEqual(
      assets.filter((name) => name.endsWith('.wasm')),
      [],
    );
  });
});
