// The code that does each task in the visitor's own project.

import tasks from '../../tasks.json';

const LAST_LINES = {
  segment:
    "const [mask] = model.run([input]); // 256 x 256 values, from 0 to 1 for a person's pixels.",
  faces: 'const [boxes, scores] = model.run([input]); // A row for each of 48 x 48 cells.',
};

export function formatPhotoSnippet(name: keyof typeof LAST_LINES): string {
  const { model, normalization, fit } = tasks[name];
  return `import { load } from 'isobit';
import { decodeImage } from 'isobit/image';

const ib = await load();
const model = ib.loadModel(await (await fetch('${model}')).arrayBuffer());
const photo = await decodeImage(await file.arrayBuffer());
const input = ib.imageToInput(photo, model.inputs[0], { normalization: '${normalization}', fit: '${fit}' });
${LAST_LINES[name]}`;
}

export const SEARCH_SNIPPET = `import { load } from 'isobit';

const ib = await load();
const model = ib.loadModel(await (await fetch('model_quantized.onnx')).arrayBuffer());
const { ids } = tokenizer.encode(text); // From @huggingface/tokenizers.
const shape = [1, ids.length];
const { last_hidden_state: tokens } = model.run({
  input_ids: { data: ids, shape },
  attention_mask: { data: ids.map(() => 1), shape },
  token_type_ids: { data: ids.map(() => 0), shape },
});
const embedding = ib.normalize(ib.mean(tokens.data, { shape: tokens.shape, axis: 1 }));
const matches = ib.search(table, embedding, 5); // The table has a row for each sentence.`;
