// The program that runs in each engine. Its arguments are a task's name, and its settings as JSON.
// It prints each result on a line of its own, among whatever the engine logs.
import { writeSync } from 'node:fs';

import { load, loadSync } from '../../../dist/index.js';
import { checkGolden } from '../../js/support/golden.js';
import * as list from '../../js/support/golden-list.js';
import { fashion } from '../../js/support/helpers.js';
import { checkInt8MinWeights } from './int8-min-weights.js';

const report = (result) => writeSync(1, `\nresult: ${JSON.stringify(result)}\n`);

const GOLDEN = {
  few: [list.bundledModel, ...list.layers.filter(({ name }) => /^(conv|dense)/.test(name))],
  quantized: [
    list.bundledModel,
    ...list.layers,
    ...list.randomLayers.filter(({ name }) => name !== 'large_floats'),
  ],
  all: [...list.committedGolden, ...list.sharedModels],
  mobilenet: list.sharedModels.filter(({ name }) => name === 'mobilenet_v2_int8'),
};

const tasks = {
  /** The self-test and some golden data, `passes` times in one instance. */
  async golden({ items, options, passes = 1 }) {
    const ib = await load(options);
    const plain = loadSync({ relaxedDot: false });
    for (let pass = 0; pass < passes; pass++) {
      const failures = checkInt8MinWeights(ib, plain);
      for (const item of GOLDEN[items]) failures.push(...(await checkGolden(ib, item, list.read)));
      const { backend, features, threads } = ib;
      report({ backend, features, threads, ok: ib.selftest().ok, failures });
    }
    ib.stopThreads();
  },

  async onnx({ name, options }) {
    // Importing it makes a temporary directory, which Deno is not allowed.
    const { checkDigests } = await import('../../onnx/support/public.js');
    const ib = await load(options);
    checkDigests(ib, name);
    report(ib.features);
  },

  /** One instance alone, so that the engine logs one version of each function. */
  async classify({ options, runs = 1 }) {
    const ib = await load(options);
    const model = ib.loadModel(fashion.bytes);
    for (let run = 1; run < runs; run++) model.run([fashion.input]);
    report({ features: ib.features, output: [...model.run([fashion.input])[0]] });
  },

  /** Resizes images, each of which makes memory grow. */
  async resize({ options }) {
    const ib = await load(options);
    const digests = [500, 1000, 2000].map((size) => {
      const data = new Uint8Array(size * size * 3).map((_, i) => (i * 7) % 251);
      const input = { dtype: 'float32', shape: [1, size / 2, size / 2, 3] };
      return ib.digest(
        ib.imageToInput({ data, width: size, height: size }, input, { normalization: 'unit' }),
      );
    });
    report({ threads: ib.threads, digests });
    ib.stopThreads();
  },

  /** Loads in an engine that gets the relaxed dot product wrong in one function alone. */
  async miscompiled({ offsets }) {
    const DROP_DROP_NOP = [0x1a, 0x1a, 0x01];
    const { compile, Module } = WebAssembly;
    const corrupt = (bytes) => {
      for (const offset of offsets) bytes.set(DROP_DROP_NOP, offset);
      return bytes;
    };
    WebAssembly.compile = (bytes) => compile(corrupt(bytes));
    WebAssembly.Module = new Proxy(Module, {
      construct: (_, [bytes]) => new Module(corrupt(bytes)),
    });
    report([await load(), loadSync()].map(({ backend, features }) => [backend, ...features]));
  },

  async entries() {
    const module = new WebAssembly.Module(await list.read('dist/wasm/isobit.wasm'));
    const instances = {
      sync: loadSync(),
      off: await load({ relaxedDot: false }),
      module: await load({ module }),
    };
    report(Object.fromEntries(Object.entries(instances).map(([name, ib]) => [name, ib.features])));
  },
};

const [task, settings] = process.argv.slice(2);
await tasks[task](JSON.parse(settings));
