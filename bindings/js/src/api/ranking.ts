// Top-k selection.
import { FLOAT16, FLOAT32 } from '../core/arrays.js';
import { fail } from '../core/errors.js';
import { integer, rejectMapArguments } from '../core/options.js';
import { type Runtime, WORD_BYTES } from '../core/runtime.js';
import { slice } from '../core/stream.js';
import { getElements, type Input, type Operand, toOperand } from '../core/tensor.js';

export interface Ranking {
  /** The `k` largest values, largest first. Of equal values the earlier comes first; NaNs come last. */
  topK(values: Input, k: number): { index: number; value: number }[];
}

/** Each round sorts the best k again, so it reads enough new values to amortize that. */
const NEW_VALUES_PER_BEST = 64;

/** The indices of the best `k` of values that are in wasm memory. */
export function rank(runtime: Runtime, { type, pointer, length }: Operand, k: number): number[] {
  return runtime.scope(() => {
    const indices = runtime.temporary(k * WORD_BYTES);
    runtime.check(runtime.wasm.isobit_top_k(type.id, pointer, length, indices, k, runtime.error));
    return runtime.words(indices, k);
  });
}

/** Each round ranks the best so far, followed by the next chunk of values. */
function rankInRounds(runtime: Runtime, source: Operand, k: number): number[] {
  const { type, length } = source;
  const all = getElements(runtime, source);
  const step = Math.max(k * NEW_VALUES_PER_BEST, runtime.stagingBytes / type.size);
  const pointer = runtime.temporary(Math.min(k + step, length) * type.size);
  let best: number[] = [];
  for (let start = 0; start < length; start += step) {
    const count = Math.min(step, length - start);
    const bestValues = best.map((index) => all[index] ?? 0);
    const candidates = runtime.view(type, pointer, best.length + count);
    candidates.set(bestValues);
    candidates.set(slice(all, start, count), best.length);
    const indices = rank(runtime, { ...source, pointer, length: candidates.length }, k);
    best = indices.map((index) => best[index] ?? start + index - best.length);
  }
  return best;
}

function topK(runtime: Runtime, values: unknown, k: number, extra?: unknown) {
  rejectMapArguments(extra, 'topK');
  const source = toOperand(runtime, values, 'values', FLOAT32);
  if (source.type === FLOAT16)
    fail('TYPE', 'values is float16, but topK takes float32 or integers');
  const resultCount = Math.min(integer(k, 'ARGUMENT', 'k', 0), source.length);
  const best = (source.array ? rankInRounds : rank)(runtime, source, resultCount);
  const all = getElements(runtime, source);
  return best.map((index) => ({ index, value: Number(all[index]) }));
}

export function createRanking(runtime: Runtime): Ranking {
  return runtime.methods({ topK }) as Ranking;
}
