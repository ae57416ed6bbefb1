// What Node and the page both ask of transformers.js. `options` go to each pipeline.
import { env, pipeline, slice, Tensor, topk } from '@huggingface/transformers';
import { load } from 'isobit';

export function useModelsAt(place) {
  Object.assign(env, { allowRemoteModels: false, allowLocalModels: true, localModelPath: place });
  Object.assign(env, { useBrowserCache: false, useFSCache: false });
}

export async function embed(text, options) {
  const extract = await pipeline('feature-extraction', 'Xenova/all-MiniLM-L6-v2', {
    dtype: 'q8',
    ...options,
  });
  const { data, dims } = await extract(text, { pooling: 'none' });
  await extract.dispose();
  return { dims, digest: (await load()).digest(data) };
}

/** Returns, for each batch size, the digest of each text's mean-pooled embedding. */
export async function embedInBatches(texts, batchSizes, options) {
  const ib = await load();
  const extract = await pipeline('feature-extraction', 'Xenova/all-MiniLM-L6-v2', {
    dtype: 'q8',
    ...options,
  });
  const results = [];
  for (const size of batchSizes) {
    const digests = [];
    for (let start = 0; start < texts.length; start += size) {
      const batch = texts.slice(start, start + size);
      const vectors = await extract(batch, { pooling: 'mean', normalize: true });
      for (const vector of vectors) digests.push(ib.digest(vector.data));
    }
    results.push(digests);
  }
  await extract.dispose();
  return results;
}

export async function transcribe(samples, options) {
  const listen = await pipeline('automatic-speech-recognition', 'Xenova/whisper-tiny.en', {
    dtype: 'q8',
    ...options,
  });
  const { text } = await listen(Float32Array.from(samples));
  await listen.dispose();
  return text.trim();
}

/** For each of these the library runs a small graph, whose inputs may have any rank. */
export async function runOwnGraphs(values) {
  const row = new Tensor('float32', values, [1, values.length]);
  const [, best] = await topk(row, 2);
  const middle = await slice(row, [1], [3], [1]);
  return { best: Array.from(best.data, Number), middle: Array.from(middle.data) };
}
