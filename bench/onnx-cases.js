// The ONNX models and inputs that native/prepare_onnx.py writes. Plain JavaScript, so that the
// start-up probes can use it with no compiler in their process.

const ARRAYS = { float32: Float32Array, int64: BigInt64Array, bool: Uint8Array };

/**
 * @typedef {Pick<import('./host.js').Host, 'read'>} Files
 * @typedef {object} OnnxCase
 * @property {string} name
 * @property {string} file
 * @property {Record<string, { file: string, dtype: keyof typeof ARRAYS, shape: number[] }>} inputs
 * @property {[string, ...string[]]} outputs The first is checked.
 * @property {number | null} maxRounds
 * @property {number | null} maxMebibytes
 * @property {number} integerMacs Multiply-adds of integers in one run.
 * @property {number} floatMacs
 */

/**
 * @param {Files} host
 * @returns {Promise<OnnxCase[]>}
 */
export async function readOnnxCases(host) {
  return JSON.parse(new TextDecoder().decode(await host.read('onnx.json')));
}

/**
 * @param {Files} host
 * @param {OnnxCase} description
 */
export async function readOnnxInputs(host, { inputs }) {
  const entries = Object.entries(inputs).map(async ([name, { file, dtype, shape }]) => {
    const data = new ARRAYS[dtype]((await host.read(file)).buffer);
    return /** @type {const} */ ([name, { data, shape, dtype }]);
  });
  return Object.fromEntries(await Promise.all(entries));
}

/**
 * @param {typeof import('onnxruntime-web').Tensor} Tensor
 * @param {Awaited<ReturnType<typeof readOnnxInputs>>} inputs
 */
export function createFeeds(Tensor, inputs) {
  return Object.fromEntries(
    Object.entries(inputs).map(([name, { data, shape, dtype }]) => [
      name,
      new Tensor(dtype, data, shape),
    ]),
  );
}
