// The public types of every entry point.
export type { ScaleOptions, SoftmaxOptions } from './api/channels.js';
export type { Check, SelftestReport } from './api/checks.js';
export type { Encoding, OutputEncoding } from './api/encoding.js';
export type { ClampOptions, FunctionName, Mode, UnaryOptions } from './api/functions.js';
export type { ImageOptions, ImageTarget, Placement, Rectangle } from './api/image.js';
export type { CustomNormalization, Normalization } from './api/normalization.js';
export type { Pixels } from './api/pixels.js';
export type { Kernels } from './api/instance.js';
export type { ConcatOptions, SplitOptions } from './api/parts.js';
export type { DequantizeOptions, QuantizeOptions, RequantizeOptions } from './api/quantization.js';
export type { QuantizedOperator, QuantizedUnaryOptions } from './api/tables.js';
export type { ShapedInput } from './api/types.js';
export type { NormalizeOptions } from './api/vectors/reductions.js';
export type { Bytes, Dtype, TypedArray } from './core/arrays.js';
export type { ErrorCode, IsobitError } from './core/errors.js';
export type { Backend, LoadOptions } from './core/loader.js';
export type { Input, Output, Shaped, Tensor } from './core/tensor.js';
