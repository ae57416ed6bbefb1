// The public models give their expected digests: outputs, traces, decoding steps and streams.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { load } from 'isobit';

import { PROGRAMS, unbuilt } from '../cli/support/programs.js';
import { assertSameBits, seeded } from '../js/support/helpers.js';
import { noModel } from '../js/support/models.js';
import { checkDigests, loadPublic, noDigests } from './support/public.js';
import { runTool, THOROUGH } from './support/tools.js';

const QUICK = ['minilm_int8', 'minilm_f32', 'silero_vad', 'resnet18_qdq', 'ppocr_det'];
const NAMES = THOROUGH ? [...QUICK, 'whisper_encoder', 'whisper_decoder'] : QUICK;
const IN_WASM = [{ threads: 1 }, { threads: 3 }, ...(THOROUGH ? [{ backend: 'scalar' }] : [])];

for (const name of NAMES) {
  const skip = noDigests(name);
  const check = (...options) => runTool('public_models.py', name, ...options);
  for (const options of IN_WASM) {
    test(`${name} has its digests in wasm, with ${JSON.stringify(options)}`, { skip }, async () =>
      checkDigests(await load(options), name),
    );
  }
  test(`${name} has its digests on the native backends`, { skip }, async (t) => {
    t.diagnostic(await check(...(THOROUGH ? [] : ['--without=scalar'])));
  });
  if (!THOROUGH) continue;
  test(`${name} has its digests in the NumPy reference`, { skip }, () => check('--numpy'));
  test(`${name} has its digests on NEON`, { skip: skip || unbuilt('qemu') }, () =>
    check('--threads=3', '--command', PROGRAMS.qemu.command.join(' ')),
  );
}

/** Rows of tokens, padded on the right under a mask. */
function makeBatch(...rows) {
  const length = Math.max(...rows.map((row) => row.length));
  const padded = (value) => ({
    data: rows.flatMap((row) =>
      Array.from({ length }, (_, i) => (i < row.length ? value(row[i]) : 0)),
    ),
    shape: [rows.length, length],
  });
  const [input_ids, attention_mask, token_type_ids] = [(id) => id, () => 1, () => 0].map(padded);
  return { input_ids, attention_mask, token_type_ids };
}

const random = seeded(1);
const makeSentence = (length) => Array.from({ length }, () => 1000 + Math.floor(random() * 29_000));

for (const name of ['minilm_f32', 'minilm_int8']) {
  test(
    `${name} gives a sentence the same bits alone and in a padded batch`,
    { skip: noModel(`${name}.onnx`) },
    async () => {
      const model = loadPublic(await load(), name);
      const rows = [11, 37, 1, 17].map(makeSentence);
      const { data, shape } = model.run(makeBatch(...rows)).last_hidden_state;
      for (const [i, row] of rows.entries()) {
        const alone = model.run(makeBatch(row)).last_hidden_state.data;
        assertSameBits(data.subarray(i * shape[1] * shape[2]).subarray(0, alone.length), alone);
      }
    },
  );
}

const skip = noModel('minilm_int8.onnx');

test('minilm_int8 takes 128 tokens in 48 MiB of wasm memory', { skip }, async (t) => {
  const ib = await load();
  loadPublic(ib, 'minilm_int8').run(makeBatch(makeSentence(128)));
  t.diagnostic(`${(ib.memoryBytes / 2 ** 20).toFixed(1)} MiB`);
  assert.ok(ib.memoryBytes <= 48 * 2 ** 20, `${ib.memoryBytes} bytes`);
});

const [RUNS, MAX_LENGTH] = THOROUGH ? [2000, 128] : [200, 16];

test(`memory is flat over ${RUNS} runs of shuffled lengths`, { skip }, async () => {
  const ib = await load();
  const model = loadPublic(ib, 'minilm_int8');
  model.run(makeBatch(makeSentence(MAX_LENGTH)));
  // Without this, a leak could hide in the memory that is free at the start.
  const [filler, start] = [[], ib.memoryBytes];
  while (ib.memoryBytes === start) filler.push(ib.tensor(1024));
  filler.push(ib.tensor((ib.memoryBytes - start - 2 ** 17) / 4));
  const before = ib.memoryBytes;
  for (let run = 0; run < RUNS; run++)
    model.run(makeBatch(makeSentence(Math.ceil(random() * MAX_LENGTH))));
  assert.equal(ib.memoryBytes, before);
  for (const tensor of filler) tensor.dispose();
});
