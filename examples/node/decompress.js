// Restores a text that examples/python/compress.py compressed, from the same logits in WebAssembly:
//
//   node examples/node/decompress.js smollm2 text.bin restored.txt
import { readFileSync, writeFileSync } from 'node:fs';

import { loadLanguageModel } from './language-model.js';

const WINDOW_LENGTH = 512;
const MIN_RANGE = 2n ** 64n;
const HEADER_SIZE = 8;

/**
 * @param {string} message
 * @returns {never}
 */
function exitWithError(message) {
  console.error(message);
  process.exit(2);
}

const [directory, inputPath, outputPath] = process.argv.slice(2);
if (!directory || !inputPath || !outputPath)
  exitWithError('usage: node decompress.js MODEL_DIRECTORY INPUT OUTPUT');
const { ib, generator, decode } = await loadLanguageModel(directory);
const file = readFileSync(inputPath);
const corruptMessage = `${inputPath} is corrupt, or was written with another model`;
if (file.length <= HEADER_SIZE) exitWithError(corruptMessage);

// `code` is the encoder's number, relative to the start of the current range.
let [code, width, offset] = [0n, 1n, HEADER_SIZE];
/** @type {number[]} */
const tokens = [];
while (tokens.length < file.readUInt32LE(0)) {
  for (; width < (tokens.length > 0 ? MIN_RANGE : MIN_RANGE << 8n); width <<= 8n)
    code = (code << 8n) | BigInt(file[offset++] ?? 0);
  if (generator.length === Math.min(WINDOW_LENGTH, generator.maxLength)) generator.truncate(0);
  const logits = generator.append([tokens.at(-1) ?? 0]);
  const max = logits.reduce((a, b) => Math.max(a, b));
  const frequencies = Array.from(
    ib.exp(logits.map((logit) => logit - max)),
    (weight) => Math.floor(weight * 2 ** 24) + 1,
  );
  const unit = width / BigInt(frequencies.reduce((a, b) => a + b));
  const target = Number(code / unit);
  let end = 0;
  const token = frequencies.findIndex((frequency) => (end += frequency) > target);
  // The encoder omits its number's last 8 bytes, which are zero.
  if (token < 0 || offset > file.length + 8) exitWithError(corruptMessage);
  const frequency = frequencies[token] ?? 0;
  code -= unit * BigInt(end - frequency);
  width = unit * BigInt(frequency);
  tokens.push(token);
}
const text = Buffer.from(decode(tokens));
if (ib.digest(text) !== file.readUInt32LE(4)) exitWithError(corruptMessage);
writeFileSync(outputPath, text);
