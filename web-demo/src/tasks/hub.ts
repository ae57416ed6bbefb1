// Downloads MiniLM from the model hub: the site's only cross-origin request.

import { search } from '../../tasks.json';
import { getErrorMessage } from '../errors';
import type { EmbedderFiles } from '../worker/search';

/** Where the hub has each file of the search. vite.config.ts defines it. */
declare const HUB_PATHS: Record<string, string>;

const HUB = 'huggingface.co';
/** A download fails if no data arrives for this long. */
const TIMEOUT_MS = 30_000;

type HubFile = typeof search.model;

export const DOWNLOAD_BYTES = search.model.bytes + search.tokenizer.bytes + search.config.bytes;

async function download({ file, bytes }: HubFile, onChunk: (count: number) => void): Promise<Blob> {
  const controller = new AbortController();
  const startTimer = () =>
    setTimeout(() => controller.abort(new Error('it stopped answering')), TIMEOUT_MS);
  let timer = startTimer();
  try {
    const url = `https://${HUB}/${HUB_PATHS[file]}`;
    const response = await fetch(url, { signal: controller.signal });
    if (!response.ok || !response.body) throw new Error(`it answered with HTTP ${response.status}`);
    const reader = response.body.getReader();
    const chunks = [];
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      clearTimeout(timer);
      timer = startTimer();
      chunks.push(next.value);
      onChunk(next.value.length);
    }
    const blob = new Blob(chunks);
    if (blob.size !== bytes) throw new Error(`${file} came with ${blob.size} bytes, not ${bytes}`);
    return blob;
  } finally {
    clearTimeout(timer);
  }
}

/** `progress` receives the total number of bytes downloaded. */
export async function downloadEmbedder(progress: (bytes: number) => void): Promise<EmbedderFiles> {
  let total = 0;
  const onChunk = (count: number) => progress((total += count));
  try {
    return {
      config: await download(search.config, onChunk),
      tokenizer: await download(search.tokenizer, onChunk),
      model: await download(search.model, onChunk),
    };
  } catch (error) {
    const cause = error instanceof TypeError ? 'the connection failed' : getErrorMessage(error);
    throw new Error(
      `The model could not be downloaded from ${HUB}: ${cause}. Try again; the other tasks work without it.`,
      { cause: error },
    );
  }
}
