// Writes ONNX files field by field, so that a test can write what no exporter would.

export const TYPES = {
  ...{ float32: 1, uint8: 2, int8: 3, int32: 6, int64: 7, string: 8, bool: 9 },
  ...{ float16: 10, float64: 11, int4: 22 },
};
export const WIRE = { varint: 0, fixed64: 1, bytes: 2, group: 3, fixed32: 5 };

/** Joins strings, typed arrays and lists of those. */
export function join(...parts) {
  const toBytes = (part) =>
    typeof part === 'string'
      ? Buffer.from(part)
      : Buffer.from(part.buffer, part.byteOffset, part.byteLength);
  return Buffer.concat(parts.flat(Infinity).map(toBytes));
}

export function varint(value) {
  const bytes = [];
  for (let rest = BigInt.asUintN(64, BigInt(value)); ; rest >>= 7n) {
    if (rest < 128n) return Buffer.from([...bytes, Number(rest)]);
    bytes.push(Number(rest & 127n) | 128);
  }
}

export const key = (field, wire) => varint(field * 8 + wire);
export const integer = (field, value) => join(key(field, WIRE.varint), varint(value));
export const float = (field, value) => join(key(field, WIRE.fixed32), Float32Array.of(value));
export const packed = (field, values) => bytes(field, Array.from(values, varint));

/** A string, raw bytes or an inner message. */
export function bytes(field, ...parts) {
  const contents = join(parts);
  return join(key(field, WIRE.bytes), varint(contents.length), contents);
}

/** The fields of a TensorProto that hold its values. */
export const DATA = { floats: 4, int32s: 5, strings: 6, int64s: 7, raw: 9, doubles: 10 };
export const raw = (values) => bytes(DATA.raw, values);

export function external(entries) {
  const [ENTRY, KEY, VALUE, LOCATION, EXTERNAL] = [13, 1, 2, 14, 1];
  const entry = ([name, value]) => bytes(ENTRY, bytes(KEY, name), bytes(VALUE, String(value)));
  return [Object.entries(entries).map(entry), integer(LOCATION, EXTERNAL)];
}

export function tensor(name, type, shape, ...data) {
  const [DIMS, TYPE, NAME] = [1, 2, 8];
  const dims = shape.map((size) => integer(DIMS, size));
  return join(dims, integer(TYPE, TYPES[type] ?? type), bytes(NAME, name), data);
}

/** An input or output. A dimension is a size, a name or null. */
export function port(name, type, shape) {
  const [NAME, TYPE, TENSOR, ELEMENT, SHAPE, DIM, SIZE, PARAMETER] = [1, 2, 1, 1, 2, 1, 1, 2];
  const dim = (size) =>
    bytes(
      DIM,
      size === null ? [] : typeof size === 'string' ? bytes(PARAMETER, size) : integer(SIZE, size),
    );
  const element = integer(ELEMENT, TYPES[type]);
  return join(
    bytes(NAME, name),
    bytes(TYPE, bytes(TENSOR, element, shape ? bytes(SHAPE, shape.map(dim)) : [])),
  );
}

/** For each kind of attribute, its AttributeType and how its value is written. */
const ATTRIBUTES = {
  float: [1, (value) => float(2, value)],
  int: [2, (value) => integer(3, value)],
  string: [3, (value) => bytes(4, value)],
  tensor: [4, (value) => bytes(5, value)],
  graph: [5, (value) => bytes(6, value)],
  floats: [6, (values) => bytes(7, Float32Array.from(values))],
  ints: [7, (values) => values.map((value) => integer(8, value))],
};

/** An attribute is written as `{ axis: { int: 1 } }`, and an operator may be "domain:Name". */
export function node(operator, inputs, outputs, attributes = {}) {
  const [INPUT, OUTPUT, OPERATOR, ATTRIBUTE, DOMAIN, NAME, KIND] = [1, 2, 4, 5, 7, 1, 20];
  const [type, domain] = operator.split(':').reverse();
  const attribute = ([name, typed]) => {
    const [[kind, value]] = Object.entries(typed);
    const [number, write] = ATTRIBUTES[kind];
    return bytes(ATTRIBUTE, bytes(NAME, name), write(value), integer(KIND, number));
  };
  return join(
    inputs.map((name) => bytes(INPUT, name)),
    outputs.map((name) => bytes(OUTPUT, name)),
    bytes(OPERATOR, type),
    Object.entries(attributes).map(attribute),
    domain ? bytes(DOMAIN, domain) : [],
  );
}

export const GRAPH = { nodes: 1, initializers: 5, inputs: 11, outputs: 12 };

export function graph(lists) {
  const fields = Object.entries(GRAPH);
  return join(fields.map(([name, field]) => (lists[name] ?? []).map((item) => bytes(field, item))));
}

export const MODEL = { version: 1, graph: 7, opset: 8 };

/** `contents` is what `graph` takes, or what it returns. */
export function model(contents, opset = 21) {
  const [IR_VERSION, VERSION] = [10, 2];
  return join(
    integer(MODEL.version, IR_VERSION),
    bytes(MODEL.graph, Buffer.isBuffer(contents) ? contents : graph(contents)),
    bytes(MODEL.opset, integer(VERSION, opset)),
  );
}
