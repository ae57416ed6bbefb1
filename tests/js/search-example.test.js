import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { run } from './support/helpers.js';
import { hubDirectories } from './support/hub-directories.js';
import { noModel } from './support/models.js';

const scratch = hubDirectories();
const skip = noModel('minilm_int8.onnx', 'minilm/tokenizer.json', 'minilm/tokenizer_config.json');

test('the search example finds paragraphs by their meaning', { skip }, async () => {
  const texts = join(scratch, 'texts');
  const model = join(scratch, 'Xenova/all-MiniLM-L6-v2');
  const search = (...queries) =>
    run(process.execPath, ['examples/node/search.js', model, texts, ...queries]);
  mkdirSync(join(texts, 'more.md'), { recursive: true });
  await assert.rejects(search('anything'), /has no .txt or .md file/);

  const files = {
    'pets.txt': 'The kitten naps on the sofa.\r\n\r\nOur puppy barks at\r\nthe postman.\r\n',
    'more.md/money.md': 'The central bank raised interest rates.',
    'long.txt': 'Stir the soup and add salt. '.repeat(100),
    'other.bin': 'A noisy dog.',
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(texts, name), text);
  const output = await search(
    'a noisy dog',
    'inflation',
    'cooking',
    'The kitten naps on the sofa.',
  );
  const [heading, ...answers] = output.split('\n\n');
  assert.match(heading, /^Indexed 4 paragraphs/);
  const firsts = answers.map((answer) => answer.split('\n')[1].trim());
  assert.match(firsts[0], /pets.txt: Our puppy barks at the postman/);
  assert.match(firsts[1], /money.md/);
  assert.match(firsts[2], /long.txt/);
  assert.match(firsts[3], /^1\.000 +pets.txt: The kitten/);
});
