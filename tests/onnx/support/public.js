// Checks a model's expected digests in wasm. tools/onnx/public_models.py does so natively.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

import { SHARED } from '../../cli/support/programs.js';
import { noModel, publicModel } from '../../js/support/models.js';
import { parseShaped } from './tools.js';

const DIRECTORY = join(SHARED, 'onnx');
const read = (path) => readFileSync(join(DIRECTORY, path));
const getExpected = (name) => JSON.parse(read('index.json')).find((entry) => entry.name === name);

export const loadPublic = (ib, name, options) =>
  ib.loadModel(readFileSync(publicModel(`${name}.onnx`)), options);

/** A reason to skip the check of a model, or false. The decoder needs the encoder. */
export const noDigests = (name) =>
  noModel(`${name}.onnx`, `${name.replace('decoder', 'encoder')}.onnx`) ||
  (!existsSync(DIRECTORY) && '../shared/onnx is absent');

function loadInputs({ inputs }) {
  const toInput = (source) =>
    typeof source === 'string'
      ? parseShaped(read(source))
      : { data: source.values, shape: source.shape };
  return Object.fromEntries(
    Object.entries(inputs).map(([name, source]) => [name, toInput(source)]),
  );
}

function checkCases(ib, model, { cases }) {
  for (const testCase of cases) {
    const inputs = loadInputs(testCase);
    const expected = JSON.parse(read(testCase.trace));
    // The native check knows which values a trace may leave out.
    const traced = model
      .trace(inputs)
      .filter(({ name, nodePath }) => name in expected && !nodePath.includes('/'));
    assert.ok(traced.length > Object.keys(expected).length / 2, `${traced.length} values`);
    for (const { name, crc32 } of traced) assert.equal(crc32, expected[name], name);
    for (const [name, { data, shape }] of Object.entries(model.run(inputs))) {
      assert.deepEqual({ shape, crc32: ib.digest(data) }, testCase.outputs[name], name);
    }
  }
}

function checkStream(ib, model, { steps }) {
  const [WAVE_HEADER, HOP, WINDOW] = [44, 512, 576];
  const sound = new Uint8Array(read('inputs/speech.wav')).buffer;
  const samples = Float32Array.from(new Int16Array(sound, WAVE_HEADER), (level) => level / 32768);
  let state = { data: ib.tensor(2 * 128), shape: [2, 1, 128] };
  for (const [k, step] of steps.entries()) {
    const input = { data: samples.subarray(HOP * k, HOP * k + WINDOW), shape: [1, WINDOW] };
    const { output, stateN } = model.run({ input, state, sr: [16000] }, { resident: true });
    const actual = { output: output.data.read()[0], state_crc32: ib.digest(stateN.data.read()) };
    assert.deepEqual(actual, step, `step ${k}`);
    for (const { data } of [state, output]) data.dispose();
    state = stateN;
  }
}

let speech;

function encodeSpeech(ib) {
  const encoder = loadPublic(ib, 'whisper_encoder', { outputs: ['last_hidden_state'] });
  const { last_hidden_state } = encoder.run(loadInputs(getExpected('whisper_encoder').cases[0]));
  encoder.dispose();
  return last_hidden_state;
}

function checkDecoding(ib, model, { prompt, steps }) {
  const caches = model.inputs.map(({ name }) => name).filter((name) => name.startsWith('past'));
  const inputs = { encoder_hidden_states: (speech ??= encodeSpeech(ib)) };
  for (const name of caches) inputs[name] = { data: ib.tensor(0), shape: [1, 6, 0, 64] };
  let tokens = prompt;
  for (const [k, step] of steps.entries()) {
    inputs.input_ids = { data: tokens, shape: [1, tokens.length] };
    const outputs = model.run({ ...inputs, use_cache_branch: [k > 0] }, { resident: true });
    const logits = outputs.logits.data.read();
    tokens = [ib.topK(logits.subarray(-outputs.logits.shape[2]), 1)[0].index];
    assert.deepEqual({ logits_crc32: ib.digest(logits), token: tokens[0] }, step, `step ${k}`);
    for (const name of caches.filter((cache) => k === 0 || cache.includes('decoder'))) {
      const present = name.replace('past_key_values', 'present');
      [inputs[name], outputs[present]] = [outputs[present], inputs[name]];
    }
    for (const { data } of Object.values(outputs)) data.dispose();
  }
}

export function checkDigests(ib, name) {
  const check = { silero_vad: checkStream, whisper_decoder: checkDecoding }[name] ?? checkCases;
  // The expected values follow the standard's definition of dynamic quantization.
  const model = loadPublic(ib, name, { batchInvariant: false });
  try {
    check(ib, model, getExpected(name));
  } finally {
    model.dispose();
  }
}
