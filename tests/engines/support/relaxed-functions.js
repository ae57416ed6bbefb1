// Finds the functions that hold relaxed dot products, by the numbers that engines log.
import { readFileSync } from 'node:fs';

const wasm = readFileSync(new URL('../../../dist/wasm/isobit.wasm', import.meta.url));
const [HEADER_BYTES, CODE_SECTION] = [8, 10];
/** The placeholder for each one in the file: drop, drop and nop. */
const PLACEHOLDER = Buffer.of(0x1a, 0x1a, 0x01);

let offset = HEADER_BYTES;
function readNumber() {
  const byte = wasm[offset++];
  return byte < 0x80 ? byte : byte - 0x80 + 0x80 * readNumber();
}
function readSized() {
  const size = readNumber();
  return [offset, (offset += size)];
}

while (wasm[offset++] !== CODE_SECTION) readSized();
readNumber(); // The section's size.
const imported = WebAssembly.Module.imports(new WebAssembly.Module(wasm)).filter(
  ({ kind }) => kind === 'function',
);
const functions = Array.from({ length: readNumber() }, (_, i) => {
  const [start, end] = readSized();
  const offsets = [];
  for (let found = start; (found = wasm.subarray(0, end).indexOf(PLACEHOLDER, found + 1)) > 0;)
    offsets.push(found);
  return { index: imported.length + i, offsets };
});

/** The inner loops. The probe at load, with its one dot product, is not among them. */
export const relaxedFunctions = functions.filter(({ offsets }) => offsets.length > 1);

/** A reason to skip, or false. */
export const noRelaxedDot = relaxedFunctions.length === 0 && 'this Emscripten has no relaxed SIMD';
