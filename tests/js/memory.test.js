import assert from 'node:assert/strict';
import { test } from 'node:test';

import { load } from 'isobit';

import { noSharedModels, read, SHARED_MODELS } from './support/golden-list.js';
import { assertFails, assertSameBits, fashion, runInNode } from './support/helpers.js';

const unit = { scale: 1, zeroPoint: 0 };

for (const threads of [1, 2]) {
  test(`results, operators, tensors and models survive memory growth, on ${threads} thread(s)`, async () => {
    const ib = await load({ threads });
    const result = ib.sqrt([4, 9]);
    const tensor = ib.tensor([4, 9]);
    const negate = ib.quantizedUnary('neg', { input: unit, output: unit });
    const model = ib.loadModel(fashion.bytes);
    const [output] = model.run([fashion.input]);

    const before = ib.memoryBytes;
    const large = ib.tensor(1 << 22);
    assert.ok(ib.memoryBytes > before);
    assert.ok(
      ib
        .exp(large, { out: large })
        .read()
        .every((value) => value === 1),
    );

    assertSameBits(result, Float32Array.of(2, 3));
    assertSameBits(ib.sqrt(tensor).read(), result);
    assertSameBits(negate([5]), Int8Array.of(-5));
    assertSameBits(output, fashion.output);
    assertSameBits(model.run([fashion.input])[0], fashion.output);
  });
}

test('memory is flat over 100,000 calls and runs, with no clean-up', async () => {
  const ib = await load();
  const model = ib.loadModel(await read('tests/golden/layers/dense_a/model.tflite'));
  const input = new Int8Array(model.inputs[0].shape.reduce((a, b) => a * b));
  const x = new Float32Array(64);
  const frame = (i) => {
    const q = ib.quantize(ib.scale(ib.tanh(x), [1, 2]), unit);
    model.run([input]);
    if (i % 10) return;
    ib.concat(ib.split(q, { shape: [8, 8], parts: 2 }));
    ib.quantizedUnary('abs', { input: unit, output: unit })(q);
    ib.topK(
      ib.imageToInput(
        { data: new Uint8Array(16), width: 2, height: 2 },
        { dtype: 'float32', shape: [3, 3] },
        { normalization: 'unit' },
      ),
      2,
    );
    assert.throws(() => ib.quantize(x, { scale: [1, 0] }));
  };
  frame(0);
  // Without this, a leak could hide in the memory that is free at the start.
  for (const start = ib.memoryBytes; ib.memoryBytes === start;)
    frame.filler = [frame.filler, ib.tensor(1024)];
  const before = ib.memoryBytes;
  for (let i = 0; i < 100_000; i++) frame(i);
  assert.equal(ib.memoryBytes, before);
});

test('memory does not grow with the length of a plain array', async () => {
  const ib = await load();
  const before = ib.memoryBytes;
  const x = new Float32Array(4_000_000).fill(1);
  const q = ib.quantize(
    ib.log(ib.scale(x, [1, 2], { out: x }), { strict: true }),
    ib.chooseEncoding(x),
  );
  ib.softmax(x, { shape: [4000, 1000], mode: 'fast', out: x });
  ib.concat(ib.split(q, { shape: [1_000_000, 4], parts: 2, input: unit, outputs: [unit, unit] }));
  ib.topK(ib.dequantize(q, { scale: [1, 2], shape: [2, 2_000_000], axis: 0 }), 3);
  assert.equal(ib.memoryBytes, before);
});

test('dispose frees tensors and models, and using them afterwards is an error', async () => {
  const ib = await load();
  const cycle = () => {
    const owners = [ib.tensor(100_000), ib.loadModel(fashion.bytes)];
    assert.throws(() => ib.quantize(owners[0], { scale: 0 }));
    assert.throws(() => ib.loadModel(fashion.bytes.subarray(0, 40_000)));
    for (const owner of [...owners, ...owners]) owner.dispose();
    return owners;
  };
  const [tensor, model] = cycle();
  cycle();
  const before = ib.memoryBytes;
  for (let i = 0; i < 200; i++) cycle();
  assert.equal(ib.memoryBytes, before);
  for (const use of [
    () => tensor.read(),
    () => ib.exp(tensor),
    () => model.run([fashion.input]),
    () => model.reset(),
  ]) {
    assertFails(use, 'DISPOSED');
  }
});

test('forgotten tensors and models are freed when they are collected', async () => {
  const growth = await runInNode(
    `import { load } from 'isobit';
     import { readFileSync } from 'node:fs';
     const ib = await load();
     const sizes = [];
     for (let i = 0; i < 30; i++) {
       ib.tensor(1 << 20);
       for (let j = 0; j < 8; j++) ib.loadModel(readFileSync('models/fashion/model.tflite'));
       sizes.push(ib.memoryBytes);
       gc();
       await new Promise((resolve) => setTimeout(resolve, 2));
     }
     console.log(sizes.at(-1) / sizes[0]);`,
    ['--expose-gc'],
  );
  assert.ok(Number(growth) < 4, growth);
});

const MIB = 2 ** 20;

test("a freed tensor's memory is reused for a larger one, though both would not fit", async () => {
  const ib = await load();
  ib.tensor(1000 * MIB, { dtype: 'uint8' }).dispose();
  ib.tensor(1100 * MIB, { dtype: 'uint8' }).dispose();
  assert.ok(ib.memoryBytes < 1200 * MIB, `${ib.memoryBytes}`);
});

test('ever larger images need only the memory of the largest', async () => {
  const ib = await load();
  const all = new Uint8Array(108e6);
  for (const height of [1000, 2000, 4000, 9000]) {
    const image = { data: all.subarray(0, 12_000 * height), width: 12_000, height };
    ib.imageToInput(image, { dtype: 'uint8', shape: [8, 8] });
  }
  assert.ok(ib.memoryBytes < 1.2 * all.length, `${ib.memoryBytes}`);
});

test('memory grows in few steps for many small tensors', async () => {
  const ib = await load();
  const sizes = new Set();
  const kept = Array.from({ length: 200_000 }, () => {
    sizes.add(ib.memoryBytes);
    return ib.tensor(64);
  });
  assert.ok(ib.memoryBytes > kept.length * 256 && sizes.size < 50, `${sizes.size} steps`);
});

test('loading a model does not copy its file into wasm memory', async () => {
  const ib = await load();
  const model = ib.loadModel(Buffer.concat([fashion.bytes, Buffer.alloc(32 * MIB)]));
  assertSameBits(model.run([fashion.input])[0], fashion.output);
  assert.ok(ib.memoryBytes < 4 * MIB, `${ib.memoryBytes}`);
});

test('tensors and models have the method that `using` calls', async () => {
  const ib = await load();
  const [tensor, model] = [ib.tensor(1), ib.loadModel(fashion.bytes)];
  tensor[Symbol.dispose]();
  model[Symbol.dispose]();
  assertFails(() => tensor.read(), 'DISPOSED');
  assertFails(() => model.reset(), 'DISPOSED');
});

test('a tensor checks what it is given, and belongs to one instance', async () => {
  const [ib, other] = [await load(), await load()];
  const tensor = ib.tensor(2, { dtype: 'int64' });
  assert.deepEqual([tensor.dtype, tensor.length], ['int64', 2]);
  assertSameBits(tensor.read(), new BigInt64Array(2));
  tensor.write([1, 2n ** 60n]);
  assertSameBits(ib.tensor(tensor).read(new BigInt64Array(2)), BigInt64Array.of(1n, 2n ** 60n));
  assertFails(() => tensor.write([1]), 'SHAPE');
  assertFails(() => tensor.write(new Int32Array(2)), 'TYPE');
  assertFails(() => other.exp(ib.tensor(2)), 'ARGUMENT', /another instance/);
});

test('mobilenet_v2_int8 fits in 20 MiB of wasm memory', { skip: noSharedModels }, async (t) => {
  const ib = await load();
  const model = ib.loadModel(await read(`${SHARED_MODELS}/mobilenet_v2_int8/model.tflite`));
  const image = { data: new Uint8Array(640 * 480 * 4), width: 640, height: 480 };
  model.run([ib.imageToInput(image, model.inputs[0])]);
  t.diagnostic(`${(ib.memoryBytes / 2 ** 20).toFixed(1)} MiB`);
  assert.ok(ib.memoryBytes <= 20 * 2 ** 20);
});
