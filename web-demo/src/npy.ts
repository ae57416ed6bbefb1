import { parse } from 'npyjs';

import { getErrorMessage } from './errors';
import { countElements } from './shapes';

const DTYPES = ['f2', 'f4', 'i1', 'u1', 'i4', 'i8', 'b1'];
const MAX_HEADER = 4096;

export interface NpyArray {
  /** A Uint16Array holds the bits of float16 values. */
  data: Float32Array | Uint16Array | Int8Array | Uint8Array | Int32Array | BigInt64Array;
  shape: number[];
}

/** npyjs rejects big-endian data, so this relabels it as little-endian. Returns whether it did. */
function relabelBigEndian(bytes: Uint8Array): boolean {
  const header = new TextDecoder('latin1').decode(bytes.subarray(0, MAX_HEADER));
  const byteOrderMatch = /(?<='descr'\s*:\s*')>/.exec(header);
  if (byteOrderMatch) bytes[byteOrderMatch.index] = '<'.charCodeAt(0);
  return byteOrderMatch !== null;
}

function swapBytes({ buffer, byteOffset, byteLength, BYTES_PER_ELEMENT: size }: NpyArray['data']) {
  const bytes = new Uint8Array(buffer, byteOffset, byteLength);
  for (let offset = 0; offset < byteLength; offset += size)
    bytes.subarray(offset, offset + size).reverse();
}

/** In Fortran order the first index changes fastest. */
function toRowMajor({ data, shape }: NpyArray): NpyArray['data'] {
  const result = data.slice();
  for (let to = 0; to < data.length; to++) {
    let [rest, from] = [to, 0];
    for (let axis = shape.length - 1; axis >= 0; axis--) {
      from = from * shape[axis]! + (rest % shape[axis]!);
      rest = Math.floor(rest / shape[axis]!);
    }
    result[to] = data[from]!;
  }
  return result;
}

/** Reads an array of a type that models take, in either byte order and either layout. */
export async function readNpy(file: File): Promise<NpyArray> {
  const createError = (reason: string) => new Error(`${file.name}: ${reason}`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  const isBigEndian = relabelBigEndian(bytes);
  let array;
  try {
    array = parse(bytes.buffer, { convertFloat16: false });
  } catch (error) {
    throw createError(`this .npy file cannot be read (${getErrorMessage(error)})`);
  }
  const { dtype, shape, fortranOrder } = array;
  if (!DTYPES.includes(dtype)) {
    throw createError(`no model takes NumPy's type ${dtype}; convert it with astype()`);
  }
  const values = array.data as NpyArray['data'] | number[];
  const data = Array.isArray(values) ? Uint8Array.from(values) : values;
  const count = countElements(shape);
  if (data.length !== count) {
    throw createError(`its header promises ${count} values, but it holds ${data.length}`);
  }
  if (isBigEndian) swapBytes(data);
  return { data: fortranOrder ? toRowMajor({ data, shape }) : data, shape };
}
