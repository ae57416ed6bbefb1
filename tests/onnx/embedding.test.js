// One sentence has one embedding: in Node, in Chromium, in Python and on NEON.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';

import { PROGRAMS, PYTHON, python, root, unbuilt } from '../cli/support/programs.js';
import { chromiumPath, launchChromium, serve } from '../js/support/browser.js';
import { run } from '../js/support/helpers.js';
import { noModel, publicModel } from '../js/support/models.js';

const NAME = 'minilm_int8.onnx';
const MODEL = publicModel(NAME);
const skip = noModel(NAME);

// "The same input gives the same bits everywhere."
const IDS = [101, 1996, 2168, 7953, 3957, 1996, 2168, 9017, 7249, 1012, 102];
const INPUTS = {
  input_ids: IDS,
  attention_mask: IDS.map(() => 1),
  token_type_ids: IDS.map(() => 0),
};
// From NumPy: the model's output by tools/onnx/reference, and its normalized mean by docs/vectors.md.
const EXPECTED = { tokens: 2574731022, embedding: 2549246178 };

/** Runs in Node and in a page, so it must not capture any variable. */
async function embed({ entry, url, bytes, inputs }) {
  const ib = await (await import(entry)).load();
  const model = ib.loadModel(bytes ?? (await (await fetch(url)).arrayBuffer()));
  const shaped = Object.entries(inputs).map(([key, data]) => [
    key,
    { data, shape: [1, data.length] },
  ]);
  const tokens = model.run(Object.fromEntries(shaped)).last_hidden_state;
  const embedding = ib.normalize(ib.mean(tokens, { axis: 1 }));
  return { tokens: ib.digest(tokens.data), embedding: ib.digest(embedding.data) };
}

test('the embedding has its digest in Node', { skip }, async () => {
  const bytes = readFileSync(MODEL);
  assert.deepEqual(await embed({ entry: 'isobit', bytes, inputs: INPUTS }), EXPECTED);
});

const noChromium = !chromiumPath && 'Chromium is not installed';

test('the embedding has its digest in Chromium', { skip: skip || noChromium }, async (t) => {
  const directories = { '/dist/': join(root, 'dist'), '/models/': dirname(MODEL) };
  const server = await serve(directories, { pages: { '/': '<!doctype html>' } });
  t.after(() => server.close());
  const browser = await launchChromium();
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(`${server.url}/`);
  const options = { entry: '/dist/index.js', url: `/models/${NAME}`, inputs: INPUTS };
  assert.deepEqual(await page.evaluate(embed, options), EXPECTED);
});

test('the embedding has its digest in Python', { skip }, async () => {
  const source = `import isobit, json, sys
inputs = {name: [row] for name, row in json.loads(sys.argv[2]).items()}
tokens = isobit.Model(sys.argv[1]).run(inputs)["last_hidden_state"]
embedding = isobit.normalize(isobit.mean(tokens, axis=1))
print(json.dumps({"tokens": isobit.digest(tokens), "embedding": isobit.digest(embedding)}))`;
  const env = { ...process.env, PYTHONPATH: join(root, 'bindings/python') };
  const printed = await run(PYTHON, ['-c', source, MODEL, JSON.stringify(INPUTS)], { env });
  assert.deepEqual(JSON.parse(printed), EXPECTED);
});

// The CLI does no pooling. The C tests check the summation order of `mean` and `normalize` on NEON.
test("the model's output has its digest on NEON", { skip: skip || unbuilt('qemu') }, () => {
  python(`for name, row in ${JSON.stringify(INPUTS)}.items(): np.save(name, np.int64([row]))`);
  const files = Object.keys(INPUTS).map((name) => `${name}=${name}.npy`);
  const { backend, outputs } = PROGRAMS.qemu.json(0, 'run', MODEL, ...files);
  assert.deepEqual([backend, parseInt(outputs[0].digest, 16)], ['neon', EXPECTED.tokens]);
});
