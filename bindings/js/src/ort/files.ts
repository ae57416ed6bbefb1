// Models and their external data, from bytes, URLs and paths.
import type { ExternalDataFileType, FileType } from 'onnxruntime-common';

import type { Bytes } from '../core/arrays.js';
import { describe, fail } from '../core/errors.js';
import { importBuiltin, isNode } from '../core/node.js';

type Fs = typeof import('node:fs');
type Finder = (name: string) => Bytes | undefined;

/** Converts a location to a path, or to undefined for a URL or a host without a file system. */
async function toFilePath(location: unknown): Promise<string | undefined> {
  if (typeof location !== 'string' || !isNode() || /^(https?|data|blob):/i.test(location))
    return undefined;
  if (!location.startsWith('file:')) return location;
  return (await importBuiltin<typeof import('node:url')>('url')).fileURLToPath(location);
}

export async function readFile(file: FileType): Promise<Bytes> {
  if (typeof file !== 'string')
    return (file as Partial<Blob> | undefined)?.arrayBuffer?.() ?? (file as Bytes);
  const path = await toFilePath(file);
  if (path !== undefined) return (await importBuiltin<Fs>('fs')).promises.readFile(path);
  const response = await fetch(file);
  if (!response.ok) fail('ARGUMENT', `could not fetch ${file}: the status is ${response.status}`);
  return response.arrayBuffer();
}

/** An untrusted model must not read arbitrary files, so only its own directory is searched. */
async function createSiblingFinder(modelPath: string): Promise<Finder> {
  const fs = await importBuiltin<Fs>('fs');
  const { dirname, join, sep } = await importBuiltin<typeof import('node:path')>('path');
  return (name) => {
    const refuse = (reason: string): never =>
      fail('ARGUMENT', `the model keeps weights in ${describe(name)}, but ${reason}`);
    if (/^\/|[\\:]|(^|\/)\.\.(\/|$)/.test(name)) refuse('only its own directory is read');
    const directory = fs.realpathSync(dirname(modelPath));
    const path = join(directory, name);
    if (!fs.existsSync(path) || !fs.statSync(path).isFile()) refuse(`there is no file ${path}`);
    const resolved = fs.realpathSync(path);
    // In the Hugging Face cache, the model and its data are links into one `blobs` directory.
    const isBesideModel = dirname(resolved) === dirname(fs.realpathSync(modelPath));
    if (!isBesideModel && !resolved.startsWith(join(directory, sep)))
      refuse('a symbolic link leads that out of its directory; name it in the option externalData');
    return fs.readFileSync(path);
  };
}

/** The finder searches `entries` first, and then the directory of a model that has a path. */
export async function createExternalFinder(
  model: string | Uint8Array,
  entries: readonly ExternalDataFileType[] = [],
): Promise<Finder> {
  if (!Array.isArray(entries as unknown))
    fail('ARGUMENT', `externalData must be an array, not ${describe(entries)}`);
  const files = await Promise.all(
    entries.map(async (entry) => {
      const { path, data } = typeof entry === 'string' ? { path: entry, data: entry } : entry;
      if (typeof path !== 'string')
        fail('ARGUMENT', 'each of externalData must be a string or { path, data }');
      return { path, bytes: await readFile(data) };
    }),
  );
  const modelPath = await toFilePath(model);
  const findSibling = modelPath === undefined ? undefined : await createSiblingFinder(modelPath);
  return (name) =>
    (
      files.find(({ path }) => path === name || path === `./${name}`) ??
      files.find(({ path }) => path.endsWith(`/${name}`))
    )?.bytes ?? findSibling?.(name);
}
