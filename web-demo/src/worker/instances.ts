import { load } from 'isobit';

/** On wasm_simd, unless this browser has no SIMD. */
export const defaultInstance = load();
export const scalarInstance = defaultInstance.then(() => load({ backend: 'scalar' }));
