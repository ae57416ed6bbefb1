import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';

import * as esbuild from 'esbuild';
import * as ort from 'isobit/ort';

import { serve } from './support/browser.js';
import { root } from './support/golden-list.js';
import { assertSameBits, run, runInNode } from './support/helpers.js';

const { InferenceSession, Tensor } = ort;

/** A protobuf message from [field, value] pairs. Numbers are below 128, and an array is a message. */
function message(...fields) {
  return fields.flatMap(([field, value]) => {
    if (typeof value === 'number') return [field << 3, value];
    const bytes = [...Buffer.from(value)];
    const { length } = bytes;
    return [
      (field << 3) | 2,
      ...(length < 128 ? [length] : [length | 128, length >> 7]),
      ...bytes,
    ].map((byte) => byte & 255);
  });
}

const WEIGHTS = new Uint8Array(Float32Array.of(10, 20).buffer);

/** sum = x + w and scaled = x * s, where w is kept in the file `location` if there is one. */
function makeModel(location) {
  const dimension = (size) => [1, message([typeof size === 'number' ? 1 : 2, size])];
  const floats = (name, ...sizes) =>
    message([1, name], [2, message([1, message([1, 1], [2, message(...sizes.map(dimension))])])]);
  const node = (type, a, b, output) => message([1, a], [1, b], [2, output], [4, type]);
  const data = location
    ? [
        [13, message([1, 'location'], [2, location])],
        [14, 1],
      ]
    : [[9, WEIGHTS]];
  const graph = message(
    [1, node('Add', 'x', 'w', 'sum')],
    [1, node('Mul', 'x', 's', 'scaled')],
    [5, message([1, 2], [2, 1], [8, 'w'], ...data)],
    [11, floats('x', 'rows', 2)],
    [11, floats('s')],
    [12, floats('sum', 'rows', 2)],
    [12, floats('scaled', 'rows', 2)],
  );
  return Uint8Array.from(message([1, 8], [7, graph], [8, message([2, 17])]));
}

const model = makeModel();
const feeds = { x: new Tensor('float32', [1, 2, 3, 4], [2, 2]), s: new Tensor('float32', [3], []) };
const SUM = Float32Array.of(11, 22, 13, 24);

async function assertRuns(...source) {
  const session = await InferenceSession.create(...source);
  assertSameBits((await session.run(feeds)).sum.data, SUM);
  await session.release();
}

const scratch = mkdtempSync(join(tmpdir(), 'isobit-ort-'));
const directory = join(scratch, 'models');
mkdirSync(join(directory, 'data'), { recursive: true });
function save(name, bytes) {
  writeFileSync(join(directory, name), bytes);
  return join(directory, name);
}
const server = await serve({ '/': directory });
after(async () => {
  await server.close();
  rmSync(scratch, { recursive: true });
});

test('a session describes its model, and gives Tensors', async () => {
  const session = await InferenceSession.create(model);
  assert.deepEqual(
    [session.inputNames, session.outputNames],
    [
      ['x', 's'],
      ['sum', 'scaled'],
    ],
  );
  assert.deepEqual(session.inputMetadata, [
    { name: 'x', isTensor: true, type: 'float32', shape: ['rows', 2] },
    { name: 's', isTensor: true, type: 'float32', shape: [] },
  ]);
  const { sum, scaled } = await session.run(feeds);
  assert.ok(sum instanceof Tensor);
  assert.deepEqual([sum.type, sum.dims, sum.data], ['float32', [2, 2], SUM]);
  assertSameBits(scaled.data, Float32Array.of(3, 6, 9, 12));
  const later = await session.run({ ...feeds, s: new Tensor('float32', [0]) });
  assertSameBits(later.scaled.data, new Float32Array(4));
  assert.equal(scaled.data[0], 3);
});

test('it takes bytes, buffers, paths and URLs', async () => {
  const path = save('plain.onnx', model);
  await assertRuns(model.buffer);
  await assertRuns(Uint8Array.of(9, ...model, 9).buffer, 1, model.length);
  await assertRuns(path);
  await assertRuns(pathToFileURL(path).href);
  await assertRuns(`${server.url}/plain.onnx`);
  await assert.rejects(
    InferenceSession.create(`${server.url}/none.onnx`),
    /none.onnx: the status is 404/,
  );
  await assert.rejects(InferenceSession.create(join(directory, 'none.onnx')), { code: 'ENOENT' });
  await assert.rejects(InferenceSession.create(model.slice(0, 40)), { code: 'FORMAT' });
});

test('external data is listed in any form, or lies beside a path', async () => {
  const split = makeModel('data/w.bin');
  const [path, url] = [save('data/w.bin', WEIGHTS), `${server.url}/data/w.bin`];
  for (const data of [WEIGHTS, WEIGHTS.buffer, new Blob([WEIGHTS]), path, url])
    await assertRuns(split, { externalData: [{ path: './data/w.bin', data }] });
  for (const entry of [path, url]) await assertRuns(split, { externalData: [entry] });
  await assertRuns(save('split.onnx', split));
  await assert.rejects(InferenceSession.create(split), /data\/w.bin.*externalData/s);
  await assert.rejects(InferenceSession.create(split, { externalData: {} }), /must be an array/);
});

test('a model and its data may be links into one directory, as in the Hugging Face cache', async () => {
  mkdirSync(join(directory, 'snapshot'));
  symlinkSync(save('blob-1', makeModel('w.bin')), join(directory, 'snapshot/model.onnx'));
  symlinkSync(save('blob-2', WEIGHTS), join(directory, 'snapshot/w.bin'));
  await assertRuns(join(directory, 'snapshot/model.onnx'));
});

test('a model cannot name a file outside its own directory', async () => {
  const outside = save('../outside.bin', WEIGHTS);
  symlinkSync(outside, join(directory, 'link.bin'));
  for (const [location, reason] of [
    ['../outside.bin', /only its own directory/],
    [outside, /only its own directory/],
    ['link.bin', /a symbolic link/],
    ['data', /there is no file/],
    ['none.bin', /there is no file/],
  ]) {
    await assert.rejects(InferenceSession.create(save('other.onnx', makeModel(location))), reason);
  }
  await assertRuns(model);
});

test('a run gives the outputs that are asked for, in the tensors that are given', async () => {
  const session = await InferenceSession.create(model);
  assert.deepEqual(Object.keys(await session.run(feeds, ['scaled'])), ['scaled']);
  const sum = new Tensor('float32', new Float32Array(4), [2, 2]);
  const scaled = new Tensor('float32', new Float32Array(4), [4]);
  await assert.rejects(
    session.run(feeds, { sum, scaled }),
    /float32 \[2, 2\], but .* float32 \[4\]/,
  );
  assertSameBits(sum.data, new Float32Array(4));
  assert.equal((await session.run(feeds, { sum })).sum, sum);
  assertSameBits(sum.data, SUM);
});

test('wrong inputs are refused by name, and so is a run after release', async () => {
  const session = await InferenceSession.create(model);
  for (const [change, reason] of [
    [{ x: new Tensor('float64', [1, 2], [1, 2]) }, /'x' is float64 \[1, 2\], but must be float32/],
    [{ x: new Tensor('float32', [1, 2, 3], [1, 3]) }, /x.*\[1, ?3\]/],
    [{ x: [1, 2] }, /'x' is not a Tensor/],
    [{ y: feeds.x }, /no input 'y'/],
  ]) {
    await assert.rejects(session.run({ ...feeds, ...change }), reason);
  }
  await session.release();
  await assert.rejects(session.run(feeds), { code: 'DISPOSED' });
});

test('options that mean nothing here are accepted', async () => {
  for (const executionProviders of [[], ['cpu'], ['wasm'], [{ name: 'webgpu' }, 'cuda']])
    await assertRuns(model, {
      executionProviders,
      graphOptimizationLevel: 'all',
      logSeverityLevel: 3,
      extra: {},
    });
});

test('the thread count starts that many threads', async () => {
  const workers = await runInNode(`
    import { env, InferenceSession } from 'isobit/ort';
    let started = 0;
    process.on('worker', () => started++);
    const counts = [];
    for (const [numThreads, intraOpNumThreads] of [[0, 0], [2, 0], [2, 0], [2, 3]]) {
      env.wasm.numThreads = numThreads;
      await InferenceSession.create(Uint8Array.of(${model}), { intraOpNumThreads });
      counts.push(started);
    }
    console.log(counts.join());`);
  assert.equal(workers, '0,1,1,3');
});

test('it works by require, and a bundler keeps its backend', async () => {
  const use = `ort.InferenceSession.create(Uint8Array.of(${model})).then((s) => console.log(s.inputNames.join()));`;
  assert.equal(
    await run(process.execPath, ['--eval', `const ort = require('isobit/ort'); ${use}`]),
    'x,s',
  );
  const outfile = join(scratch, 'bundle.mjs');
  const stdin = { contents: `import * as ort from 'isobit/ort'; ${use}`, resolveDir: root };
  await esbuild.build({ stdin, outfile, bundle: true, format: 'esm' });
  assert.equal(await run(process.execPath, [outfile]), 'x,s');
});
