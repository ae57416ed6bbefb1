// The settings in a record's first lines, which `parseRecord` does not give.

import type { ImageOptions, Isobit, ModelOptions, ParityRecord, TensorInfo } from 'isobit';

/** The values of the lines above the record's entries that start with `key`, such as `select`. */
function getHeaderValues({ text }: ParityRecord, key: string): string[] {
  const lines = text.matchAll(new RegExp(`^[ \\t]*${key}[ \\t]+(.*\\S)`, 'gm'));
  return Array.from(lines, ([, value]) => value!);
}

const getHeaderValue = (record: ParityRecord, key: string) => getHeaderValues(record, key).at(0);

const parseNumbers = (text: string) => text.split(',').map(Number);

/** The record's line `preprocessing NORMALIZE FIT crop=... background=...`, for its nth image. */
export function getImageOptions(record: ParityRecord, imageIndex: number): ImageOptions<undefined> {
  // `size` and `multiple-of` are not read, as the record's entries have the resulting shapes.
  const [normalizations = 'auto', fit, ...words] =
    getHeaderValue(record, 'preprocessing')?.split(/\s+/) ?? [];
  const getField = (key: string) => words.find((word) => word.startsWith(`${key}=`))?.split('=')[1];
  const [name = '', deviation] = normalizations
    .split('/')
    .slice(0, imageIndex + 1)
    .at(-1)!
    .split(':');
  const [x = 0, y = 0, width, height = 0] = parseNumbers(getField('crop') ?? '');
  const background = getField('background')?.replace('white', '255').replace('black', '0');
  return {
    normalization: deviation
      ? { mean: parseNumbers(name), deviation: parseNumbers(deviation) }
      : (name as 'auto'),
    fit: fit as ImageOptions['fit'],
    crop: width ? { x, y, width, height } : undefined,
    background: background ? parseNumbers(background) : undefined,
  };
}

/** What "auto" means in a record of format 1 or 2: a guess from the input's type alone. */
export function getLegacyNormalization(ib: Isobit, input: TensorInfo) {
  const shown = ib.normalizationFor({ ...input, normalization: undefined });
  return shown ?? (input.dtype === 'float32' ? 'signed' : 'raw');
}

export function hasPreprocessing(record: ParityRecord): boolean {
  return getHeaderValue(record, 'preprocessing') !== undefined;
}

export function getModelOptions(record: ParityRecord): ModelOptions {
  const [batch, outputs] = [getHeaderValue(record, 'batch'), getHeaderValues(record, 'select')];
  return {
    signature: getHeaderValue(record, 'signature'),
    batch: batch ? Number(batch) : undefined,
    outputs: outputs.length > 0 ? outputs : undefined,
  };
}
