// Loads the models, inputs and reference outputs that native/prepare.py writes.
import type { Host } from './host.js';
import { equalTo } from './values.js';

const ARRAYS = { float32: Float32Array, int8: Int8Array, uint8: Uint8Array };
type Dtype = keyof typeof ARRAYS;
type Outputs = ArrayLike<number | bigint>[];

export interface Case {
  name: string;
  input: Dtype;
  outputs: Dtype[];
  /** Whether the expected outputs are the reference kernels', which isobit has to equal. */
  isExact: boolean;
  /** Whether it is a float or hybrid model. */
  hasFloatLayers: boolean;
  /** Multiply-accumulates in one run: integer, then float. */
  integerMacs: number;
  floatMacs: number;
}

// Optimised kernels round differently from the reference, and later layers magnify that. This
// bounds a peer's RMS error, in standard deviations of the reference's output.
export const PEER_ERROR = 0.5;
// The same for isobit, where only optimised float kernels could give the expected outputs.
const ROUNDING_ERROR = 0.001;

export async function readCases(host: Host): Promise<Case[]> {
  return JSON.parse(new TextDecoder().decode(await host.read('models.json'))) as Case[];
}

/** LiteRT.js rejects int8, so its copy of a model has uint8 inputs and outputs, offset by 128. */
function toPeerDtype(values: Float32Array<ArrayBuffer> | Int8Array | Uint8Array<ArrayBuffer>) {
  return values instanceof Int8Array ? Uint8Array.from(values, (value) => value + 128) : values;
}

export function roughlyEqual(
  actual: ArrayLike<number>,
  expected: ArrayLike<number>,
  bound: number,
): boolean {
  const values = Array.from(expected);
  // A single value has no variance, so its error is measured against its magnitude.
  const mean = values.length > 1 ? values.reduce((sum, value) => sum + value) / values.length : 0;
  const error = values.reduce((sum, value, i) => sum + (actual[i]! - value) ** 2, 0);
  const variance = values.reduce((sum, value) => sum + (value - mean) ** 2, 0);
  return actual.length === values.length && error <= bound ** 2 * variance;
}

export async function readCase(host: Host, { name, input, outputs, isExact }: Case) {
  const readArray = async (file: string, dtype: Dtype) =>
    new ARRAYS[dtype]((await host.read(`${name}.${file}.bin`)).buffer);
  const values = await readArray('in', input);
  const expected = await Promise.all(outputs.map((dtype, k) => readArray(`out${k}`, dtype)));
  const checkExact = (actual: Outputs) =>
    expected
      .map((reference, k) => equalTo(reference)(actual[k] as ArrayLike<number>))
      .find(Boolean);
  const checkWithin = (bound: number) => (actual: Outputs) =>
    expected.every((reference, k) =>
      roughlyEqual(actual[k] as ArrayLike<number>, toPeerDtype(reference), bound),
    )
      ? undefined
      : "its outputs are far from LiteRT's";
  return {
    file: await host.read(`${name}.tflite`),
    input: values,
    peerInput: toPeerDtype(values),
    check: isExact ? checkExact : checkWithin(ROUNDING_ERROR),
    checkPeer: checkWithin(PEER_ERROR),
  };
}
