// Turns the lines of tests/golden/operators.txt into calls. That file's header has the format.

const ARRAYS = {
  float32: Float32Array,
  int8: Int8Array,
  uint8: Uint8Array,
  int32: Int32Array,
  int64: BigInt64Array,
};

function array(text) {
  if (!text) return undefined;
  const [dtype, digits] = text.split(':');
  return new ARRAYS[dtype](
    Uint8Array.from(digits.match(/../g) ?? [], (byte) => parseInt(byte, 16)).buffer,
  );
}

const numbers = (text) => text?.split(',').map(Number);
const parseAxis = ({ shape, axis }) => (shape ? { shape: numbers(shape), axis: Number(axis) } : {});

function outputEncoding(text) {
  if (!text) return undefined;
  const [dtype, ...rest] = text.split(',');
  const [scale, zeroPoint, min, max] = rest.map(Number);
  return { dtype, scale, zeroPoint, min, max };
}

/** Bounds apply only to outputs. */
function inputEncoding(text) {
  if (!text) return undefined;
  const { dtype, scale, zeroPoint } = outputEncoding(text);
  return { dtype, scale, zeroPoint };
}

const perChannel = (c) =>
  c.scales && { ...parseAxis(c), scale: array(c.scales), zeroPoint: array(c.zero_points) };
const eachPart = (c, key, parse) =>
  Array.from({ length: Number(c.parts) }, (_, i) => parse(c[key + i]));
const describeEncoding = ({ scale, zeroPoint }) => Float32Array.of(scale, zeroPoint);

/** Each gives the result, and what is expected unless that is `y`. */
const CALLS = {
  unary: (ib, c, x) => [ib.unary(c.function, x)],
  clamp: (ib, c, x) => [ib.clamp(x, { min: Number(c.min), max: Number(c.max) })],
  quantize: (ib, c, x) => [
    ib.quantize(x, { ...outputEncoding(c.encoding), rounding: c.rounding, ...perChannel(c) }),
  ],
  dequantize: (ib, c, x) => [ib.dequantize(x, { ...inputEncoding(c.encoding), ...perChannel(c) })],
  requantize: (ib, c, x) => [
    ib.requantize(x, { input: inputEncoding(c.input), output: outputEncoding(c.output) }),
  ],
  scale: (ib, c, x) => [ib.scale(x, array(c.factors), { ...parseAxis(c), bias: array(c.biases) })],
  softmax: (ib, c, x) => [ib.softmax(x, { shape: [x.length / c.channels, Number(c.channels)] })],
  choose_encoding(ib, c, x) {
    const expected = inputEncoding(c.encoding);
    const chosen = ib.chooseEncoding(x, { dtype: expected.dtype, symmetric: c.symmetric === '1' });
    return [chosen, expected].map(describeEncoding);
  },
  table(ib, c) {
    const input = inputEncoding(c.input);
    const allValues = ARRAYS[input.dtype].from({ length: 256 }, (_, byte) => byte);
    return [ib.quantizedUnary(c.function, { input, output: outputEncoding(c.output) })(allValues)];
  },
  split(ib, c) {
    const input = inputEncoding(c.whole_encoding);
    const outputs = input && eachPart(c, 'encoding', outputEncoding);
    const options = {
      ...parseAxis(c),
      parts: Number(c.parts),
      sizes: numbers(c.sizes),
      input,
      outputs,
    };
    const join = (parts) =>
      Uint8Array.from(parts.flatMap((part) => [part.length, ...new Uint8Array(part.buffer)]));
    return [ib.split(array(c.whole), options), eachPart(c, 'part', array)].map(join);
  },
  concat(ib, c) {
    const output = outputEncoding(c.whole_encoding);
    const inputs = output && eachPart(c, 'encoding', inputEncoding);
    return [
      ib.concat(eachPart(c, 'part', array), { ...parseAxis(c), inputs, output }),
      array(c.whole),
    ];
  },
  top_k(ib, c, x) {
    const expected = Int32Array.from(numbers(c.indices));
    return [Int32Array.from(ib.topK(x, expected.length), ({ index }) => index), expected];
  },
  image(ib, { width, height, shape, encoding, normalization, fit }, data) {
    // The cases are of opaque images, with random bytes where alpha goes.
    const channels = data.length / (width * height);
    const isAlpha = (i) => channels % 2 === 0 && (i + 1) % channels === 0;
    const opaque = data.map((sample, i) => (isAlpha(i) ? 255 : sample));
    const image = { data: opaque, width: Number(width), height: Number(height) };
    return [
      ib.imageToInput(
        image,
        { ...inputEncoding(encoding), shape: numbers(shape) },
        { normalization, fit },
      ),
    ];
  },
};

export function runOperatorCase(ib, line) {
  const [kind, ...fields] = line.split(' ');
  const values = Object.fromEntries(fields.map((field) => field.split('=')));
  const [actual, expected = array(values.y)] = CALLS[kind](ib, values, array(values.x));
  return { actual, expected };
}
