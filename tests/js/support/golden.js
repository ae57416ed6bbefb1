// Checks of the golden data that run in any engine. `read(path)` gives a promise of a file's bytes,
// and each check gives a list of what went wrong.
// Pages load this file as it is, so the library is named by its path.
import { parse } from '../../../node_modules/npyjs/dist/index.js';
import { runOperatorCase } from './golden-operators.js';

export const hex = (bits) => bits.toString(16).toUpperCase().padStart(8, '0');
export const floatsToBits = (floats) =>
  new Uint32Array(floats.buffer, floats.byteOffset, floats.length);
export const bitsToFloats = (bits) => new Float32Array(Uint32Array.from(bits).buffer);
const toBytes = (array) => new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
const decodeText = (bytes) => new TextDecoder().decode(bytes);

/** The values of a little-endian, C-order .npy file. Booleans come as bytes. */
export function parseNpy(bytes) {
  const { data, dtype } = parse(new Uint8Array(bytes).buffer, { convertFloat16: false });
  return dtype === 'b1' ? Uint8Array.from(data) : data.slice();
}

/** Where two typed arrays first differ as raw bits, or undefined. */
export function difference(actual, expected) {
  if (actual.constructor !== expected.constructor || actual.length !== expected.length) {
    const show = (array) => `${array.constructor.name}(${array.length})`;
    return `got ${show(actual)}, expected ${show(expected)}`;
  }
  const expectedBytes = toBytes(expected);
  const offset = toBytes(actual).findIndex((byte, i) => byte !== expectedBytes[i]);
  const index = Math.floor(offset / expected.BYTES_PER_ELEMENT);
  return offset < 0
    ? undefined
    : `index ${index}: got ${actual[index]}, expected ${expected[index]}`;
}

function isWithinFastBound(name, x, fast, exact) {
  const [fastBits, exactBits] = floatsToBits(Float32Array.of(fast, exact));
  const rank = (bits) => (bits >>> 31 ? -(bits & 0x7fffffff) : bits);
  if (x === 0 || !Number.isFinite(x) || Number.isNaN(exact)) return Object.is(fast, exact);
  if (name.startsWith('gelu') && x < 0 && Math.abs(fast - exact) <= 2 ** -22) return true;
  return !Number.isNaN(fast) && Math.abs(rank(fastBits) - rank(exactBits)) <= 4;
}

export async function readVectors({ file }, read) {
  const lines = decodeText(await read(file))
    .trim()
    .split('\n');
  const column = (n) => bitsToFloats(lines.map((line) => parseInt(line.split(' ')[n], 16)));
  return { x: column(0), expected: column(1) };
}

async function checkVectors(ib, item, read) {
  const { x, expected } = await readVectors(item, read);
  const exact = ib.unary(item.name, x);
  const fast = ib.unary(item.name, x, { mode: 'fast' });
  const show = (array, i) => hex(floatsToBits(array)[i]);
  const failures = [];
  x.forEach((value, i) => {
    const wrong = (mode, actual) =>
      failures.push(
        `${mode}(${show(x, i)}) gave ${show(actual, i)}; exact is ${show(expected, i)}`,
      );
    if (floatsToBits(exact)[i] !== floatsToBits(expected)[i]) wrong('exact', exact);
    if (!isWithinFastBound(item.name, value, fast[i], expected[i])) wrong('fast', fast);
  });
  return failures;
}

function checkTrace(trace, steps) {
  const actual = trace.map(({ operator, tensor, crc32 }) => String([operator, tensor, crc32]));
  const offset = steps.findIndex((step, i) => String(step) !== actual[i]);
  if (offset >= 0) return `step ${offset}: got ${actual[offset]}, expected ${steps[offset]}`;
  return actual.length === steps.length ? undefined : `${actual.length} steps, not ${steps.length}`;
}

function checkStream(model, inputs, expected) {
  const length = model.inputs[0].shape.reduce((a, b) => a * b);
  const outputs = [];
  model.reset();
  for (let offset = 0; offset < inputs.length; offset += length) {
    outputs.push(...model.run([inputs.subarray(offset, offset + length)])[0]);
  }
  return difference(expected.constructor.from(outputs), expected);
}

async function checkModel(ib, { directory, reference, cases, hasTrace, hasStream }, read) {
  const readNpy = async (file) => parseNpy(await read(`${directory}/${file}`));
  const traces = hasTrace && JSON.parse(decodeText(await read(`${directory}/trace.json`)));
  const model = ib.loadModel(await read(`${directory}/model.tflite`), { reference });
  const failures = [];
  const note = (what, failure) => failure && failures.push(`${what}: ${failure}`);

  for (const name of cases) {
    const readAll = (tensors, kind) =>
      Promise.all(tensors.map((_, k) => readNpy(`${name}.${kind}${k}.npy`)));
    const inputs = await readAll(model.inputs, 'in');
    const expected = await readAll(model.outputs, 'out');
    model.reset();
    model
      .run(inputs)
      .forEach((output, k) => note(`${name} output ${k}`, difference(output, expected[k])));
    model.reset();
    if (!traces) continue;
    const entries = model.trace(inputs).filter(({ nodePath }) => !nodePath.includes('/'));
    note(`${name} trace`, checkTrace(entries, traces[name]));
  }
  if (hasStream) {
    const [inputs, outputs] = await Promise.all(
      ['stream/inputs.npy', 'stream/outputs.npy'].map(readNpy),
    );
    note('stream', checkStream(model, inputs, outputs));
  }
  model.dispose();
  return failures;
}

async function checkOperators(ib, { file }, read) {
  return decodeText(await read(file))
    .split('\n')
    .flatMap((line, i) => {
      if (!line || line.startsWith('#')) return [];
      const { actual, expected } = runOperatorCase(ib, line);
      const failure = difference(actual, expected);
      return failure ? `line ${i + 1} (${line.slice(0, 30)}): ${failure}` : [];
    });
}

const CHECKS = { vectors: checkVectors, operators: checkOperators, model: checkModel };

/** Runs one of the items that golden-list.js finds. */
export async function checkGolden(ib, item, read) {
  const failures = await CHECKS[item.kind](ib, item, read);
  return failures.slice(0, 5).map((failure) => `${ib.backend} ${item.name} ${failure}`);
}

/** Runs them all, and digests the `fast` results so that engines can be compared. */
export async function checkAllGolden(ib, items, read) {
  const failures = [];
  let fastDigest = 0;
  for (const item of items) {
    failures.push(...(await checkGolden(ib, item, read)));
    if (item.kind !== 'vectors') continue;
    const { x } = await readVectors(item, read);
    fastDigest = ib.digest(ib.unary(item.name, x, { mode: 'fast' }), fastDigest);
  }
  const { ok, fingerprint } = ib.selftest();
  return { backend: ib.backend, checked: items.length, failures, fastDigest, ok, fingerprint };
}
