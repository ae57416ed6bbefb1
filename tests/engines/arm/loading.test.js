import assert from 'node:assert/strict';
import { test } from 'node:test';

import { noSharedModels } from '../../js/support/golden-list.js';
import { noDigests } from '../../onnx/support/public.js';
import { CPUS, javaScriptCore, passed, runGuest, v8 } from '../support/engines.js';
import { noRelaxedDot, relaxedFunctions } from '../support/relaxed-functions.js';
import { ENGINES, optimisedLoops } from '../support/tiers.js';

const cpu = CPUS['with SDOT'];
const getResults = async (...args) => (await runGuest(...args)).results;

for (const [name, engine] of Object.entries({ V8: v8(cpu), JavaScriptCore: javaScriptCore(cpu) })) {
  test(`threads use relaxed_dot in ${name} on ARM`, { skip: noRelaxedDot }, async () => {
    const results = await getResults(engine, 'golden', { items: 'few', options: { threads: 2 } });
    assert.deepEqual(results, [passed(['relaxed_dot'], 2)]);
  });
}

test(
  'loadSync has relaxed_dot, and the option or a given module turns it off',
  { skip: noRelaxedDot },
  async () => {
    assert.deepEqual(await getResults(v8(cpu), 'entries'), [
      { sync: ['relaxed_dot'], off: [], module: [] },
    ]);
  },
);

for (const { index, offsets } of relaxedFunctions) {
  test(`an engine that miscompiles the relaxed loop ${index} gets plain SIMD`, async () => {
    const results = await getResults(v8(cpu), 'miscompiled', { offsets });
    assert.deepEqual(results, [[['wasm_simd'], ['wasm_simd']]]);
  });
}

test(
  'MobileNet gives its golden bits with relaxed_dot',
  { skip: noRelaxedDot || noSharedModels },
  async () => {
    assert.deepEqual(await getResults(v8(cpu), 'golden', { items: 'mobilenet' }), [
      passed(['relaxed_dot']),
    ]);
  },
);

test(
  'MiniLM gives its digests with relaxed_dot',
  { skip: noRelaxedDot || noDigests('minilm_int8') },
  async () => {
    const { results, log } = await runGuest(ENGINES.V8.warming(cpu), 'onnx', {
      name: 'minilm_int8',
    });
    assert.deepEqual(results, [['relaxed_dot']]);
    assert.notDeepEqual(optimisedLoops(ENGINES.V8, log), []);
  },
);
