// Measures one start-up, and prints its times in milliseconds. Plain JavaScript, so that nothing
// else is compiled in this process.
import { createFeeds, readOnnxCases, readOnnxInputs } from '../onnx-cases.js';
import { imitateWorker, locate, read } from './node-host.js';

const [probe = '', subject = ''] = process.argv.slice(2);

/** @param {() => unknown} work */
async function time(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** @param {ArrayLike<number>} result */
function checkE(result) {
  if (!(Math.abs(Number(result[0]) - Math.E) < 1e-6)) throw new Error(`exp(1) gave ${result[0]}`);
}

/** @param {() => unknown} call */
async function timeFirstAndSteady(call) {
  const times = [];
  for (let i = 0; i < 8; i++) times.push(await time(call));
  return { ', first call': times[0], ', steady': Math.min(...times) };
}

/** Reading the files is not timed: it is the same for every runtime. */
async function readOnnxSubject() {
  const description = (await readOnnxCases({ read })).find(({ name }) => name === subject);
  if (!description) throw new Error(`There is no case ${subject}`);
  return {
    file: await read(description.file),
    inputs: await readOnnxInputs({ read }, description),
  };
}

/** @type {Record<string, () => Promise<object>>} */
const probes = {
  isobit: async () => ({
    '': await time(async () => {
      const { load } = await import(`../../dist/${subject}.js`);
      checkE((await load()).exp(Float32Array.of(1)));
    }),
  }),
  tfjs: async () => ({
    '': await time(async () => {
      const tf = await import('@tensorflow/tfjs-core');
      await import('@tensorflow/tfjs-backend-wasm');
      await tf.setBackend('wasm');
      checkE(tf.exp(Float32Array.of(1)).dataSync());
    }),
  }),
  async 'long-call'() {
    const ib = await (await import('../../dist/kernels.js')).load();
    const x = new Float32Array(4_000_000).map((_, i) => 10 * Math.sin(i));
    const out = x.slice();
    return timeFirstAndSteady(() => ib.gelu(x, { out }));
  },
  async 'isobit-model'() {
    const ib = await (await import('../../dist/index.js')).load();
    const [file, input] = [await read(`${subject}.tflite`), await read(`${subject}.in.bin`)];
    const start = performance.now();
    const model = ib.loadModel(file);
    const loading = performance.now() - start;
    return { ', load': loading, ...(await timeFirstAndSteady(() => model.run([input]))) };
  },
  async 'isobit-onnx'() {
    const { file, inputs } = await readOnnxSubject();
    const start = async () => {
      const ib = await (await import('../../dist/index.js')).load();
      ib.loadModel(file).run(inputs);
    };
    return { '': await time(start) };
  },
  async 'ort-onnx'() {
    const { file, inputs } = await readOnnxSubject();
    const start = async () => {
      const ort = await import('onnxruntime-web');
      ort.env.wasm.numThreads = 1;
      await (await ort.InferenceSession.create(file)).run(createFeeds(ort.Tensor, inputs));
    };
    return { '': await time(start) };
  },
  async 'litert-model'() {
    imitateWorker();
    const { loadAndCompile, loadLiteRt, Tensor } = await import('@litertjs/core');
    await loadLiteRt(locate('@litertjs/core/wasm/'));
    const [file, input] = [await read(`${subject}.tflite`), await read(`${subject}.in.bin`)];
    const start = performance.now();
    const model = await loadAndCompile(file, {
      accelerator: 'wasm',
      cpuOptions: { numThreads: 1 },
    });
    const loading = performance.now() - start;
    const shape = Array.from(model.getInputDetails()[0]?.shape ?? []);
    const run = async () => (await model.run([new Tensor(input, shape)]))[0]?.toTypedArray();
    return { ', load': loading, ...(await timeFirstAndSteady(run)) };
  },
};

console.log(JSON.stringify(await probes[probe]?.()));
