// Classifies dropped files by kind, and fetches the site's assets.

import { unzipSync } from 'fflate';

import { prefixError } from './errors';

const MAX_TEXT_SIZE = 16 << 20;

/** A binary file is none of the others: a model without its extension, or a model's weights. */
type Kind = 'model' | 'array' | 'image' | 'record' | 'text' | 'binary';

async function detectKind(file: File): Promise<Kind> {
  const start = new TextDecoder('latin1').decode(await file.slice(0, 512).arrayBuffer());
  if (/\.(tflite|onnx)$/i.test(file.name) || start.startsWith('TFL3', 4)) return 'model';
  if (/\.npy$/i.test(file.name) || start.startsWith('NUMPY', 1)) return 'array';
  if (/\.(png|jpe?g|bmp)$/i.test(file.name) || file.type.startsWith('image/')) return 'image';
  if (/\.record$/i.test(file.name) || /isobit-record \d/.test(start)) return 'record';
  if (/\.(txt|csv|tsv|json|md|ya?ml|pbtxt)$/i.test(file.name)) return 'text';
  return /\.(data|onnx_data|bin)$/i.test(file.name) || start.includes('\0') ? 'binary' : 'text';
}

/** Replaces a .npz file with its .npy files, which have the names of its arrays. */
async function expandArchive(file: File): Promise<File[]> {
  if (!/\.npz$/i.test(file.name)) return [file];
  try {
    const entries = Object.entries(unzipSync(new Uint8Array(await file.arrayBuffer())));
    if (entries.length === 0) throw new Error('it has no arrays');
    return entries.map(([name, bytes]) => new File([bytes.slice()], name));
  } catch (error) {
    throw prefixError(`${file.name} cannot be read as a .npz file`, error);
  }
}

export type SortedFiles = Record<Kind, File[]>;

/** Groups files by kind, each group in order of name: in0, in1, ... */
export async function sortFiles(files: File[]): Promise<SortedFiles> {
  const groups: SortedFiles = {
    model: [],
    array: [],
    image: [],
    record: [],
    text: [],
    binary: [],
  };
  const byName = (a: File, b: File) => a.name.localeCompare(b.name, 'en', { numeric: true });
  const expanded = (await Promise.all(files.map(expandArchive))).flat();
  for (const file of expanded.toSorted(byName)) groups[await detectKind(file)].push(file);
  return groups;
}

/** A browser gives a file's name without its directory, so paths are matched by this. */
export function getBaseName(path: string): string {
  return path.replace(/^.*\//, '');
}

export function joinFileNames(files: File[]): string {
  return files.map(({ name }) => name).join(', ');
}

/** Returns the only file, if any. Throws if there are several. */
export function requireAtMostOne(files: File[], kind: string): File | undefined {
  if (files.length > 1) throw new Error(`Open one ${kind} at a time: ${joinFileNames(files)}`);
  return files[0];
}

export async function readText(file: File): Promise<string> {
  if (file.size > MAX_TEXT_SIZE) throw new Error(`${file.name}: text is limited to 16 MiB`);
  const text = await file.text();
  if (/[\0\ufffd]/.test(text)) throw new Error(`${file.name} is not UTF-8 text; save it as UTF-8`);
  return text;
}

export async function fetchFile(url: string, name: string): Promise<File> {
  try {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return new File([await response.blob()], name);
  } catch (error) {
    throw prefixError(`${name} could not be loaded`, error);
  }
}
