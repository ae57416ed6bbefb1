// The operators' arithmetic in plain JavaScript, written from their definitions.
const f32 = Math.fround;

export const roundAway = (x) => Math.sign(x) * Math.floor(Math.abs(x) + 0.5);
export const roundEven = (x) => (Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x));
export const getArrayType = (dtype) => (dtype === 'uint8' ? Uint8Array : Int8Array);

function saturate(value, { dtype, min, max }) {
  const typeMin = dtype === 'uint8' ? 0 : -128;
  return Math.min(Math.max(value, min ?? typeMin), max ?? typeMin + 255);
}

export function quantize(x, encoding, round = roundAway) {
  const rounded = Number.isNaN(x) ? 0 : round(f32(x / f32(encoding.scale)));
  return saturate(rounded + encoding.zeroPoint, encoding);
}

export const dequantize = (q, { scale, zeroPoint }) => f32(f32(scale) * (q - zeroPoint));

export function requantize(q, input, output) {
  const s = f32(f32(input.scale) / f32(output.scale));
  const b = f32(-input.zeroPoint * s);
  return saturate(roundAway(f32(f32(q * s) + b)) + output.zeroPoint, output);
}

export const countShapeElements = (shape) => shape.reduce((a, b) => a * b, 1);

/** Returns a function from an element's flat index to its index along `axis`. */
export function makeChannelIndexer(shape, axis) {
  const inner = countShapeElements(shape.slice(((axis + shape.length) % shape.length) + 1));
  return (index) => Math.floor(index / inner) % shape.at(axis);
}

export function split(values, shape, axis, sizes) {
  const channel = makeChannelIndexer(shape, axis);
  return sizes.map((size, part) => {
    const first = sizes.slice(0, part).reduce((a, b) => a + b, 0);
    return values.filter((_, i) => channel(i) >= first && channel(i) < first + size);
  });
}

/** One row. `exp` maps an array. */
export function softmax(row, exp) {
  const max = row.reduce((a, b) => Math.max(a, b));
  const powers = exp(row.map((x) => x - max));
  const sums = new Float32Array(16);
  powers.forEach((power, i) => (sums[i % 16] += power));
  for (let width = 8; width >= 1; width /= 2) {
    for (let j = 0; j < width; j++) sums[j] += sums[j + width];
  }
  return powers.map((power) => power / sums[0]);
}
