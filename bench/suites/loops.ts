// isobit against the loops that one would write in JavaScript. Both sides reuse their output,
// except in `split`, where both make new arrays.
import { type FunctionName, type Kernels, load } from '../../dist/kernels.js';
import settings from '../functions.json';
import type { Suite } from '../host.js';
import { runBenchmark, type BenchmarkOptions } from '../benchmark.js';
import { closeTo, equalTo, generateValues } from '../values.js';

const IN_MATH = 'exp expm1 log log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh';
const COMPOSED = {
  rsqrt: '1 / Math.sqrt(v)',
  sigmoid: '1 / (1 + Math.exp(-v))',
  silu: 'v / (1 + Math.exp(-v))',
  softplus: 'Math.log1p(Math.exp(v))',
  mish: 'v * Math.tanh(Math.log1p(Math.exp(v)))',
  gelu_tanh: '0.5 * v * (1 + Math.tanh(0.7978845608028654 * (v + 0.044715 * v * v * v)))',
  hardswish: '(v * Math.min(Math.max(v + 3, 0), 6)) / 6',
};

/** Compiles a loop for each expression, since one shared loop would keep V8 from inlining. */
function compileLoop(expression: string) {
  const body = `for (let i = 0; i < x.length; i++) { const v = x[i]; y[i] = ${expression}; } return y;`;
  return new Function('x', 'y', body) as (x: Float32Array, y: Float32Array) => Float32Array;
}

async function benchmarkFunctions(ib: Kernels, expressions: string[][], options: BenchmarkOptions) {
  const rows = [];
  for (const [name = '', expression = ''] of expressions) {
    const x = generateValues(name);
    const loop = compileLoop(expression);
    const out = new Float32Array(x.length);
    const implementations = {
      'isobit exact': {
        run: () => ib.unary(name as FunctionName, x, { out }),
        check: closeTo(loop(x, x.slice()), 1e-6),
      },
      'JS loop': { run: () => loop(x, out) },
    };
    rows.push(await runBenchmark(name, implementations, options));
  }
  return rows;
}

const INPUT = { scale: 0.0625, zeroPoint: 3 };

function lookUp(table: Int8Array, quantized: Int8Array, out: Int8Array) {
  for (let i = 0; i < quantized.length; i++) out[i] = table[quantized[i]! + 128]!;
  return out;
}

function benchmarkUnary(ib: Kernels, quantized: Int8Array, options: BenchmarkOptions) {
  const output = { scale: 1 / 256, zeroPoint: -128 };
  const sigmoid = ib.quantizedUnary('sigmoid', { input: INPUT, output });
  const table = Int8Array.from({ length: 256 }, (_, i) => {
    const value = 1 / (1 + Math.exp(-INPUT.scale * (i - 128 - INPUT.zeroPoint)));
    return Math.min(127, Math.round(value / output.scale) + output.zeroPoint);
  });
  const out = new Int8Array(quantized.length);
  const implementations = {
    isobit: {
      run: () => sigmoid(quantized, { out }),
      check: equalTo(lookUp(table, quantized, out.slice())),
    },
    'JS loop': { run: () => lookUp(table, quantized, out) },
    copy: { run: () => out.set(quantized) },
  };
  return runBenchmark('int8 sigmoid (the loop reads a table)', implementations, options);
}

const CHANNELS = 128;
const HALF = CHANNELS / 2;
const PARTS = [
  { scale: 0.0437, zeroPoint: -5 },
  { scale: 0.1131, zeroPoint: 9 },
];

function splitInHalves(quantized: Int8Array) {
  return PARTS.map(({ scale, zeroPoint }, part) => {
    const factor = Math.fround(INPUT.scale / Math.fround(scale));
    const bias = Math.fround(-INPUT.zeroPoint * factor);
    const out = new Int8Array(quantized.length / 2);
    for (let from = part * HALF, to = 0; to < out.length; from += CHANNELS) {
      for (let i = 0; i < HALF; i++) {
        const value = Math.floor(quantized[from + i]! * factor + bias + 0.5) + zeroPoint;
        out[to++] = Math.max(-128, Math.min(127, value));
      }
    }
    return out;
  });
}

function benchmarkSplit(ib: Kernels, quantized: Int8Array, options: BenchmarkOptions) {
  const shape = [quantized.length / CHANNELS, CHANNELS];
  const expected = splitInHalves(quantized);
  const implementations = {
    isobit: {
      run: () =>
        ib.split(quantized, { shape, axis: 1, sizes: [HALF, -1], input: INPUT, outputs: PARTS }),
      check: (parts: Int8Array[]) =>
        parts.map((part, k) => equalTo(expected[k]!)(part)).find(Boolean),
    },
    'JS loop': { run: () => splitInHalves(quantized) },
    copy: { run: () => quantized.slice() },
  };
  return runBenchmark('int8 split, requantizing', implementations, options);
}

const suite: Suite = async ({ rounds }) => {
  const ib = await load();
  const options = { rounds, unit: 1e-6 * settings.count };
  const inMath = IN_MATH.split(' ').map((name) => [name, `Math.${name}(v)`]);
  const quantized = Int8Array.from(generateValues('int8'), (value) => value * 12.8);
  return {
    tables: {
      math: await benchmarkFunctions(ib, inMath, options),
      composed: await benchmarkFunctions(ib, Object.entries(COMPOSED), options),
      quantized: [
        await benchmarkUnary(ib, quantized, options),
        await benchmarkSplit(ib, quantized, options),
      ],
    },
  };
};
export default suite;
