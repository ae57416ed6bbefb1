// isobit against the oracles of tools/onnx. They run the native library themselves, and leave the
// random models with their expected outputs for the other targets.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { test } from 'node:test';

import { load } from 'isobit';

import { PROGRAMS, read, scratch, unbuilt } from '../cli/support/programs.js';
import { assertSameBits } from '../js/support/helpers.js';
import { parseShaped, runTool, THOROUGH } from './support/tools.js';

const COUNT = THOROUGH ? 10_000 : 1000;
// The CLI is started for each model, so it runs only the first of them.
const CLI_COUNT = THOROUGH ? 3000 : 65;

test("ONNX's own node tests pass, or are refused or explained, as the docs say", async (t) => {
  t.diagnostic(await runTool('node_tests.py'));
});

function listSavedModels() {
  const names = readdirSync(scratch('random')).sort();
  const models = new Map();
  for (const name of names) {
    const [stem, kind, index] = name.match(/^([^.]+)\.(in|out|onnx)(\d*)/).slice(1);
    if (!models.has(stem)) models.set(stem, { stem, in: [], out: [], onnx: [] });
    models.get(stem)[kind][Number(index)] = `random/${name}`;
  }
  return [...models.values()];
}

test('random nodes and chains have the bits of the NumPy reference', async (t) => {
  await t.test('on each native backend', async (t) => {
    t.diagnostic(await runTool('random_nodes.py', `--count=${COUNT}`, '--keep', scratch('random')));
  });
  const models = listSavedModels();
  assert.equal(models.length, COUNT);

  for (const options of [{ backend: 'wasm_simd' }, { threads: 3 }, { backend: 'scalar' }]) {
    await t.test(`in wasm, with ${JSON.stringify(options)}`, async () => {
      const ib = await load(options);
      for (const files of models) {
        const model = ib.loadModel(read(files.onnx[0]));
        const outputs = model.run(files.in.map((name) => parseShaped(read(name))));
        for (const [i, { data, shape }] of files.out.map((n) => parseShaped(read(n))).entries()) {
          assert.deepEqual(outputs[i].shape, shape, files.stem);
          assertSameBits(outputs[i].data, data, files.stem);
        }
        model.dispose();
      }
    });
  }

  for (const label of ['qemu', 'sanitizers']) {
    await t.test(`in the CLI (${label})`, { skip: unbuilt(label) }, () => {
      for (const files of models.filter(({ stem }) => parseInt(stem) < CLI_COUNT)) {
        PROGRAMS[label].succeeds('run', ...files.onnx, ...files.in, '-o', 'actual');
        for (const [i, name] of files.out.entries()) {
          const [actual, expected] = [`actual.out${i}.npy`, name].map((n) => parseShaped(read(n)));
          assertSameBits(actual.data, expected.data, files.stem);
        }
      }
    });
  }
});
