// Loads the wasm build of limits.c.
import type { Host } from './host.js';

export async function loadDotProducts(host: Host) {
  const { instance } = await WebAssembly.instantiate(await host.read('limits.wasm'));
  return instance.exports.dot_products as (integers: number, floats: number) => void;
}
