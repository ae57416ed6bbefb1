// Computes the data of the Functions view.

import { type Entry, type FunctionName, catalog } from '../functions/catalog';
import { defaultInstance } from './instances';
import { type Progress, measureMinTimes } from './timing';

const PLOT_POINTS = 512;
const SAMPLES_PER_POINT = 256;
const BENCHMARK_LENGTH = 65536;
/** The absolute error bound is 4 of these units, to match the relative bound of 4 ULP. */
const ABSOLUTE_UNIT = 2 ** -24;

export interface FunctionRange {
  name: FunctionName;
  from: number;
  to: number;
}

export interface Quantization {
  scale: number;
  zeroPoint: number;
}

function createLinspace({ from, to }: FunctionRange, count: number): Float32Array {
  return Float32Array.from({ length: count }, (_, i) => from + ((to - from) * i) / (count - 1));
}

/** Maps floats to ordered integers, whose difference is the distance in ULP. */
function toOrdinals(values: Float32Array): Int32Array {
  return new Int32Array(values.buffer).map((bits) => (bits < 0 ? -(bits & 0x7fffffff) : bits));
}

/**
 * The function, and around each point the largest errors of `fast` to either side. They are in ULP,
 * or in units of `ABSOLUTE_UNIT` where the bound is absolute.
 */
export async function computeCurve(functionRange: FunctionRange) {
  const ib = await defaultInstance;
  const x = createLinspace(functionRange, PLOT_POINTS);
  const dense = createLinspace(functionRange, PLOT_POINTS * SAMPLES_PER_POINT);
  const [exact, fast] = [
    ib.unary(functionRange.name, dense),
    ib.unary(functionRange.name, dense, { mode: 'fast' }),
  ];
  const [exactOrdinals, fastOrdinals] = [toOrdinals(exact), toOrdinals(fast)];
  const { absoluteBelowZero }: Entry = catalog[functionRange.name];
  const [above, below] = [new Float64Array(PLOT_POINTS), new Float64Array(PLOT_POINTS)];
  const worst: { ulp?: number; absolute?: number } = {};
  dense.forEach((input, i) => {
    const measure = absoluteBelowZero && input < 0 ? 'absolute' : 'ulp';
    const error = measure === 'ulp' ? fastOrdinals[i]! - exactOrdinals[i]! : fast[i]! - exact[i]!;
    worst[measure] = Math.max(worst[measure] ?? 0, Math.abs(error));
    const [point, drawn] = [
      Math.floor(i / SAMPLES_PER_POINT),
      measure === 'ulp' ? error : error / ABSOLUTE_UNIT,
    ];
    above[point] = Math.max(above[point]!, drawn);
    below[point] = Math.min(below[point]!, drawn);
  });
  return { x, y: ib.unary(functionRange.name, x), above, below, worst, samples: dense.length };
}

/** The quantized operator on all 256 int8 values, with input and output dequantized. */
export async function computeQuantizedCurve(
  name: FunctionName,
  input: Quantization,
  output: Quantization,
) {
  const ib = await defaultInstance;
  const quantized = Int8Array.from({ length: 256 }, (_, i) => i - 128);
  const results = ib.quantizedUnary(name, { input, output })(quantized);
  const x = ib.dequantize(quantized, input);
  return { x, y: ib.dequantize(results, output), unquantized: ib.unary(name, x) };
}

/** Nanoseconds per element: `fast`, `exact`, and the plain loop if there is one. */
export async function benchmarkFunction(
  functionRange: FunctionRange,
  progress: Progress,
): Promise<number[]> {
  const ib = await defaultInstance;
  const [values, out] = [
    createLinspace(functionRange, BENCHMARK_LENGTH),
    new Float32Array(BENCHMARK_LENGTH),
  ];
  const implementations = (['fast', 'exact'] as const).map(
    (mode) => () => void ib.unary(functionRange.name, values, { mode, out }),
  );
  const { baseline }: Entry = catalog[functionRange.name];
  if (baseline) {
    // A loop of its own is compiled as well as a handwritten one. A callback would slow it unfairly.
    const body = `for (let i = 0; i < v.length; i++) { const x = v[i]; out[i] = ${baseline}; }`;
    const loop = new Function('v', 'out', body);
    implementations.push(() => void loop(values, out));
  }
  return measureMinTimes(implementations, progress).map((time) => (time * 1e6) / BENCHMARK_LENGTH);
}
