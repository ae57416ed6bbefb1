// The models and the images that come with the page.

import modelUrl from '../../models/fashion/model.tflite?url';
import { fetchFile } from './files';
import { readNpy } from './npy';
import type { Image } from './worker/images';

export { default as bundledLabels } from '../../models/fashion/labels.txt?raw';

/** The task files that this build includes. vite.config.ts defines it. */
declare const SHIPPED_FILES: string[];

const inputUrls = import.meta.glob<string>('../../models/fashion/*.in0.npy', {
  eager: true,
  import: 'default',
  query: '?url',
});

export interface Sample {
  array: File;
  image: Image;
}

const fetched = new Map<string, Promise<File>>();

/** Fetches a file once. A failure is not cached, so the next call retries. */
function fetchOnce(url: string, name: string): Promise<File> {
  if (!fetched.has(url)) {
    const file = fetchFile(url, name);
    file.catch(() => fetched.delete(url));
    fetched.set(url, file);
  }
  return fetched.get(url)!;
}

export function isShipped(name: string): boolean {
  return SHIPPED_FILES.includes(name);
}

export function fetchShippedFile(name: string): Promise<File> {
  return fetchOnce(`models/${name}`, name);
}

export function fetchBundledModel(): Promise<File> {
  return fetchOnce(modelUrl, 'fashion.tflite');
}

async function fetchSample([path, url]: [string, string]): Promise<Sample> {
  const name = path.replace(/^.*\/|\.in0\.npy$/g, '');
  const array = await fetchOnce(url, `${name}.in0.npy`);
  const { data, shape } = await readNpy(array);
  const [, height = 0, width = 0] = shape;
  const shown = new ImageData(width, height);
  shown.data.forEach((_, i) => (shown.data[i] = i % 4 === 3 ? 255 : Number(data[i >> 2])));
  return {
    array,
    image: { name, pixels: { data: data as Uint8Array, width, height, channels: 1 }, shown },
  };
}

/** The first image of every class, then the second, and so on. */
export async function fetchBundledSamples(): Promise<Sample[]> {
  const samples = await Promise.all(Object.entries(inputUrls).map(fetchSample));
  return samples.sort((a, b) => a.image.name.slice(-1).localeCompare(b.image.name.slice(-1)));
}

/** The bundled model, and each sample as a .npy file. */
export async function fetchBundledFiles(): Promise<File[]> {
  return [await fetchBundledModel(), ...(await fetchBundledSamples()).map(({ array }) => array)];
}
