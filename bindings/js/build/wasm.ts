// Reads the linked wasm modules, labels them, and encodes them as text.
import { readFileSync } from 'node:fs';

import {
  SYMBOLS_PER_PAGE,
  type Embedded,
  FIRST_CHARACTER,
  isLocalAccess,
} from '../src/core/embedded.js';
import { HEADER_BYTES, memoryFlagsAt } from './memory-import.js';
import { removeRelaxedDots } from './relaxed-dots.js';

/**
 * The package's modules: where CMake leaves each, what its label says after the version, and whether
 * it is also published as a file, for `load({ module })`.
 */
export const MODULES = {
  isobit: { preset: 'wasm', file: 'isobit.wasm', label: 'wasm_simd models', isFile: true },
  kernels: { preset: 'wasm', file: 'kernels.wasm', label: 'wasm_simd kernels', isFile: true },
  scalar: { preset: 'wasm-scalar', file: 'isobit.wasm', label: 'scalar models', isFile: true },
  'kernels-scalar': {
    preset: 'wasm-scalar',
    file: 'kernels.wasm',
    label: 'scalar kernels',
    isFile: false,
  },
  audio: { preset: 'wasm-scalar', file: 'audio.wasm', label: 'scalar audio', isFile: false },
  image: { preset: 'wasm-scalar', file: 'image.wasm', label: 'scalar images', isFile: false },
};
export type ModuleName = keyof typeof MODULES;

/** What core/runtime.ts provides. Any other import is a function that the C code lacks. */
const IMPORTS = [
  'memory',
  'report',
  'report_step',
  'read_file',
  'open_file',
  'run_parallel',
  'increment',
  'emscripten_notify_memory_growth',
];

export interface PlainModule {
  /** With placeholders for the relaxed dot products. */
  wasm: Buffer;
  relaxedDotsAt: number[];
}

/** A module with a custom section `isobit` in front, which `load({ module })` reads. */
export function readModule(name: ModuleName, version: string): PlainModule {
  const { preset, file, label } = MODULES[name];
  const path = `build/${preset}/bindings/js/wasm/${file}`;
  const linked = readFileSync(path);
  const contents = Buffer.from(`\x06isobit${version} ${label}`);
  const section = Buffer.concat([Buffer.from([0, contents.length]), contents]);
  const wasm = Buffer.concat([
    linked.subarray(0, HEADER_BYTES),
    section,
    linked.subarray(HEADER_BYTES),
  ]);
  const relaxedDotsAt = removeRelaxedDots(wasm);

  const missing = WebAssembly.Module.imports(new WebAssembly.Module(wasm))
    .map((entry) => entry.name)
    .filter((entry) => !IMPORTS.includes(entry));
  if (missing.length) throw new Error(`${path} needs undefined symbols: ${missing.join(', ')}`);
  return { wasm, relaxedDotsAt };
}

/** Characters that a string literal must escape, or that could end an inline script. */
const UNSAFE = '"\'`\\<$';

/** The inverse of `decodeEmbedded`. */
export function embed({ wasm, relaxedDotsAt }: PlainModule): Embedded {
  const character = (symbol: number): string => String.fromCharCode(FIRST_CHARACTER + symbol);
  const safeSymbols = Array.from({ length: 3 * SYMBOLS_PER_PAGE }, (_, symbol) => symbol).filter(
    (symbol) => !UNSAFE.includes(character(symbol % SYMBOLS_PER_PAGE)),
  );
  const counts = new Uint32Array(256);
  for (const byte of wasm) counts[byte] = (counts[byte] ?? 0) + 1;
  const bytesByFrequency = [...counts.keys()].sort((a, b) => (counts[b] ?? 0) - (counts[a] ?? 0));

  const bytesBySymbol = Array<number>(3 * SYMBOLS_PER_PAGE).fill(0);
  const encodings: string[] = [];
  bytesByFrequency.forEach((byte, rank) => {
    const symbol = safeSymbols[rank] ?? 0;
    const page = Math.floor(symbol / SYMBOLS_PER_PAGE);
    bytesBySymbol[symbol] = byte;
    encodings[byte] =
      (page ? character(SYMBOLS_PER_PAGE + page - 1) : '') + character(symbol % SYMBOLS_PER_PAGE);
  });
  const encode = (locals: boolean): string =>
    Array.from(wasm, (byte, index) =>
      isLocalAccess(wasm[index - 1] ?? 0) === locals ? encodings[byte] : '',
    ).join('');
  const rest = encode(false);
  return {
    size: wasm.length,
    memoryFlagsAt: memoryFlagsAt(wasm),
    relaxedDotsAt,
    bytesBySymbol,
    text: rest + encode(true),
    localsAt: rest.length,
  };
}
