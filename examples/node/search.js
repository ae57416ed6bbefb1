// Indexes the .txt and .md files of a directory, and finds the paragraphs that best answer each query:
//
//   hf download Xenova/all-MiniLM-L6-v2 onnx/model_quantized.onnx tokenizer.json \
//     tokenizer_config.json --local-dir minilm
//   node examples/node/search.js minilm docs "how do I start threads?"
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

import { Tokenizer } from '@huggingface/tokenizers';
import { load } from 'isobit';

import { embed } from '../embed.js';

const BEST = 3;

const [modelDirectory, textDirectory, ...queries] = process.argv.slice(2);
if (!modelDirectory || !textDirectory || queries.length === 0) {
  console.error('usage: node search.js MODEL_DIRECTORY TEXT_DIRECTORY QUERY...');
  process.exit(2);
}

/** @param {string} name */
const readJson = (name) => JSON.parse(readFileSync(join(modelDirectory, name), 'utf8'));
const tokenizer = new Tokenizer(readJson('tokenizer.json'), readJson('tokenizer_config.json'));
const ib = await load();
const model = ib.loadModel(readFileSync(join(modelDirectory, 'onnx/model_quantized.onnx')));

// Sorted, since ties go by index and file systems list in any order.
const passages = readdirSync(textDirectory, { recursive: true, encoding: 'utf8' })
  .filter((file) => /\.(txt|md)$/.test(file) && statSync(join(textDirectory, file)).isFile())
  .sort()
  .flatMap((file) =>
    readFileSync(join(textDirectory, file), 'utf8')
      .split(/\n\s*\n/)
      .map((paragraph) => ({ file, text: paragraph.trim().replace(/\s+/g, ' ') }))
      .filter(({ text }) => text),
  );
if (passages.length === 0) {
  console.error(`${textDirectory} has no .txt or .md file with text in it`);
  process.exit(1);
}

const rows = passages.map(({ text }) => embed(ib, model, tokenizer, text));
const values = ib.concat(rows);
const table = { data: ib.tensor(values), shape: [rows.length, rows[0].length] };
console.log(`Indexed ${rows.length} paragraphs, with digest ${ib.digest(values).toString(16)}`);

for (const query of queries) {
  console.log(`\n${query}`);
  for (const { index, value } of ib.search(table, embed(ib, model, tokenizer, query), BEST)) {
    const { file, text } = passages[index];
    console.log(`  ${value.toFixed(3)}  ${file}: ${text.slice(0, 80)}`);
  }
}
