// Argument and result types of the array API.
import type { ArrayOf, Dtype, NewArrayOf } from '../core/arrays.js';
import type { Input, Output, Tensor } from '../core/tensor.js';

/** The types of quantized values. */
export type QuantizedDtype = 'int8' | 'uint8';

/** The element type of an argument. `Plain` is the one that a plain array is converted to. */
export type DtypeOf<X, Plain extends Dtype = 'float32'> =
  X extends Tensor<infer D extends Dtype>
    ? D
    : X extends Uint8Array | Uint8ClampedArray
      ? 'uint8'
      : X extends readonly number[]
        ? Plain
        : X extends readonly boolean[]
          ? 'bool'
          : { [D in Dtype]: X extends ArrayOf[D] ? D : never }[Dtype];

/** Keeps TypeScript from guessing `T` from where a result goes. `NoInfer` would need version 5.4. */
type NotInferred<T> = [T][T extends unknown ? 0 : never];

/** `out` if that is given. Otherwise a new tensor if `X` is a tensor, or else a new typed array. */
export type Result<X, Out, D extends Dtype> = Out extends object
  ? NotInferred<Out>
  : X extends { dispose(): void }
    ? Tensor<D>
    : NewArrayOf[D];

export type MaybeOutput<D extends Dtype = Dtype> = Output<D> | undefined;

export interface OutOption<Out = MaybeOutput> {
  /** Where to write the result, instead of a new array. It may be the input. */
  out?: Out;
}

/** Values with their dimensions, in row-major order. A scalar has the shape `[]`. */
export interface ShapedInput<D extends Dtype = Dtype> {
  readonly data: Input<D>;
  readonly shape: ArrayLike<number>;
  /** A model rejects a dtype that differs from its input's. */
  readonly dtype?: Dtype | undefined;
}
