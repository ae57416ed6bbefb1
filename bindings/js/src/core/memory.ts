// Creating and growing wasm memory.
import { fail } from './errors.js';
import { decodeUtf8 } from './utf8.js';

// As linked in bindings/js/wasm/CMakeLists.txt. Below 2 GiB, every pointer is a positive int32.
const INITIAL_PAGES = 16;
const MAX_PAGES = 32768;
const PAGE_BYTES = 65536;

const MIN_GROWTH = 1 / 8;

export function createMemory(shared: boolean): WebAssembly.Memory {
  // Phones may refuse to reserve that much address space.
  for (let maximum = MAX_PAGES; ; maximum /= 2) {
    try {
      return new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum, shared });
    } catch (error) {
      if (maximum <= 1024) fail('MEMORY', `could not create wasm memory: ${String(error)}`);
    }
  }
}

/**
 * Called after memory grew from `bytesBefore`. malloc requests only what it lacks, and a growth takes
 * time proportional to the memory's size, so small steps would make repeated allocation quadratic.
 */
export function growGeometrically(memory: WebAssembly.Memory, bytesBefore: number): void {
  const targetPages = Math.min(Math.ceil((bytesBefore / PAGE_BYTES) * (1 + MIN_GROWTH)), MAX_PAGES);
  const pages = targetPages - memory.buffer.byteLength / PAGE_BYTES;
  try {
    if (pages > 0) memory.grow(pages);
  } catch {
    // The engine cannot grow further, and malloc already has what it needs.
  }
}

/** The C string at `pointer`. */
export function readCString(memory: WebAssembly.Memory, pointer: number): string {
  const bytes = new Uint8Array(memory.buffer, pointer);
  return decodeUtf8(bytes.subarray(0, bytes.indexOf(0)));
}
