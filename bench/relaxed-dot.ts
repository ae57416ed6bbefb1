// Loads isobit with `relaxedDot: true`, which enables the int8 dot product on x86.
import { type Isobit, load } from '../dist/index.js';

/** Undefined where the option changes nothing. */
export async function loadWithRelaxedDot(usual: Isobit): Promise<Isobit | undefined> {
  const ib = await load({ relaxedDot: true });
  return ib.features.length > usual.features.length ? ib : undefined;
}
