// Checks the includes of the C sources against the layers of docs/architecture.md.

import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';

import { Failure, root, sourceFiles } from './shell.js';

const ARCHITECTURE = 'docs/architecture.md';
const FOR_BACKENDS = ['kernels', 'base'];
// isobit/image and isobit/audio are the CLI's decoders, so that both give the same results.
const SHARED_CLI_HEADERS = ['src/cli/audio/decode.h', 'src/cli/image/decode.h'];
// A .npz file is a zip archive, and the core has the reader for those.
const ZIP_READER = 'src/core/formats/tflite/zip.h';
const NPZ_READER = 'src/cli/io/npz.c';

/** @param {string} file */
const read = (file) => readFileSync(join(root, file), 'utf8');

/** The directories of src/core, from the top layer down. */
function readLayers() {
  const section = read(ARCHITECTURE)
    .split(/^## /m)
    .find((text) => text.startsWith('Layers\n'));
  return [...(section ?? '').matchAll(/^\| `(\w+)` \|/gm)].map(([, directory = '']) => directory);
}

/** @param {string} file */
const getLayer = (file) => /^src\/core\/([^/]+)\//.exec(file)?.[1];

/**
 * The layers that a file may include. The CLI, the bindings and the public headers get none.
 * @param {string} file
 * @param {string[]} layers
 */
function allowedLayers(file, layers) {
  if (!file.startsWith('src/') || file.startsWith('src/cli/')) return [];
  if (!file.startsWith('src/core/')) return FOR_BACKENDS;
  const index = layers.indexOf(getLayer(file) ?? '');
  if (index < 0) throw new Failure(`${file} is in no directory of the table in ${ARCHITECTURE}`);
  return layers.slice(index);
}

/**
 * @param {string} file
 * @param {string[]} layers
 * @param {Set<string>} files
 */
function findViolations(file, layers, files) {
  const allowed = allowedLayers(file, layers);
  /** @param {string} included */
  function isAllowed(included) {
    if (SHARED_CLI_HEADERS.includes(included) && file.startsWith('bindings/')) return true;
    if (included === ZIP_READER && file === NPZ_READER) return true;
    if (included.startsWith('src/cli/')) return file.startsWith('src/cli/');
    const layer = getLayer(included);
    return !layer || allowed.includes(layer);
  }
  return read(file)
    .split('\n')
    .flatMap((line, i) => {
      const name = /^\s*#\s*include\s*["<]([^">]+)/.exec(line)?.[1];
      if (!name) return [];
      const candidates = [posix.dirname(file), 'src'].map((directory) =>
        posix.join(directory, name),
      );
      const included = candidates.find((candidate) => files.has(candidate));
      return !included || isAllowed(included) ? [] : `${file}:${i + 1}: may not include ${name}`;
    });
}

export function checkLayers() {
  const layers = readLayers();
  const files = sourceFiles('src', 'include', 'bindings', 'examples').filter((file) =>
    /\.(c|cc|cpp|h|inc)$/.test(file),
  );
  const known = new Set(files);
  const violations = files.flatMap((file) => findViolations(file, layers, known));
  if (violations.length > 0)
    throw new Failure(`${violations.join('\n')}\nSee "Layers" in ${ARCHITECTURE}.`);
}
