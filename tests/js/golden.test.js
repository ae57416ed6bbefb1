import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { load } from 'isobit';

import { checkAllGolden, checkGolden } from './support/golden.js';
import {
  committedGolden,
  layers,
  noSharedModels,
  read,
  sharedModels,
  vectors,
} from './support/golden-list.js';
import { BACKENDS } from './support/helpers.js';

test('the golden data is all there', () => {
  assert.equal(vectors.length, 27);
  assert.ok(layers.length >= 42);
  for (const { name, cases } of [...layers, ...sharedModels]) assert.ok(cases.length, name);
  for (const { name, hasTrace } of sharedModels) assert.ok(hasTrace, name);
});

for (const backend of BACKENDS) {
  const ib = await load({ backend });
  const check = (item) =>
    test(item.name, async () => assert.deepEqual(await checkGolden(ib, item, read), []));

  describe(`golden data on ${backend}`, () => {
    test('it is the backend that runs', () => assert.equal(ib.backend, backend));
    committedGolden.forEach(check);
  });

  describe(`public models on ${backend}`, { skip: noSharedModels }, () => {
    sharedModels.forEach(check);
  });
}

test('fast results and the self-test are the same on both backends', async () => {
  const [simd, scalar] = await Promise.all(
    BACKENDS.map(async (backend) => checkAllGolden(await load({ backend }), vectors, read)),
  );
  assert.ok(simd.ok);
  assert.deepEqual({ ...scalar, backend: 'wasm_simd' }, simd);
});
