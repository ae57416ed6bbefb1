// A text's embedding by all-MiniLM-L6-v2, in Node or in a page. examples/python/index.py gives the same bits.

const MAX_TOKENS = 256; // The model was trained on no more.

/**
 * @param {import('isobit').Isobit} ib
 * @param {import('isobit').Model} model
 * @param {import('@huggingface/tokenizers').Tokenizer} tokenizer
 * @param {string} text
 */
export function embed(ib, model, tokenizer, text) {
  const { ids } = tokenizer.encode(text);
  if (ids.length > MAX_TOKENS) ids.splice(MAX_TOKENS - 1, ids.length - MAX_TOKENS); // Keeps the end mark.
  const shape = [1, ids.length];
  const outputs = model.run({
    input_ids: { data: ids, shape },
    attention_mask: { data: ids.map(() => 1), shape },
    token_type_ids: { data: ids.map(() => 0), shape },
  });
  const tokens = /** @type {import('isobit').Shaped<Float32Array>} */ (outputs.last_hidden_state);
  return ib.normalize(ib.mean(tokens.data, { shape: tokens.shape, axis: 1 }));
}
