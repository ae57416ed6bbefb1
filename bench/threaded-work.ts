// The workloads of the threads suite, shared with its second process.
import type { Isobit } from '../dist/index.js';
import { readCase, readCases } from './cases.js';
import type { Host } from './host.js';
import { readOnnxCases, readOnnxInputs } from './onnx-cases.js';
import type { Implementation } from './benchmark.js';
import { equalTo, generateValues } from './values.js';

const MODELS = ['mobilenet_v2_int8', 'deeplabv3_f32', 'minilm_int8, 128 tokens'];

/**
 * Maps each workload's name to a factory. `reference` supplies expected results that no file has.
 */
export async function readThreadedWork(host: Host, reference: Isobit) {
  const work = new Map<string, (ib: Isobit) => Implementation>();
  const x = generateValues('gelu', 4_000_000);
  const out = new Float32Array(x.length);
  work.set('gelu of 4 million values', (ib) => ({
    run: () => ib.gelu(x, { out }),
    check: equalTo(reference.gelu(x)),
  }));
  for (const description of await readCases(host)) {
    if (!MODELS.includes(description.name)) continue;
    const { file, input, check } = await readCase(host, description);
    work.set(description.name, (ib) => {
      const model = ib.loadModel(file);
      return { run: () => model.run([input]), check };
    });
  }
  for (const description of await readOnnxCases(host)) {
    if (!MODELS.includes(description.name)) continue;
    const file = await host.read(description.file);
    const inputs = await readOnnxInputs(host, description);
    const runnerOn = (ib: Isobit) => {
      const model = ib.loadModel(file);
      return () => model.run(inputs)[description.outputs[0]]!.data as Float32Array;
    };
    const check = equalTo(runnerOn(reference)());
    work.set(description.name, (ib) => ({ run: runnerOn(ib), check }));
  }
  return work;
}
