// Records that earlier releases wrote. They are fixtures: never regenerate them.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { load } from 'isobit';

import { root } from '../js/support/golden-list.js';
import { run } from '../js/support/helpers.js';
import { parseShaped } from '../onnx/support/tools.js';

const ib = await load();

test('they verify in the CLI, natively and in Node', async () => {
  for (const [program, ...args] of [
    ['build/native/isobit'],
    [process.execPath, 'dist/bin/isobit.mjs'],
  ]) {
    const report = await run(program, [...args, 'verify', 'tests/records']);
    assert.match(report, /^(\d+) records: \1 the same/m);
  }
});

for (const format of [1, 2]) {
  const directory = join(root, `tests/records/format-${format}`);
  const readSibling = (path) => readFileSync(join(directory, path));

  for (const name of readdirSync(directory).filter((file) => file.endsWith('.record'))) {
    const record = ib.parseRecord(readSibling(name));
    const paths = record.entries
      .filter((entry) => entry.kind === 'input' && entry.case === 0 && entry.step === 0)
      .map(({ path }) => path);
    // Only the CLI and the demo apply a record's `preprocessing` line.
    if (paths.some((path) => path && !path.endsWith('.npy'))) continue;

    test(`format-${format}/${name} verifies in JavaScript`, () => {
      const arrays = paths.map((path) => (path ? parseShaped(readSibling(path)) : undefined));
      const verdict = ib.verify(record.text, readSibling(record.entries[0].path), {
        inputs: format === 1 ? arrays.map((array) => array?.data) : arrays,
        externalData: readSibling,
      });
      assert.ok(verdict.same, verdict.message);
      assert.deepEqual([record.format, verdict.replay.batchInvariant], [format, false]);
    });
  }
}
