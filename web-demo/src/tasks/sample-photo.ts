import { photo } from '../../tasks.json';
import { isShipped, fetchShippedFile } from '../bundled';
import { engine } from '../engine';
import type { Image } from '../worker/images';

let decoded: Image | undefined;

/** Returns undefined if this build has no sample photo. */
export async function loadSamplePhoto(): Promise<Image | undefined> {
  if (isShipped(photo)) decoded ??= await engine.readImage(await fetchShippedFile(photo));
  return decoded;
}

export function isSamplePhoto(image: Image): boolean {
  return image === decoded;
}
