// What each table compares, and its speed-up target.

export interface Comparison {
  subject: string;
  /** In each row, the fastest of these that took part. */
  against: string[];
  /** The minimum speed-up for the geometric mean, and for any one row. */
  mean?: number;
  each?: number;
  /** The target applies only in this environment. */
  environment?: string;
}

export interface Table {
  title: string;
  unit: string;
  comparisons: Comparison[];
  charted?: boolean;
}

export const RELAXED_DOT = 'isobit, relaxedDot';
export const AT_ONCE = 'two runs at once';
const PER_VALUE = 'ns a value';
const WEB_PEERS = ['ORT-web', 'tfjs', 'LiteRT.js'];

export const TABLES: Record<string, Table> = {
  models: {
    title: '8-bit models',
    unit: 'ms',
    comparisons: [
      { subject: 'isobit', against: ['LiteRT.js'], mean: 1.3, each: 1 },
      { subject: RELAXED_DOT, against: ['LiteRT.js'] },
    ],
    charted: true,
  },
  'native models': {
    title: '8-bit models',
    unit: 'ms',
    comparisons: [{ subject: 'isobit', against: ['XNNPACK'], mean: 1 }],
    charted: true,
  },
  'float models': {
    title: 'Float and hybrid models',
    unit: 'ms',
    comparisons: [
      { subject: 'isobit', against: ['LiteRT.js'], mean: 1.25, each: 1, environment: 'Node' },
      // There the peer may fuse multiplies with adds.
      { subject: 'isobit', against: ['LiteRT.js'], mean: 1, environment: 'Chromium' },
    ],
    charted: true,
  },
  'native float models': {
    title: 'Float and hybrid models',
    unit: 'ms',
    comparisons: [{ subject: 'isobit', against: ['XNNPACK'] }],
    charted: true,
  },
  onnx: {
    title: 'ONNX models',
    unit: 'ms',
    comparisons: [
      { subject: 'isobit', against: ['ORT-web'], mean: 1.8, each: 1.3 },
      { subject: RELAXED_DOT, against: ['ORT-web'] },
    ],
    charted: true,
  },
  'native onnx': {
    title: 'ONNX models',
    unit: 'ms',
    comparisons: [{ subject: 'isobit', against: ['onnxruntime'], mean: 0.8 }],
    charted: true,
  },
  functions: {
    title: 'Functions',
    unit: PER_VALUE,
    comparisons: [
      { subject: 'isobit fast', against: WEB_PEERS, mean: 2, each: 1 },
      { subject: 'isobit exact', against: WEB_PEERS, mean: 1.1 },
    ],
    charted: true,
  },
  'native functions': {
    title: 'Functions',
    unit: PER_VALUE,
    comparisons: [{ subject: 'isobit fast', against: ['onnxruntime', 'MNN'], mean: 1 }],
    charted: true,
  },
  'native exact': {
    title: "Exact functions against the C library's",
    unit: PER_VALUE,
    comparisons: [{ subject: 'isobit exact', against: ['libm'], mean: 2.5 }],
  },
  call: {
    title: 'A small call',
    unit: 'µs',
    comparisons: [{ subject: 'isobit', against: ['tfjs'], each: 10 }],
  },
  math: {
    title: 'Exact functions against Math',
    unit: PER_VALUE,
    comparisons: [{ subject: 'isobit exact', against: ['JS loop'], each: 1 }],
  },
  composed: {
    title: 'Exact functions against formulas over Math',
    unit: PER_VALUE,
    comparisons: [{ subject: 'isobit exact', against: ['JS loop'] }],
  },
  quantized: {
    title: 'Quantized operators',
    unit: PER_VALUE,
    comparisons: [{ subject: 'isobit', against: ['JS loop'], each: 3 }],
  },
  search: {
    title: 'Search in float32',
    unit: 'ms',
    comparisons: [{ subject: 'isobit', against: ['JS loop'], each: 3 }],
  },
  'search int8': {
    title: 'Search in int8',
    unit: 'ms',
    comparisons: [{ subject: 'isobit', against: ['JS loop'], each: 6 }],
  },
  matmul: {
    title: 'Matrix multiplication',
    unit: 'ms',
    comparisons: [{ subject: 'isobit', against: ['tfjs'], each: 1 }],
  },
  threads: {
    title: 'Threads',
    unit: 'ms',
    comparisons: [
      { subject: 'isobit, 2 threads', against: ['isobit, 1 thread'], each: 1.6 },
      { subject: AT_ONCE, against: ['isobit, 1 thread'] },
    ],
  },
  scaling: {
    title: 'Long arrays',
    unit: PER_VALUE,
    comparisons: [
      { subject: 'isobit, 40 million', against: ['isobit, 10 × 4 million'], each: 0.9 },
    ],
  },
  startup: {
    title: 'Start-up',
    unit: 'ms',
    comparisons: [{ subject: 'isobit', against: ['tfjs'], each: 2 }],
  },
  'onnx startup': {
    title: 'Start-up with a model',
    unit: 'ms',
    comparisons: [{ subject: 'isobit', against: ['ORT-web'], each: 5 }],
  },
  first: { title: 'First calls', unit: 'ms', comparisons: [] },
};
