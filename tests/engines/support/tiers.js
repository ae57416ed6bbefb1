// Golden tests with relaxed_dot, which check in the engine's log which compiler tier ran them.
import assert from 'node:assert/strict';

import { javaScriptCore, passed, runGuest, v8 } from './engines.js';
import { relaxedFunctions } from './relaxed-functions.js';

const V8_LOG = '--trace-wasm-compilation-times';
const JSC_LOG = { dumpOMGDisassembly: 1 };
export const V8_OPTIMISES_SOON = ['--wasm-sync-tier-up', '--wasm-tiering-budget=300000'];

/**
 * Each engine with its first tiers alone; and made to optimise soon, on the calling thread. `optimised`
 * finds the functions' numbers in its log.
 */
export const ENGINES = {
  V8: {
    cold: (cpu) => v8(cpu, [V8_LOG, '--liftoff-only']),
    warming: (cpu) => v8(cpu, [V8_LOG, ...V8_OPTIMISES_SOON]),
    optimised: /^Compiled function \w+#(\d+) using TurboFan/gm,
  },
  JavaScriptCore: {
    cold: (cpu) => javaScriptCore(cpu, { ...JSC_LOG, useOMGJIT: 0 }),
    warming: (cpu) =>
      javaScriptCore(cpu, {
        ...JSC_LOG,
        useConcurrentJIT: 0,
        thresholdForOMGOptimizeAfterWarmUp: 5000,
      }),
    optimised: /^Generated OMG functionIndexSpace:\((\d+)\)/gm,
  },
};

export function optimisedLoops(engine, log) {
  const logged = Array.from(log.matchAll(engine.optimised), ([, index]) => Number(index));
  return relaxedFunctions.filter(({ index }) => logged.includes(index));
}

export async function checkCold(engine, cpu, items, options) {
  const { results, log } = await runGuest(engine.cold(cpu), 'golden', { items, options });
  assert.deepEqual(results, [passed(['relaxed_dot'])]);
  assert.deepEqual(optimisedLoops(engine, log), []);
}

/** The loops change tier during the first pass, and the second runs on their optimised code. */
export async function checkWarming(engine, cpu, items, options) {
  const { results, log } = await runGuest(engine.warming(cpu), 'golden', {
    items,
    options,
    passes: 2,
  });
  assert.deepEqual(results, Array(2).fill(passed(['relaxed_dot'])));
  assert.deepEqual(
    optimisedLoops(engine, log.slice(0, log.indexOf('\nresult: '))),
    relaxedFunctions,
  );
}
