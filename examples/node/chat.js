// A streaming chat with a model that uses the ChatML format, such as SmolLM2 or Qwen. The same lines
// get the same replies on every machine. docs/language-models.md says how to get the model.
//
//   node examples/node/chat.js smollm2
import { createInterface } from 'node:readline';

import { loadLanguageModel } from './language-model.js';

const MAX_REPLY_LENGTH = 256;

const [directory] = process.argv.slice(2);
if (!directory) {
  console.error('usage: node chat.js MODEL_DIRECTORY');
  process.exit(2);
}
const { generator, encode, decode } = await loadLanguageModel(directory);
const stopTokens = encode('<|im_end|>');

/**
 * Replaces control characters, so that a reply cannot send commands to the terminal.
 * @param {string} text
 */
const toPrintable = (text) => text.replace(/[^\P{Cc}\n\t]/gu, '\uFFFD');

process.stdout.write('> ');
for await (const line of createInterface({ input: process.stdin })) {
  const prompt = encode(`<|im_start|>user\n${line}<|im_end|>\n<|im_start|>assistant\n`);
  const turnEnd = encode('<|im_end|>\n');
  const available = generator.maxLength - generator.length - prompt.length - turnEnd.length;
  if (available <= 0) {
    console.error(`the conversation exceeds the model's limit of ${generator.maxLength} tokens`);
    process.exit(1);
  }
  const maxNewTokens = Math.min(available, MAX_REPLY_LENGTH);
  /** @type {number[]} */
  let pending = [];
  for (const token of generator.generate(prompt, {
    maxNewTokens,
    stopTokens,
    temperature: 0.6,
    topP: 0.9,
  })) {
    if (stopTokens.includes(token)) {
      generator.truncate(generator.length - 1);
      break;
    }
    pending.push(token);
    // A token may end within a character's UTF-8 bytes.
    if (decode(pending).endsWith('\uFFFD')) continue;
    process.stdout.write(toPrintable(decode(pending)));
    pending = [];
  }
  generator.append(turnEnd);
  process.stdout.write(`${toPrintable(decode(pending))}\n> `);
}
