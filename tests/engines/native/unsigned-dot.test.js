// The option that lets x86 use its dot product of bytes, which is exact only with AVX-VNNI.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { cpuFlags } from '../../../scripts/lib/skips.js';
import { noDigests } from '../../onnx/support/public.js';
import { onThisCpu, passed, runGuest, THIS_CPU, v8 } from '../support/engines.js';
import { noRelaxedDot } from '../support/relaxed-functions.js';
import { checkCold, checkWarming, ENGINES } from '../support/tiers.js';

const options = { relaxedDot: true };
const flags = cpuFlags();
// With AVX-VNNI-INT8 an engine may multiply signed bytes instead.
const hasUnsignedDot = flags.includes('avx_vnni') && !flags.includes('avx_vnni_int8');
const skip = noRelaxedDot || (!hasUnsignedDot && 'this CPU has no AVX-VNNI, or a later kind');

test("V8's first tier gives the golden bits with it", { skip }, () =>
  checkCold(ENGINES.V8, THIS_CPU, 'all', options),
);

test('V8 gives them before and after it optimises', { skip }, () =>
  checkWarming(ENGINES.V8, THIS_CPU, 'all', options),
);

for (const name of ['minilm_int8', 'resnet18_qdq']) {
  test(`${name} gives its digests with it`, { skip: skip || noDigests(name) }, async () => {
    const { results } = await runGuest(onThisCpu('node'), 'onnx', { name, options });
    assert.deepEqual(results, [['relaxed_dot']]);
  });
}

test(
  'it stays off where products saturate',
  { skip: process.arch !== 'x64' && 'it needs x86' },
  async () => {
    const { results } = await runGuest(v8(THIS_CPU, ['--no-enable-avx']), 'golden', {
      items: 'few',
      options,
    });
    assert.deepEqual(results, [passed([])]);
  },
);

for (const engine of ['bun', 'deno']) {
  test(`asking for it changes no bit in ${engine}`, async () => {
    const settings = { items: 'all', options: { ...options, threads: 2 }, passes: 2 };
    const { results } = await runGuest(onThisCpu(engine), 'golden', settings);
    assert.deepEqual(results, Array(2).fill(passed(results[0].features, 2)));
  });
}
