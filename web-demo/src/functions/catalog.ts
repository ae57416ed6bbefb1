export interface Entry {
  /** A range that shows the function's shape. */
  range: [number, number];
  /** The equivalent JavaScript expression in `x`, if `Math` can compute it. */
  baseline?: string;
  /** Below zero, the error of `fast` has an absolute bound and none in ULP. */
  absoluteBelowZero?: boolean;
}

const softplus = 'Math.log1p(Math.exp(x))';
/** `Math` has no erf, so people write this for either kind of GELU. */
const gelu = '0.5 * x * (1 + Math.tanh(0.7978845608028654 * (x + 0.044715 * x * x * x)))';

/** The functions that have both modes. */
export const catalog = {
  exp: { range: [-4, 4], baseline: 'Math.exp(x)' },
  expm1: { range: [-4, 2], baseline: 'Math.expm1(x)' },
  log: { range: [0.01, 10], baseline: 'Math.log(x)' },
  log1p: { range: [-0.99, 10], baseline: 'Math.log1p(x)' },
  rsqrt: { range: [0.05, 10], baseline: '1 / Math.sqrt(x)' },
  sin: { range: [-10, 10], baseline: 'Math.sin(x)' },
  cos: { range: [-10, 10], baseline: 'Math.cos(x)' },
  tan: { range: [-1.5, 1.5], baseline: 'Math.tan(x)' },
  asin: { range: [-1, 1], baseline: 'Math.asin(x)' },
  acos: { range: [-1, 1], baseline: 'Math.acos(x)' },
  atan: { range: [-10, 10], baseline: 'Math.atan(x)' },
  sinh: { range: [-4, 4], baseline: 'Math.sinh(x)' },
  cosh: { range: [-4, 4], baseline: 'Math.cosh(x)' },
  tanh: { range: [-4, 4], baseline: 'Math.tanh(x)' },
  asinh: { range: [-10, 10], baseline: 'Math.asinh(x)' },
  acosh: { range: [1, 10], baseline: 'Math.acosh(x)' },
  atanh: { range: [-0.99, 0.99], baseline: 'Math.atanh(x)' },
  erf: { range: [-3, 3] },
  erfc: { range: [-3, 3] },
  erfinv: { range: [-0.99, 0.99] },
  sigmoid: { range: [-8, 8], baseline: '1 / (1 + Math.exp(-x))' },
  silu: { range: [-6, 3], baseline: 'x / (1 + Math.exp(-x))' },
  softplus: { range: [-5, 5], baseline: softplus },
  mish: { range: [-6, 3], baseline: `x * Math.tanh(${softplus})` },
  gelu: { range: [-4, 3], baseline: gelu, absoluteBelowZero: true },
  gelu_tanh: { range: [-4, 3], baseline: gelu, absoluteBelowZero: true },
  hardswish: { range: [-5, 4], baseline: 'x * Math.min(Math.max(x + 3, 0), 6) / 6' },
} satisfies Record<string, Entry>;

export type FunctionName = keyof typeof catalog;
