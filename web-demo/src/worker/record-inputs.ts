// Finds the model and the inputs of a record among the available files, by their digests.

import type {
  Isobit,
  ParityRecord,
  RecordEntry,
  TensorInfo,
  TypedArray,
  VerifyOptions,
} from 'isobit';

import { type SortedFiles, getBaseName, sortFiles } from '../files';
import { readNpy } from '../npy';
import { getOpenedModel } from './models';
import { readPixels, removeAlpha } from './images';
import {
  getLegacyNormalization,
  hasPreprocessing,
  getModelOptions,
  getImageOptions,
} from './record-settings';

export interface AvailableFiles {
  /** The files opened for this record, oldest first. They are used even if their digests differ. */
  explicit: File[];
  /** Any others. They are used only if their digests match. */
  fallback: File[];
}

/** The values that one file can supply for an input: several if it is a stack. */
interface Candidate {
  file?: File;
  items: TypedArray[];
}

function describeEntry({ kind, index, path }: RecordEntry): string {
  if (kind === 'external') return `its model's weights (${path})`;
  const subject = kind === 'model' ? 'its model' : `input ${index}`;
  return path ? `${subject} (${path})` : subject;
}

const matchesEntryName = (file: File | undefined, { path }: RecordEntry) =>
  file?.name === getBaseName(path);

async function findFile(ib: Isobit, files: File[], entry: RecordEntry) {
  for (const file of files.filter(({ size }) => size === entry.count)) {
    if (ib.digest(await file.arrayBuffer()) === entry.crc32) return file;
  }
}

/** Lists the values that the files could supply for an input. Each file is read once for each size of input. */
function createCandidateFinder(ib: Isobit, record: ParityRecord, inputs: readonly TensorInfo[]) {
  const imageInputs = record.entries.filter(
    ({ kind, path }) => kind === 'input' && !/\.npy$/.test(path),
  );

  async function readArrayItems(file: File, { count }: RecordEntry): Promise<TypedArray[]> {
    const { data } = await readNpy(file);
    if (count === 0 || data.length % count !== 0) return [data];
    return Array.from({ length: data.length / count }, (_, i) =>
      data.subarray(i * count, (i + 1) * count),
    );
  }

  async function readImageItems(file: File, { index, shape }: RecordEntry): Promise<TypedArray[]> {
    const earlier = new Set(imageInputs.filter((e) => e.index < index).map((e) => e.index));
    const options = getImageOptions(record, earlier.size);
    const { pixels } = await readPixels(file, { recordFormat: record.format });
    const input = inputs[index]!;
    const isLegacy = record.format < 3;
    const isGuessed = isLegacy && (hasPreprocessing(record) || !input.normalization);
    const target = {
      ...input,
      shape: shape ?? input.shape,
      normalization: isGuessed ? getLegacyNormalization(ib, input) : input.normalization,
    };
    const source = isLegacy && !options.background ? removeAlpha(pixels) : pixels;
    return [ib.imageToInput(source, target, { ...options, ownSize: false })];
  }

  const read = new Map<File, Map<string, Promise<TypedArray[]>>>();
  return async (files: SortedFiles, entry: RecordEntry) => {
    const key = `${entry.index} ${entry.count} ${entry.shape}`;
    const candidates = [...files.array, ...files.image].map(async (file): Promise<Candidate> => {
      const byKey = read.get(file) ?? read.set(file, new Map()).get(file)!;
      const convert = files.array.includes(file) ? readArrayItems : readImageItems;
      if (!byKey.has(key)) byKey.set(key, convert(file, entry));
      return { file, items: await byKey.get(key)! };
    });
    const settled = await Promise.allSettled(candidates);
    return {
      candidates: settled.flatMap((result) =>
        result.status === 'fulfilled' ? [result.value] : [],
      ),
      failure: settled.find((result) => result.status === 'rejected')?.reason as unknown,
    };
  };
}

/** An item for each step of each case, with the values of the inputs that the caller supplied. */
async function findInputs(
  ib: Isobit,
  record: ParityRecord,
  inputs: readonly TensorInfo[],
  explicit: SortedFiles,
  fallback: SortedFiles,
) {
  const { cases, steps } = record;
  const findCandidates = createCandidateFinder(ib, record, inputs);
  const lastRun: Candidate = { items: getOpenedModel()?.inputs.map(({ data }) => data) ?? [] };
  const digests = new WeakMap<TypedArray[], number[]>();
  function findMatch({ items }: Candidate, { crc32 }: RecordEntry): TypedArray | undefined {
    if (!digests.has(items))
      digests.set(
        items,
        items.map((item) => ib.digest(item)),
      );
    return items[digests.get(items)!.indexOf(crc32)];
  }

  const stream = Array.from({ length: cases * steps }, () =>
    new Array<unknown>(inputs.length).fill(undefined),
  );
  function setInput(entry: RecordEntry, data: TypedArray): void {
    const fits = entry.shape && data.length === entry.count;
    stream[entry.case * steps + entry.step]![entry.index] = fits
      ? { data, shape: entry.shape }
      : data;
  }

  const unmatched: RecordEntry[] = [];
  const matchedInput = new Map<File | undefined, number>();
  for (const entry of record.entries.filter(({ origin }) => origin === 'given')) {
    const source = (await findCandidates(explicit, entry)).candidates.find((c) =>
      findMatch(c, entry),
    );
    if (source) {
      setInput(entry, findMatch(source, entry)!);
      matchedInput.set(source.file, entry.index);
    } else unmatched.push(entry);
  }

  // An explicit file that matches no other input is substituted, and the verdict reports it.
  const missing = new Set<string>();
  for (const entry of unmatched) {
    const { candidates, failure } = await findCandidates(explicit, entry);
    // A stack with one changed step has matched this input's other steps.
    const unused = candidates.filter(
      ({ file, items }) =>
        !matchedInput.has(file) || (matchedInput.get(file) === entry.index && items.length > 1),
    );
    const isForNoOther = ({ file }: Candidate) =>
      !unmatched.some((other) => matchesEntryName(file, other));
    const substitute =
      unused.find(({ file }) => matchesEntryName(file, entry)) ?? unused.find(isForNoOther);
    const items = substitute?.items ?? [];
    const data = substitute
      ? (items[items.length === cases ? entry.case : entry.case * steps + entry.step] ?? items[0])
      : [...(await findCandidates(fallback, entry)).candidates, lastRun]
          .map((c) => findMatch(c, entry))
          .find(Boolean);
    if (substitute && cases * steps === 1) matchedInput.set(substitute.file, entry.index);
    if (data) setInput(entry, data);
    else if (failure && candidates.length === 0) throw failure;
    else missing.add(describeEntry(entry));
  }
  return { stream: stream as VerifyOptions['stream'], missing: [...missing] };
}

export async function findRecordInputs(
  ib: Isobit,
  text: string,
  available: AvailableFiles,
): Promise<{ model: ArrayBuffer; options: VerifyOptions } | { missing: string[] }> {
  const record = ib.parseRecord(text);
  const open = getOpenedModel()?.files;
  const others = [...available.fallback, ...(open ? [open.model, ...open.external] : [])];
  const [explicit, fallback] = [await sortFiles(available.explicit), await sortFiles(others)];
  const all = [...available.explicit, ...others];
  const missing: string[] = [];

  const modelEntry = record.entries.find(({ kind }) => kind === 'model')!;
  const modelFile =
    available.explicit.findLast((file) => explicit.model.includes(file)) ??
    (await findFile(ib, all, modelEntry));
  if (!modelFile) missing.push(describeEntry(modelEntry));
  const externalData: Record<string, ArrayBuffer> = {};
  for (const entry of record.entries.filter(({ kind }) => kind === 'external')) {
    const file =
      available.explicit.findLast((each) => matchesEntryName(each, entry)) ??
      (await findFile(ib, all, entry));
    if (file) externalData[entry.path] = await file.arrayBuffer();
    else missing.push(describeEntry(entry));
  }
  if (!modelFile || missing.length > 0) return { missing };

  const model = await modelFile.arrayBuffer();
  if (!record.entries.some(({ origin }) => origin === 'given'))
    return { model, options: { externalData } };
  const loaded = ib.loadModel(model, { ...getModelOptions(record), externalData });
  loaded.dispose(); // Only its descriptions are needed.
  const found = await findInputs(ib, record, loaded.inputs, explicit, fallback);
  return found.missing.length > 0
    ? { missing: found.missing }
    : { model, options: { externalData, stream: found.stream } };
}
