// Removes relaxed dot-product instructions from a module, so that engines without them accept it.
import { RELAXED_DOT } from '../src/core/embedded.js';

/** drop, drop, nop: the same length and stack effect as the instruction. */
const PLACEHOLDER = [0x1a, 0x1a, 0x01];
/** An invalid SIMD opcode. The same bytes inside an immediate or a data segment are valid. */
const NO_INSTRUCTION = [0xfd, 0xff, 0x0f];

/** Replaces each relaxed dot product in `wasm` with a placeholder, and returns their offsets. */
export function removeRelaxedDots(wasm: Buffer): number[] {
  const instruction = Buffer.from(RELAXED_DOT);
  const matches: number[] = [];
  for (let offset = 0; (offset = wasm.indexOf(instruction, offset + 1)) > 0;) matches.push(offset);

  // The same bytes may occur in a constant, so validation decides which matches are instructions.
  // This engine may lack relaxed SIMD, so all other matches become a three-byte v128.bitselect.
  const probe = Buffer.from(wasm);
  const bitselect = [0xfd, 0xd2, 0x00];
  for (const offset of matches) probe.set(bitselect, offset);
  if (!WebAssembly.validate(probe))
    throw new Error('the module is invalid without its relaxed SIMD');
  const offsets = matches.filter((offset) => {
    probe.set(NO_INSTRUCTION, offset);
    const isInstruction = !WebAssembly.validate(probe);
    probe.set(bitselect, offset);
    return isInstruction;
  });
  for (const offset of offsets) wasm.set(PLACEHOLDER, offset);
  return offsets;
}
