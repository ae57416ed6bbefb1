// Loads a directory that the model builder of onnxruntime-genai wrote. See docs/language-models.md.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { Tokenizer } from '@huggingface/tokenizers';
import { load } from 'isobit';

/** @param {string} directory */
export async function loadLanguageModel(directory) {
  /** @param {string} name */
  const readFile = (name) => readFileSync(join(directory, name));
  /** @param {string} name */
  const readJson = (name) => JSON.parse(readFile(name).toString());
  const tokenizer = new Tokenizer(readJson('tokenizer.json'), readJson('tokenizer_config.json'));
  const ib = await load();
  /** @param {string} name */
  const externalData = (name) => (name === 'model.onnx.data' ? readFile(name) : undefined);
  const generator = ib.loadModel(readFile('model.onnx'), { externalData }).createGenerator();
  return {
    ib,
    generator,
    /** @param {string} text */
    encode: (text) => tokenizer.encode(text, { add_special_tokens: false }).ids,
    /** @param {number[]} tokens */
    decode: (tokens) =>
      tokens.length > 0 ? tokenizer.decode(tokens, { clean_up_tokenization_spaces: false }) : '',
  };
}
