// Locates the shared-memory flag, the only byte that differs between threaded and plain modules.
import { MEMORY_HAS_MAXIMUM, MEMORY_IS_SHARED } from '../src/core/embedded.js';

export const HEADER_BYTES = 8;
const IMPORT_SECTION = 2;
const [FUNCTION, MEMORY] = [0, 2];

function findMemoryFlags(wasm: Uint8Array): number {
  let offset = HEADER_BYTES;
  const readByte = (): number => {
    if (offset >= wasm.length) throw new Error('the module has no import section');
    return wasm[offset++] ?? 0;
  };
  const readLeb128 = (): number => {
    const byte = readByte();
    return byte < 0x80 ? byte : byte - 0x80 + 0x80 * readLeb128();
  };
  const skipSizedBytes = (): void => {
    const size = readLeb128();
    offset += size;
  };

  while (readByte() !== IMPORT_SECTION) skipSizedBytes();
  readLeb128(); // The section's size.
  for (let remaining = readLeb128(); remaining > 0; remaining--) {
    skipSizedBytes(); // The name of the import's module.
    skipSizedBytes(); // Its own name.
    const kind = readByte();
    if (kind === MEMORY) return offset;
    if (kind !== FUNCTION) throw new Error(`the module has an import of kind ${kind}`);
    readLeb128(); // The function's type.
  }
  throw new Error('the module imports no memory');
}

/** The offset of the imported memory's flags. Checks that the memory can be marked as shared. */
export function memoryFlagsAt(wasm: Uint8Array): number {
  const offset = findMemoryFlags(wasm);
  const shared = Uint8Array.from(wasm);
  shared[offset] = MEMORY_HAS_MAXIMUM | MEMORY_IS_SHARED;
  if (wasm[offset] !== MEMORY_HAS_MAXIMUM || !WebAssembly.validate(shared)) {
    throw new Error("the module's memory cannot be marked as shared");
  }
  return offset;
}
