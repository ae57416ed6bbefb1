// Frameworks wrap what they hold in proxies, and call its methods on those.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { isProxy, reactive, readonly, ref } from '@vue/reactivity';
import { load } from 'isobit';

import { assertFails, assertSameBits, fashion } from './support/helpers.js';

const WRAPPERS = {
  "Vue's ref": (value) => ref(value).value,
  "Vue's reactive": (value) => reactive({ value }).value,
  "Vue's readonly": readonly,
  'a bare Proxy': (value) => new Proxy(value, {}),
};

test('Vue does wrap tensors and models', async () => {
  const ib = await load();
  assert.ok(
    [ib, ib.tensor(1), ib.loadModel(fashion.bytes)].every((value) => isProxy(ref(value).value)),
  );
});

for (const [name, wrap] of Object.entries(WRAPPERS)) {
  test(`tensors work inside ${name}`, async () => {
    const ib = wrap(await load());
    const raw = ib.tensor(2);
    const tensor = wrap(raw);
    tensor.write(wrap([4, 9]));
    assert.equal(ib.sqrt(tensor, wrap({ out: tensor })).length, 2);
    assert.equal(ib.neg(raw, { out: tensor }), tensor);
    assertSameBits(tensor.read(), Float32Array.of(-2, -3));
    assertSameBits(ib.concat(wrap([raw, tensor])).read(), Float32Array.of(-2, -3, -2, -3));
    tensor.dispose();
    raw.dispose();
    assertFails(() => raw.read(), 'DISPOSED');
  });

  test(`models, their descriptions and records work inside ${name}`, async () => {
    const ib = wrap(await load());
    const raw = ib.loadModel(fashion.bytes);
    const model = wrap(raw);
    const image = ib.imageToInput(
      wrap({ data: fashion.input, width: 28, height: 28 }),
      model.inputs[0],
    );
    assertSameBits(model.run(wrap({ picture: image })).probabilities, fashion.output);
    const shaped = { data: ib.tensor(image), shape: model.inputs[0].shape };
    assertSameBits(model.run(wrap([shaped]))[0].data, fashion.output);
    assert.deepEqual(model.trace([image]), raw.trace([image]));
    assert.ok(model.profile([image]).length > 0);
    const record = wrap(ib.record(fashion.bytes, wrap({ inputs: { picture: image } })));
    assert.ok(ib.verify(record.text, fashion.bytes, { inputs: [image] }).same);
    model.reset();
    model.dispose();
    assertFails(() => raw.run([image]), 'DISPOSED');
  });
}
