// A text encoding of wasm that survives bundlers and any page charset, and compresses well.
//
// Base64 spreads each byte over two characters, which hides repeats from gzip. Here a byte always
// has the same encoding: one printable ASCII character if it is common, and two if it is rare.
// Similar code differs mostly in its local-variable indices, so those are stored after all other
// bytes.

export interface Embedded {
  readonly size: number;
  /** The offset of the imported memory's flags. */
  readonly memoryFlagsAt: number;
  /** Where the module has placeholders for `RELAXED_DOT`, which not every engine accepts. */
  readonly relaxedDotsAt: readonly number[];
  /** The byte that each symbol decodes to. */
  readonly bytesBySymbol: readonly number[];
  readonly text: string;
  /** Where the text has the bytes that follow an `isLocalAccess`. */
  readonly localsAt: number;
}

export const MEMORY_HAS_MAXIMUM = 1;
export const MEMORY_IS_SHARED = 2;
/** i32x4.relaxed_dot_i8x16_i7x16_add_s */
export const RELAXED_DOT = [0xfd, 0x93, 0x02];

/** A character's symbol is its distance from this character, the space. */
export const FIRST_CHARACTER = 32;
export const SYMBOLS_PER_PAGE = 93;
// The last two printable characters, } and ~, are escapes that select the second or third symbol
// page.

/** Whether a byte, if it is an instruction, is `local.get`, `local.set` or `local.tee`. */
export const isLocalAccess = (byte: number): boolean => byte >= 0x20 && byte <= 0x22;

export function decodeEmbedded(embedded: Embedded): Uint8Array<ArrayBuffer> {
  const { size, bytesBySymbol, text } = embedded;
  const bytes = new Uint8Array(size);
  for (let next = 0, nextLocal = embedded.localsAt, byte = 0, to = 0; to < size; to++) {
    const isLocal = isLocalAccess(byte);
    let symbol = text.charCodeAt(isLocal ? nextLocal++ : next++) - FIRST_CHARACTER;
    if (symbol >= SYMBOLS_PER_PAGE) {
      const pageStart = (symbol - SYMBOLS_PER_PAGE + 1) * SYMBOLS_PER_PAGE;
      symbol = pageStart + text.charCodeAt(isLocal ? nextLocal++ : next++) - FIRST_CHARACTER;
    }
    bytes[to] = byte = bytesBySymbol[symbol] ?? 0;
  }
  return bytes;
}

/**
 * A module's variants differ in a few bytes, so one download provides all. Workers synchronise in
 * JavaScript, so a threaded module differs from a plain one only in its shared-memory flag.
 */
export function decodeVariant(
  embedded: Embedded,
  isRelaxed = false,
  isShared = false,
): Uint8Array<ArrayBuffer> {
  const bytes = decodeEmbedded(embedded);
  if (isRelaxed) for (const offset of embedded.relaxedDotsAt) bytes.set(RELAXED_DOT, offset);
  if (isShared) bytes[embedded.memoryFlagsAt] = MEMORY_HAS_MAXIMUM | MEMORY_IS_SHARED;
  return bytes;
}
