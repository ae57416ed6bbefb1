import assert from 'node:assert/strict';
import { after, test } from 'node:test';

import { load } from 'isobit';

import {
  chromiumPath,
  firefoxPath,
  ISOLATION_HEADERS,
  launchChromium,
  openInFirefox,
  serve,
} from './support/browser.js';
import { parseNpy } from './support/golden.js';
import { bundledModel, layers, read, root, vectors } from './support/golden-list.js';
import {
  checkGoldenInBrowser,
  expectedReport,
  golden,
  PAGE,
  reportOfPage,
} from './support/reports.js';
import { fashion } from './support/helpers.js';

const ib = await load();
const chromium = chromiumPath && (await launchChromium());
after(() => chromium?.close());
const inChromium = { skip: !chromium && 'Chromium is not installed', timeout: 300_000 };
const inFirefox = { skip: !firefoxPath && 'Firefox is not installed', timeout: 300_000 };

const runPage = (t, source, options) =>
  reportOfPage(t, source, { open: openInChromium, ...options });

async function openInChromium(url) {
  const page = await chromium.newPage();
  await page.goto(url);
  return page;
}

const few = [vectors[0], bundledModel];

for (const [name, options, open] of [
  ['Chromium', inChromium, openInChromium],
  ['Firefox', inFirefox, openInFirefox],
]) {
  test(`the golden tests pass in ${name}, on both backends and on threads`, options, async (t) => {
    await checkGoldenInBrowser(t, open);
  });
}

test("asking for x86's dot product of bytes changes no bit", inChromium, async (t) => {
  const { result } = await runPage(t, `report(await ${golden(layers, { relaxedDot: true })})`);
  assert.deepEqual(result, [await expectedReport(layers, 'wasm_simd', 1)]);
});

test('the scalar build and the thread pool are fetched only when needed', inChromium, async (t) => {
  const lazyChunks = async (options) => {
    const { requests } = await runPage(t, `report(await ${golden([], options)})`);
    return requests.flatMap((path) => path.match(/scalar|pool|\.wasm/) ?? []);
  };
  assert.deepEqual(await lazyChunks({}), []);
  assert.deepEqual(await lazyChunks({ backend: 'scalar' }), ['scalar']);
  assert.deepEqual(await lazyChunks({ threads: 2 }), ['pool']);
});

test(
  'without isolation headers it runs on one thread, with the same bits',
  inChromium,
  async (t) => {
    const { result } = await runPage(t, `report(await ${golden(few, { threads: 4 })})`);
    assert.deepEqual(result, [await expectedReport(few, 'wasm_simd', 1)]);
  },
);

test('a strict content security policy needs only wasm-unsafe-eval', inChromium, async (t) => {
  const underPolicy = async (policy) => {
    const headers = {
      ...ISOLATION_HEADERS,
      'Content-Security-Policy': `default-src 'self'; ${policy}`,
    };
    return (await runPage(t, `report(await ${golden(few, { threads: 2 })})`, { headers })).result;
  };
  const wasm = "script-src 'self' 'wasm-unsafe-eval'";
  assert.deepEqual(await underPolicy(wasm), [await expectedReport(few, 'wasm_simd', 1)]);
  assert.deepEqual(await underPolicy(`${wasm}; worker-src blob:`), [
    await expectedReport(few, 'wasm_simd', 2),
  ]);
  const refusal = await underPolicy('');
  assert.equal(refusal.code, 'MODULE');
  assert.match(refusal.thrown, /allow 'wasm-unsafe-eval'/);
});

/** An expression for the URL of a module with this source, whose paths are those of the server. */
const moduleUrl = (source) =>
  `URL.createObjectURL(new Blob([${JSON.stringify(source)}.replaceAll('/repository/dist', location.origin + '$&').replace('${PAGE}', location.origin + '$&')], { type: 'text/javascript' }))`;

test('it works in a Web Worker, with threads of its own', inChromium, async (t) => {
  const worker = `postMessage(await ${golden(few, {}, { threads: 3 })})`;
  const source = `const worker = new Worker(${moduleUrl(worker)}, { type: 'module' });
    worker.onmessage = worker.onerror = ({ data, message }) => report(data ?? message);`;
  const { result } = await runPage(t, source, { headers: ISOLATION_HEADERS });
  assert.deepEqual(result, [
    await expectedReport(few, 'wasm_simd', 1),
    await expectedReport(few, 'wasm_simd', 3),
  ]);
});

test('it works in an AudioWorklet', inChromium, async (t) => {
  const worklet = `import { load, loadSync } from '/repository/dist/index.js';
    import * as scalar from '/repository/dist/scalar.js';
    const ib = loadSync();
    registerProcessor('isobit', class extends AudioWorkletProcessor {
      constructor({ processorOptions: { file, input } }) {
        super();
        const classify = (instance) => [...instance.loadModel(file).run([input])[0]];
        load().then((other) => this.port.postMessage([ib, other, scalar.loadSync()].map(classify)));
      }
      process(inputs, [[channel]]) {
        ib.tanh(channel.fill(0.5), { out: channel });
        return true;
      }
    });`;
  const source = `const { read } = await import('${PAGE}');
    const processorOptions = { file: await read('models/fashion/model.tflite'), input: [${fashion.input}] };
    const audio = new OfflineAudioContext(1, 256, 44100);
    await audio.audioWorklet.addModule(${moduleUrl(worklet)});
    const node = new AudioWorkletNode(audio, 'isobit', { processorOptions });
    const outputs = await new Promise((resolve, reject) => {
      node.port.onmessage = ({ data }) => resolve(data);
      node.onprocessorerror = ({ message }) => reject(message);
    });
    node.connect(audio.destination);
    report({ outputs, sample: (await audio.startRendering()).getChannelData(0)[255] });`;
  const { result } = await runPage(t, source);
  assert.deepEqual(result, {
    outputs: Array(3).fill([...fashion.output]),
    sample: Math.fround(Math.tanh(0.5)),
  });
});

test('a record made in Node verifies in Chromium', inChromium, async (t) => {
  const source = `const { read } = await import('${PAGE}');
    const ib = await (await import('/repository/dist/index.js')).load();
    report(ib.verify(${JSON.stringify(ib.record(fashion.bytes).text)}, await read('models/fashion/model.tflite')).same);`;
  assert.equal((await runPage(t, source)).result, true);
});

test('the example page classifies its image', inChromium, async (t) => {
  const server = await serve({ '/': root });
  t.after(() => server.close());
  const page = await openInChromium(`${server.url}/examples/page/`);
  const digest = ib.digest(parseNpy(await read('models/fashion/sneaker-1.out0.npy'))).toString(16);
  assert.match(
    await page.locator('output:not(:empty)').textContent(),
    RegExp(`^sneaker, digest ${digest}$`, 'i'),
  );
});
