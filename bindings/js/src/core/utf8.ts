// An AudioWorklet has no TextDecoder or TextEncoder, but the URI functions are part of the language.

/** Names in a model may be any bytes: those that are not UTF-8 come out as Latin-1. */
export function decodeUtf8(bytes: Uint8Array): string {
  let latin1 = '';
  for (const byte of bytes) latin1 += String.fromCharCode(byte);
  return latin1.replace(/[\xc2-\xf4][\x80-\xbf]+/g, (sequence) => {
    try {
      return decodeURIComponent(sequence.replace(/./g, (c) => `%${c.charCodeAt(0).toString(16)}`));
    } catch {
      return sequence;
    }
  });
}

export function encodeUtf8(text: string): Uint8Array {
  const wellFormed = text.replace(/\p{Surrogate}/gu, '\ufffd');
  const latin1 = encodeURIComponent(wellFormed).replace(/%(..)/g, (_, hex: string) =>
    String.fromCharCode(parseInt(hex, 16)),
  );
  return Uint8Array.from(latin1, (c) => c.charCodeAt(0));
}
