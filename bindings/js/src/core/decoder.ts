// Instantiation of the standalone decoders, `isobit/image` and `isobit/audio`.
import { type Bytes, toBytes } from './arrays.js';
import { decodeEmbedded, type Embedded } from './embedded.js';
import { CANNOT_COMPILE, fail } from './errors.js';
import type { DecoderExports } from './exports.js';
import { createMemory } from './memory.js';
import { MAX_INT32 } from './options.js';

const compiled = new WeakMap<Embedded, Promise<WebAssembly.Module>>();

/** Returns a new instance with a copy of `file` in its memory. `subject` names the file in errors. */
export async function instantiateDecoder(wasm: Embedded, file: Bytes, subject: string) {
  const original = toBytes(file, subject);
  if (original.length > MAX_INT32)
    fail('LIMIT', `${subject}'s file has ${original.length} bytes; the limit is 2 GiB`);
  // The caller may reuse its buffer as soon as this call returns.
  const bytes = new Uint8Array(original);

  // Wasm memory never shrinks, so each file gets its own, which is collected afterwards.
  const memory = createMemory(false);
  const env = { memory, emscripten_notify_memory_growth: () => undefined };
  const module =
    compiled.get(wasm) ??
    WebAssembly.compile(decodeEmbedded(wasm)).catch((error: unknown) =>
      fail('MODULE', `${CANNOT_COMPILE}. The engine said: ${String(error)}`),
    );
  compiled.set(wasm, module);
  const instance = await WebAssembly.instantiate(await module, { env });
  const exports = instance.exports as unknown as Pick<DecoderExports, '_initialize' | 'malloc'>;
  exports._initialize();

  const pointer = exports.malloc(bytes.length) || fail('MEMORY', `out of memory for ${subject}`);
  new Uint8Array(memory.buffer).set(bytes, pointer);
  return { exports, memory, pointer, size: bytes.length };
}
