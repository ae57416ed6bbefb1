import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

import { difference, parseNpy } from './golden.js';
import { read, root } from './golden-list.js';

export const BACKENDS = ['wasm_simd', 'scalar'];

export function assertSameBits(actual, expected, what = '') {
  const failure = difference(actual, expected);
  if (failure) assert.fail(`${what} ${failure}`);
}

export function assertFails(call, code, message) {
  assert.throws(call, (error) => {
    assert.ok(error instanceof Error);
    assert.equal(error.code, code, error.stack);
    if (message) assert.match(error.message, message);
    return true;
  });
}

/** Seeded numbers in [0, 1), from a linear congruential generator. */
export function seeded(seed) {
  return () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/** An array of values from `low` up to `high`. Integer types truncate them. */
export function randomArray(Type, length, low, high, random = seeded(length)) {
  const array = new Type(length);
  for (let i = 0; i < length; i++) array[i] = low + random() * (high - low);
  return array;
}

/** Runs a program, and gives its output. It fails unless the program ends by itself, with 0. */
export async function run(program, args, options) {
  const settings = { cwd: root, timeout: 120_000, maxBuffer: 1 << 26, ...options };
  try {
    return (await promisify(execFile)(program, args, settings)).stdout.trim();
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`, { cause: error });
  }
}

/** Runs a module's source in a fresh Node. */
export function runInNode(source, flags = []) {
  return run(process.execPath, [...flags, '--input-type=module', '--eval', source]);
}

/** A file of one of the small cases that the command's tests use too. */
export const fixture = (path) => read(`tests/cli/fixtures/${path}`);
export const fixtureArray = async (path) => parseNpy(await fixture(`${path}.npy`));

/** The bundled model, one of its inputs, and what LiteRT's reference kernels make of that. */
export const fashion = {
  bytes: await read('models/fashion/model.tflite'),
  input: parseNpy(await read('models/fashion/bag-1.in0.npy')),
  output: parseNpy(await read('models/fashion/bag-1.out0.npy')),
};
