// A model's inputs and outputs: their descriptions, and the caller's values for them.
import { type Dtype, type ElementType, typeNamed, typeWithId } from '../core/arrays.js';
import { sizeOfShape, toShape } from '../core/axis.js';
import { describe, fail } from '../core/errors.js';
import { unknown } from '../core/options.js';
import type { Runtime } from '../core/runtime.js';
import type { Pointer } from '../core/struct.js';
import {
  checkLength,
  isShaped,
  type Operand,
  ResidentTensor,
  toTypedOperand,
} from '../core/tensor.js';
import {
  isobit_model_info,
  isobit_normalization_info,
  isobit_tensor_info,
} from '../generated/structs.js';
import { type CustomNormalization, type Normalization, NORMALIZATIONS } from './normalization.js';

/** A model's input or output. */
export interface TensorInfo {
  /** Its name in the model's signature, or else its tensor's name. */
  readonly name: string;
  readonly dtype: Dtype;
  /** Its shape when the inputs are bare arrays. */
  readonly shape: readonly number[];
  /** Each is a fixed size, or else dynamic: its name, or null if it has none. */
  readonly dimensions: readonly (number | string | null)[];
  /** Set for an input that takes any shape at all. Its `dimensions` are then empty. */
  readonly hasOpenRank?: true;
  /** Set for an output that Sigmoid or Softmax computes. Any other score is a logit. */
  readonly isProbability?: true;
  /** For the class ids of TFLite_Detection_PostProcess: the class count, without the background. */
  readonly classCount?: number;
  /** 0 if it is not quantized. */
  readonly scale: number;
  readonly zeroPoint: number;
  /** How to normalise an image for an input, if the file shows it. `imageToInput` obeys it. */
  readonly normalization?: Normalization | CustomNormalization;
  /** How the file shows it. */
  readonly normalizationBasis?: 'metadata' | 'quantization';
  /** An output's class names from ONNX's `names`, or the unparsed lines of a .tflite label file. */
  readonly labels?: readonly string[];
}

/** One value for each input or output: an array in their order, or an object by name. */
export type ForEachTensor<T> = readonly T[] | Readonly<Record<string, T>>;

/** A graph input or output, with what validation needs. */
export interface GraphIo {
  readonly info: TensorInfo;
  readonly tensorName: string;
  readonly type: ElementType;
  /** Its number of elements when the inputs are bare arrays. */
  readonly length: number;
  /** Its name in error messages. */
  readonly label: string;
}

/** The C enum `isobit_normalization_basis`. Under the first two, the file shows none. */
const BASES = [undefined, undefined, 'quantization', 'metadata'] as const;

function readNormalization(
  runtime: Runtime,
  pointer: number,
): Pick<TensorInfo, 'normalization' | 'normalizationBasis'> {
  if (!pointer) return {};
  const { normalization, mean, deviation, basis } = runtime.read(
    isobit_normalization_info,
    pointer,
  );
  const name = NORMALIZATIONS[normalization] as Normalization | undefined;
  const normalizationBasis = BASES[basis];
  return normalizationBasis
    ? { normalization: name ?? { mean, deviation }, normalizationBasis }
    : {};
}

function readGraphIo(
  runtime: Runtime,
  pointer: Pointer<'isobit_tensor_info'>,
  label: string,
): GraphIo {
  const tensor = runtime.read(isobit_tensor_info, pointer);
  const tensorName = runtime.string(tensor.name);
  const name = runtime.string(tensor.signature_name) || tensorName;
  const type =
    typeWithId(tensor.dtype) ??
    fail('UNSUPPORTED', `${label} is of type ${runtime.string(tensor.type_name)}`);
  const shape = runtime.words(tensor.shape, tensor.rank);
  const openNames = tensor.open_names ? runtime.words(tensor.open_names, tensor.rank) : [];
  const info = {
    name,
    dtype: type.name,
    shape,
    dimensions: shape.map((size, i) =>
      openNames[i] ? runtime.string(openNames[i]) || null : size,
    ),
    ...(tensor.has_open_rank ? { hasOpenRank: true as const } : {}),
    ...(tensor.is_probability ? { isProbability: true as const } : {}),
    ...(tensor.class_count ? { classCount: tensor.class_count } : {}),
    scale: tensor.quantization_scale,
    zeroPoint: tensor.quantization_zero_point,
    ...readNormalization(runtime, tensor.normalization),
    ...(tensor.label_count ? { labels: runtime.strings(tensor.labels, tensor.label_count) } : {}),
  };
  return {
    info,
    tensorName,
    type,
    length: tensor.count,
    label: `${label} (${describe(name)})`,
  };
}

export function readGraphIos(
  runtime: Runtime,
  model: Pointer<'isobit_model'>,
  side: 'input' | 'output',
): GraphIo[] {
  const { wasm } = runtime;
  const length = runtime.read(isobit_model_info, wasm.isobit_model_describe(model))[
    `${side}_count`
  ];
  const find = wasm[`isobit_model_${side}`];
  return Array.from({ length }, (_, i) => readGraphIo(runtime, find(model, i), `${side} ${i}`));
}

/** Puts the caller's array or object in the order of `ios`. An object may be `partial`. */
export function orderValues(
  values: unknown,
  ios: readonly GraphIo[],
  what: string,
  partial?: boolean,
): readonly unknown[] {
  if (Array.isArray(values)) {
    if (values.length === ios.length) return values;
    const hint =
      typeof values[0] === 'number' ? '; pass a list of arrays, as in run([values])' : '';
    fail('SHAPE', `the model has ${ios.length} ${what}(s), but got ${values.length}${hint}`);
  }
  const names = ios.map(({ info }) => info.name);
  const isOneValue =
    values instanceof ResidentTensor || (isShaped(values) && !names.includes('data'));
  if (describe(values) !== 'an Object' || isOneValue) {
    const kind = isOneValue ? 'one value' : describe(values);
    fail('TYPE', `expected a list of ${what}s, as in [values], or an object by name, not ${kind}`);
  }
  const ordered = new Map<number, unknown>();
  for (const [name, value] of Object.entries(values as object)) {
    const index = names.includes(name)
      ? names.indexOf(name)
      : ios.findIndex((io) => io.tensorName === name);
    ordered.set(index < 0 ? unknown(name, names, `the model has no ${what}`) : index, value);
  }
  return ios.map(
    ({ label }, i) =>
      ordered.get(i) ?? (partial ? undefined : fail('ARGUMENT', `${label} is missing`)),
  );
}

/** A checked input. The C library checks that the model allows its shape. */
export function toInput(
  runtime: Runtime,
  value: unknown,
  { info, type, length, label }: GraphIo,
): { operand: Operand; shape: readonly number[] } {
  if (!isShaped(value)) {
    const operand = toTypedOperand(runtime, value, label, type, true);
    if (operand.length !== length) {
      const isDynamic =
        info.hasOpenRank ?? info.dimensions.some((size) => typeof size !== 'number');
      checkLength(
        operand,
        label,
        length,
        isDynamic ? '; for another size, pass { data, shape }' : '',
      );
    }
    return { operand, shape: info.shape };
  }
  if (value.dtype !== undefined && typeNamed(value.dtype) !== type) {
    fail('TYPE', `${label} has the dtype ${value.dtype}, but must be ${type.name}`);
  }
  const operand = toTypedOperand(runtime, value.data, label, type, true);
  const shape = toShape(value.shape, `${label}: shape`);
  checkLength(operand, label, sizeOfShape(shape), ` for its shape [${shape.join(', ')}]`);
  return { operand, shape };
}
