// Finds the files that tests/models.json names, in the cache that `npm run models` fills.
import { existsSync } from 'node:fs';
import { join } from 'node:path';

const directory = process.env.ISOBIT_MODELS;

/** The path of a file such as 'minilm_int8.onnx'. */
export const publicModel = (name) => join(directory ?? '', name);

/** A reason to skip a test that needs these files, or false. */
export function noModel(...names) {
  if (!directory) return 'ISOBIT_MODELS does not name the directory that `npm run models` fills';
  const absent = names.find((name) => !existsSync(publicModel(name)));
  return absent ? `${absent} is not in the cache of models` : false;
}
