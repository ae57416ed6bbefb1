// The generator in WebAssembly, against the native one. tests/python/test_generator.py has the oracles.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';

import { load } from 'isobit';

import { PYTHON } from '../cli/support/programs.js';
import { assertFails, assertSameBits, BACKENDS, run } from '../js/support/helpers.js';
import { noModel, publicModel } from '../js/support/models.js';

const directory = mkdtempSync(join(tmpdir(), 'isobit-generator-'));
after(() => rmSync(directory, { recursive: true }));
const getPath = (name) => join(directory, name);
const runPython = (...args) =>
  run(PYTHON, args, { env: { ...process.env, PYTHONPATH: 'bindings/python' } });

await runPython('tests/python/language_models.py', directory);
copyFileSync(getPath('gqa.onnx'), getPath('model.onnx'));
const completions = JSON.parse(readFileSync(getPath('completions.json'), 'utf8'));
const ib = await load();
const loadModel = (kind, instance = ib) =>
  instance.loadModel(readFileSync(getPath(`${kind}.onnx`)));

for (const backend of BACKENDS) {
  test(`${backend} samples and verifies the 200 tokens that Python does`, async () => {
    const instance = await load({ backend });
    const options = { temperature: 1.5, topK: 200, topP: 0.95, seed: 2 ** 32 - 1 };
    for (const [kind, expected] of Object.entries(completions)) {
      const generator = loadModel(kind, instance).createGenerator();
      assert.equal(generator.findMismatch([1, 2, 3], expected, options), -1);
      assert.equal(
        generator.findMismatch([1, 2, 3], expected.with(150, expected[150] ^ 1), options),
        150,
      );
      const prompt = BigInt64Array.of(1n, 2n, 3n);
      assert.deepEqual(
        [...generator.generate(prompt, { ...options, maxNewTokens: 200 })],
        expected,
      );
      assert.equal(generator.length, 203);
    }
  });
}

test('generation ends at a stop token or a full context', () => {
  const generator = loadModel('gqa').createGenerator();
  const tokens = [...generator.generate([1], { temperature: 2 })];
  assert.equal(tokens.length, generator.maxLength - 1);
  assertFails(() => generator.generate([], { maxNewTokens: 1 }).next(), 'LIMIT', /limit of 210/);
  generator.truncate(1);
  assert.deepEqual(
    [...generator.generate([], { temperature: 2, stopTokens: [tokens[5]] })],
    tokens.slice(0, tokens.indexOf(tokens[5]) + 1),
  );
});

test('errors leave the context and earlier logits unchanged', () => {
  const generator = loadModel('gqa').createGenerator();
  const logits = generator.append([5, 6]);
  for (const token of [-1, 300, 2 ** 32, 0.5, '1', undefined])
    assertFails(() => generator.append([1, token]), 'DATA', /\[1\]/);
  assertFails(() => generator.append('text'), 'ARGUMENT', /must be an array/);
  assertFails(() => generator.append(new Int32Array(209)), 'LIMIT', /limit of 210/);
  assertFails(() => generator.truncate(3), 'ARGUMENT', /length is 3/);
  const invalid = { temperature: -1, topP: 0, topK: 1.5, seed: -1, maxNewTokens: -1, top_k: 1 };
  for (const [name, value] of Object.entries(invalid))
    assertFails(() => generator.generate([1], { [name]: value }), 'ARGUMENT', new RegExp(name));
  assert.notDeepEqual(generator.append([7]), logits);
  generator.truncate(2);
  assertSameBits(generator.append([]), logits);
});

test('a generator and its model may be disposed of in either order', () => {
  const model = loadModel('gqa');
  const [first, second] = [model.createGenerator(), model.createGenerator()];
  const tokens = second.generate([1]);
  first.dispose();
  first.dispose();
  assertFails(() => first.append([1]), 'DISPOSED', /generator/);
  assert.equal(tokens.next().done, false);
  model.dispose();
  assertFails(() => tokens.next(), 'DISPOSED', /model/);
  assertFails(() => model.createGenerator(), 'DISPOSED', /model/);
  second.dispose();
});

test("Whisper's first step equals a run", { skip: noModel('whisper_decoder.onnx') }, () => {
  const model = ib.loadModel(readFileSync(publicModel('whisper_decoder.onnx')));
  const data = Float32Array.from({ length: 4 * 384 }, (_, i) => (i % 17) / 8 - 1);
  const inputs = { encoder_hidden_states: { data, shape: [1, 4, 384] } };
  const pasts = model.inputs
    .filter(({ name }) => name.startsWith('past'))
    .map(({ name }) => [name, { data: new Float32Array(), shape: [1, 6, 0, 64] }]);
  const { logits } = model.run({
    ...inputs,
    ...Object.fromEntries(pasts),
    input_ids: BigInt64Array.of(50257n),
    use_cache_branch: Uint8Array.of(0),
  });
  assertSameBits(model.createGenerator({ inputs }).append([50257]), logits.data);
  model.dispose();
});

test('the chat example replies to each line, until the context is full', () => {
  const chat = (input) =>
    spawnSync(process.execPath, ['examples/node/chat.js', directory], { input, encoding: 'utf8' });
  const { status, stdout } = chat('Hello\n');
  assert.equal(status, 0);
  assert.match(stdout, /^> .+\n> $/s);
  assert.doesNotMatch(stdout, /[^\P{Cc}\n\t]/u);
  assert.match(chat(`${'x'.repeat(210)}\n`).stderr, /limit of 210 tokens/);
});

test('WebAssembly restores the text that Python compressed, and detects corruption', async () => {
  const [input, compressed, output] = ['in.txt', 'out.bin', 'out.txt'].map(getPath);
  const decompress = () =>
    run(process.execPath, ['examples/node/decompress.js', directory, compressed, output]);
  for (const text of ['', "Same bits , everywhere: 東京 isn't <|im_end|>\r\n".repeat(8)]) {
    writeFileSync(input, text);
    await runPython('examples/python/compress.py', directory, input, compressed);
    await decompress();
    assert.equal(readFileSync(output, 'utf8'), text);
  }
  const bytes = readFileSync(compressed);
  bytes[20] ^= 1;
  writeFileSync(compressed, bytes);
  await assert.rejects(decompress(), /is corrupt/);
});
