import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';

import { load, loadSync } from 'isobit';
import * as kernels from 'isobit/kernels';
import * as scalar from 'isobit/scalar';

import { assertFails, assertSameBits, fashion, runInNode } from './support/helpers.js';

const require = createRequire(import.meta.url);
const readWasm = (name) => readFileSync(require.resolve(`isobit/${name}.wasm`));
const classify = (ib) =>
  assertSameBits(ib.loadModel(fashion.bytes).run([fashion.input])[0], fashion.output);

test('every entry loads, at once or asynchronously', async () => {
  for (const [entry, backend] of [
    [{ load, loadSync }, 'wasm_simd'],
    [scalar, 'scalar'],
  ]) {
    for (const ib of [await entry.load(), entry.loadSync()]) {
      assert.deepEqual(
        [ib.backend, ib.threads, ib.version],
        [backend, 1, require('isobit/package.json').version],
      );
      classify(ib);
    }
  }
  const { sqrt, loadModel } = kernels.loadSync();
  assertSameBits(sqrt([4]), Float32Array.of(2));
  assert.equal(loadModel, undefined);
});

test('require works without support for requiring ES modules', async () => {
  const flag = '--no-experimental-require-module';
  const output = await runInNode(
    `import { createRequire } from 'node:module';
     const require = createRequire(import.meta.url);
     const { backend, threads } = await require('isobit').load({ backend: 'scalar', threads: 2 });
     console.log(backend, threads, require('isobit/kernels').loadSync().backend, require('isobit/scalar').loadSync().backend);`,
    process.allowedNodeEnvironmentFlags.has(flag) ? [flag] : [],
  );
  assert.equal(output, 'scalar 2 wasm_simd scalar');
});

test('wrong options are refused', async () => {
  await assert.rejects(load({ thread: 2 }), {
    code: 'ARGUMENT',
    message: /backend, threads, module/,
  });
  await assert.rejects(load({ backend: 'avx2' }), {
    code: 'BACKEND',
    message: /wasm_simd, scalar/,
  });
  await assert.rejects(load({ relaxedDot: 'no' }), { code: 'ARGUMENT', message: /true or false/ });
  await assert.rejects(load({ threads: 0 }), { code: 'ARGUMENT' });
  await assert.rejects(scalar.load({ backend: 'wasm_simd' }), { code: 'BACKEND' });
  assertFails(() => loadSync({ threads: 2 }), 'THREAD', /await load/);
  assertFails(() => loadSync({ backend: 'scalar' }), 'BACKEND', /isobit\/scalar/);
});

/** The package in a realm with nothing but the language, after `prelude` has changed that realm. */
function inBareRealm(prelude = '', options = {}) {
  const source = readFileSync(require.resolve('isobit'), 'utf8');
  const module = {};
  runInNewContext(`${prelude};\n${source}`, { module }, options);
  return module.exports;
}

const getFailure = (call) =>
  Promise.resolve()
    .then(call)
    .then(assert.fail, ({ code, message }) => `${code}: ${message}`);
const classifies = (ib) =>
  assert.deepEqual([...ib.loadModel(fashion.bytes).run([fashion.input])[0]], [...fashion.output]);

test('loading needs no particular global, and is not misled by any', async () => {
  const hosts = [
    'delete globalThis.SharedArrayBuffer; delete globalThis.Atomics; delete globalThis.FinalizationRegistry',
    'globalThis.window = globalThis.self = globalThis.document = {}; globalThis.process = { versions: {} }',
  ];
  for (const host of hosts) {
    const ib = await inBareRealm(host).load({ threads: 2 });
    assert.equal(ib.threads, 1);
    classifies(ib);
    assert.ok(ib.verify(ib.record(fashion.bytes).text, fashion.bytes).same);
    assert.ok(ib.loadModel(fashion.bytes).profile([fashion.input]).length);
  }
  assert.match(
    await getFailure(inBareRealm('delete globalThis.WebAssembly').load),
    /^BACKEND.*no WebAssembly/,
  );
});

test('an engine without SIMD gets the scalar build, or is pointed to it', async () => {
  const entry = inBareRealm('WebAssembly.validate = () => false');
  assert.equal((await entry.load()).backend, 'scalar');
  assert.match(await getFailure(entry.loadSync), /^BACKEND.*no wasm SIMD.*isobit\/scalar/);
  assert.match(
    await getFailure(() => entry.load({ backend: 'wasm_simd' })),
    /^BACKEND.*no wasm SIMD/,
  );
});

// Before version 115, Chrome's main thread compiles and instantiates only 4 KB synchronously.
test('load needs no synchronous compiling or instantiating', async () => {
  const output = await runInNode(`import { readFileSync } from 'node:fs';
    import { load } from 'isobit';
    const module = new WebAssembly.Module(readFileSync('dist/wasm/isobit.wasm'));
    const refusing = { construct() { throw new RangeError('disallowed on the main thread'); } };
    for (const name of ['Module', 'Instance']) WebAssembly[name] = new Proxy(WebAssembly[name], refusing);
    for (const options of [{}, { backend: 'scalar' }, { threads: 2 }, { module }]) {
      const { backend, threads } = await load(options);
      console.log(backend, threads);
    }`);
  assert.equal(output, 'wasm_simd 1\nscalar 1\nwasm_simd 2\nwasm_simd 1');
});

test('an engine that knows the relaxed dot product but refuses the module gets plain SIMD', async () => {
  const prelude = `{
    const { compile, Module } = WebAssembly;
    const checked = (bytes) => {
      if (bytes.some((byte, i) => byte === 0xfd && bytes[i + 1] === 0x93 && bytes[i + 2] === 2))
        throw new WebAssembly.CompileError('refused');
      return bytes;
    };
    WebAssembly.validate = () => true;
    WebAssembly.compile = async (bytes) => compile(checked(bytes));
    WebAssembly.Module = function (bytes) { return new Module(checked(bytes)); };
  }`;
  for (const ib of [await inBareRealm(prelude).load(), inBareRealm(prelude).loadSync()]) {
    assert.deepEqual([ib.backend, ...ib.features], ['wasm_simd']);
    classifies(ib);
  }
});

// Each simulates an engine that compiles one SIMD instruction as another.
const MISCOMPILATIONS = {
  'f32x4.mul as f32x4.div': [0xe6, 0xe7],
  'f64x2.add as f64x2.sub': [0xf0, 0xf1],
  'i32x4.dot_i16x8_s as i32x4.mul': [0xba, 0xb5],
};

for (const [name, [right, wrong]] of Object.entries(MISCOMPILATIONS)) {
  test(`the check at load notices ${name}`, async () => {
    const entry = inBareRealm(`{
      const { compile, Module } = WebAssembly;
      const isSimd = (bytes) => String.fromCharCode(...bytes.subarray(0, 60)).includes('wasm_simd');
      const spoil = (bytes) => !isSimd(bytes) ? bytes : bytes.map((byte, i) =>
        bytes[i - 1] === 0xfd && byte === ${right} && bytes[i + 1] === 1 ? ${wrong} : byte);
      WebAssembly.compile = (bytes) => compile(spoil(bytes));
      WebAssembly.Module = function (bytes) { return new Module(spoil(bytes)); };
    }`);
    assert.match(await getFailure(entry.loadSync), /^MISMATCH.*isobit\/scalar/);
    assert.match(await getFailure(() => entry.load({ backend: 'wasm_simd' })), /^MISMATCH/);
    const ib = await entry.load();
    assert.equal(ib.backend, 'scalar');
    classifies(ib);
  });
}

test('a host that forbids compiling bytes is told to pass a module, and that works', async () => {
  const entry = inBareRealm('', { contextCodeGeneration: { wasm: false, strings: false } });
  assert.match(await getFailure(entry.load), /^MODULE.*load\(\{ module \}\)/);
  assert.match(await getFailure(entry.loadSync), /^MODULE.*wasm-unsafe-eval/);

  const forbidding = inBareRealm(`const { instantiate } = WebAssembly;
    const { customSections } = WebAssembly.Module;
    const forbidden = () => { throw new Error('forbidden'); };
    Object.assign(WebAssembly, { compile: forbidden, validate: forbidden });
    WebAssembly.instantiate = (given, imports) => ArrayBuffer.isView(given) ? forbidden() : instantiate(given, imports);
    WebAssembly.Module = Object.assign(forbidden, { customSections })`);
  for (const [name, backend] of [
    ['isobit', 'wasm_simd'],
    ['scalar', 'scalar'],
  ]) {
    const module = new WebAssembly.Module(readWasm(name));
    for (const ib of [await forbidding.load({ module }), forbidding.loadSync({ module })]) {
      assert.equal(ib.backend, backend);
      classifies(ib);
    }
  }
});

test('a mismatched module is refused', () => {
  const loadBytes = (bytes) => () => loadSync({ module: new WebAssembly.Module(bytes) });
  const older = readWasm('isobit');
  older.write('0.0', older.indexOf(loadSync().version));
  assertFails(loadBytes(older), 'MODULE', /is of isobit version 0\.0.*of version/);
  assertFails(
    loadBytes(Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0)),
    'MODULE',
    /not from isobit.*version/,
  );
  assertFails(loadBytes(readWasm('kernels')), 'MODULE', /cannot run models/);
  assertFails(
    () => loadSync({ module: readWasm('isobit') }),
    'MODULE',
    /compiled WebAssembly.Module/,
  );
  assert.equal(
    kernels.loadSync({ module: new WebAssembly.Module(readWasm('kernels')) }).backend,
    'wasm_simd',
  );
});
