// Public models give the digests of tests/golden/public_models.inc in the package too.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, test } from 'node:test';

import { load } from 'isobit';

import { hex } from './support/golden.js';
import { read } from './support/golden-list.js';
import { noModel, publicModel } from './support/models.js';

const rows = String(await read('tests/golden/public_models.inc')).matchAll(
  /^OUTPUTS\((\w+), "(\w+)", "(\w*)", (\d+), 0x(\w+)\)/gm,
);
const cases = [...rows].map(([, name, model, signature, length, digest]) => ({
  name,
  file: `${model}.tflite`,
  signature: signature || undefined,
  length: Number(length),
  digest,
}));

const TEETH = {
  float32: [Float32Array, (tooth) => tooth / 256],
  int32: [Int32Array, (tooth) => (tooth + 5) % 16],
  int8: [Int8Array, (tooth) => tooth],
  uint8: [Uint8Array, (tooth) => tooth],
};

function sawtooth(input, length) {
  const shape = length ? input.shape.with(-1, length) : input.shape;
  const [Type, value] = TEETH[input.dtype];
  const count = shape.reduce((a, b) => a * b, 1);
  return { data: new Type(count).map((_, i) => value((i * 7) % 251)), shape };
}

test('the digests are all there', () => assert.equal(cases.length, 15));

for (const threads of [1, 3]) {
  const ib = await load({ threads });
  after(() => ib.stopThreads());
  for (const { name, file, signature, length, digest } of cases) {
    test(
      `${name} gives its digest with ${threads} of wasm's threads`,
      { skip: noModel(file) },
      () => {
        assert.deepEqual([ib.backend, ib.threads], ['wasm_simd', threads]);
        const model = ib.loadModel(readFileSync(publicModel(file)), { signature });
        const outputs = model.run(model.inputs.map((input) => sawtooth(input, length)));
        assert.equal(hex(outputs.reduce((sum, { data }) => ib.digest(data, sum), 0)), digest);
        model.dispose();
      },
    );
  }
}

const ib = await load();
for (const file of ['blazeface.tflite', 'face_detection_sparse.tflite', 'silero_vad.onnx']) {
  test(`${file} loads with its totalMemory as the limit`, { skip: noModel(file) }, () => {
    const bytes = readFileSync(publicModel(file));
    const unlimited = ib.loadModel(bytes);
    unlimited.dispose();
    const limited = ib.loadModel(bytes, { memoryLimit: unlimited.totalMemory });
    assert.equal(limited.totalMemory, unlimited.totalMemory);
    limited.dispose();
  });
}
