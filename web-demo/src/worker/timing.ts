const ROUND_MS = 3;
const BUDGET_MS = 200;

/** Receives the fraction of a task that is done. */
export type Progress = (fraction: number) => void;

/**
 * The mean time of `work` in milliseconds, over at least `budget` milliseconds. Browsers round the
 * clock to 0.1 or 1 ms, so that one short call cannot be timed.
 */
export function measureMeanTime(work: () => void, budget: number): number {
  const start = performance.now();
  let [calls, elapsed] = [0, 0];
  do {
    work();
    calls++;
    elapsed = performance.now() - start;
  } while (elapsed < budget);
  return elapsed / calls;
}

/** Times the implementations round-robin. The minimum over rounds filters out warm-up and noise. */
export function measureMinTimes(implementations: (() => void)[], progress: Progress): number[] {
  const start = performance.now();
  let best = implementations.map(() => Infinity);
  const budget = BUDGET_MS * implementations.length;
  for (let round = 0; round < 2 || performance.now() - start < budget; round++) {
    best = implementations.map((work, index) =>
      Math.min(best[index]!, measureMeanTime(work, ROUND_MS)),
    );
    progress((performance.now() - start) / budget);
  }
  return best;
}
