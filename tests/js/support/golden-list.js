// Finds the golden data on disk. Paths are relative to the repository.
import { existsSync, readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../../..', import.meta.url));
export const read = (path) => readFile(join(root, path));

export const SHARED_MODELS = '../shared/models';
/** It has a MUL with a huge multiplier, which overflows in the reference and saturates here. */
const OVERFLOWING_MODEL = 'traffic_lstm_ssd_uint8';
/** A reason to skip, where the public models are absent. They are not ours to commit. */
export const noSharedModels =
  !existsSync(join(root, SHARED_MODELS)) && `${SHARED_MODELS} is absent`;

const filesIn = (directory) => readdirSync(join(root, directory));

function modelItem(directory, reference) {
  const files = filesIn(directory);
  return {
    kind: 'model',
    name: basename(directory),
    directory,
    reference,
    cases: files.flatMap((file) => file.match(/^(.*)\.out0\.npy$/)?.[1] ?? []),
    hasTrace: files.includes('trace.json'),
    hasStream: files.includes('stream'),
  };
}

function modelsIn(directory, reference = 'tf2.19') {
  return filesIn(directory)
    .filter((name) => existsSync(join(root, directory, name, 'model.tflite')))
    .filter((name) => name !== OVERFLOWING_MODEL)
    .map((name) => modelItem(`${directory}/${name}`, reference));
}

export const vectors = filesIn('tests/golden/vectors').map((file) => ({
  kind: 'vectors',
  name: basename(file, '.txt'),
  file: `tests/golden/vectors/${file}`,
}));
export const layers = modelsIn('tests/golden/layers');
/** Hundreds of seeded layers that LiteRT has run, as a few models. */
export const randomLayers = [
  modelItem('tests/golden/random/litert2.3', 'litert2.3'),
  modelItem('tests/golden/random/tf2.19', 'tf2.19'),
  modelItem('tests/golden/random/large', 'litert2.3'),
  modelItem('tests/golden/random/later', 'litert2.3'),
  modelItem('tests/golden/random/large_floats', 'litert2.3'),
  modelItem('tests/golden/random/empty', 'litert2.3'),
];
/** Its case has other shapes than the default ones, which bare arrays cannot give. */
const DYNAMIC_SHAPE_MODEL = 'open_network';
/** Small models of a formula or a fault each. */
export const cases = modelsIn('tests/golden/cases', 'litert2.3').filter(
  ({ name }) => name !== DYNAMIC_SHAPE_MODEL,
);
export const bundledModel = modelItem('models/fashion', 'litert2.3');
export const sharedModels = noSharedModels ? [] : modelsIn(SHARED_MODELS);

const operators = { kind: 'operators', name: 'operators', file: 'tests/golden/operators.txt' };

export const committedGolden = [
  ...vectors,
  operators,
  ...layers,
  ...randomLayers,
  ...cases,
  bundledModel,
];
