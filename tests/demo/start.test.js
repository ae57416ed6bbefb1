import assert from 'node:assert/strict';
import { test } from 'node:test';

import { capture } from '../../scripts/lib/shell.js';
import { referenceTrace } from './support.js';

test("npm start prints LiteRT's digest for each image, on wasm and on each native backend", () => {
  const rows = capture(['npm', 'start']).split('\n');
  const words = (start) => rows.find((row) => row.startsWith(`${start} `)).split(/ +/);
  const native = capture(['build/native/isobit', 'info', '--backends']).trim().split('\n');
  const backends = words('image').slice(3);
  assert.deepEqual(backends.toSorted(), ['wasm_simd', ...native].sort());

  for (const [sample, digests] of Object.entries(referenceTrace)) {
    assert.deepEqual(
      words(sample).slice(-backends.length),
      backends.map(() => digests.at(-1)),
    );
  }
  assert.equal(words('ankle-boot-2')[1], 'sandal');
  assert.equal(words('time').filter((word) => Number(word) > 0).length, backends.length);
});
