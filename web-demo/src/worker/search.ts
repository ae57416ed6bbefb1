// Embeds sentences with MiniLM, and ranks them against a query.

import { Tokenizer } from '@huggingface/tokenizers';
import type { Model } from 'isobit';

import { embed } from '../../../examples/embed.js';
import { defaultInstance } from './instances';
import type { Progress } from './timing';

const BEST_MATCHES = 6;

export type EmbedderFiles = Record<'model' | 'tokenizer' | 'config', Blob>;

let embedder: { model: Model; tokenizer: Tokenizer } | undefined;
/** The embeddings of the last search's sentences. */
let index = new Map<string, Float32Array>();

export async function openEmbedder(files: EmbedderFiles): Promise<void> {
  const json = async (file: Blob) => JSON.parse(await file.text()) as object;
  const tokenizer = new Tokenizer(await json(files.tokenizer), await json(files.config));
  embedder = {
    tokenizer,
    model: (await defaultInstance).loadModel(await files.model.arrayBuffer()),
  };
}

export async function search(query: string, sentences: string[], progress: Progress) {
  const ib = await defaultInstance;
  const { model, tokenizer } = embedder!;
  const rows = sentences.map((sentence, sentenceIndex) => {
    const known = index.get(sentence);
    if (!known) progress(sentenceIndex / sentences.length);
    return known ?? embed(ib, model, tokenizer, sentence);
  });
  index = new Map(sentences.map((sentence, sentenceIndex) => [sentence, rows[sentenceIndex]!]));

  const start = performance.now();
  const embedding = embed(ib, model, tokenizer, query);
  const milliseconds = performance.now() - start;
  const table = { data: ib.concat(rows), shape: [rows.length, embedding.length] };
  const matches = ib
    .search(table, embedding, BEST_MATCHES)
    .map(({ index, value }) => ({ sentence: sentences[index]!, score: value }));
  return { matches, embedding, digest: ib.digest(embedding), milliseconds };
}
