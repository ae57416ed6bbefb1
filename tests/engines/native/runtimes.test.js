import assert from 'node:assert/strict';
import { test } from 'node:test';

import { onThisCpu, passed, runGuest } from '../support/engines.js';

// They all accept the relaxed dot product, and on x86 it is not the one that isobit needs.
const features = process.arch === 'arm64' ? ['relaxed_dot'] : [];

for (const engine of ['node', 'bun', 'deno']) {
  for (const threads of [1, 2]) {
    test(`the golden tests pass in the newest ${engine}, with threads: ${threads}`, async () => {
      const settings = { items: 'all', options: { threads } };
      const { results } = await runGuest(onThisCpu(engine), 'golden', settings);
      assert.deepEqual(results, [passed(features, threads)]);
    });
  }
}

test("where Safari 26.2's threads would trap, it runs on one", async () => {
  const resize = async (engine, options) =>
    (await runGuest(engine, 'resize', { options })).results[0];
  const { digests } = await resize({ command: [process.execPath] });
  const safari = onThisCpu('safari-26.2');
  assert.deepEqual(await resize(safari, { threads: 2 }), { threads: 1, digests });
  assert.deepEqual(await resize(safari, { threads: 2, backend: 'scalar' }), {
    threads: 2,
    digests,
  });
  assert.deepEqual(await resize(onThisCpu('bun'), { threads: 2 }), { threads: 2, digests });
});
