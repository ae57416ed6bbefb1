// Records as rows and columns of the grid.

import type { ParityRecord, RecordEntry } from 'isobit';

import type { Column, Row } from './grid';

export function createBrowserColumn(backend: string): Column {
  return { backend: backend === 'scalar' ? 'wasm scalar' : 'wasm SIMD', platform: 'this browser' };
}

function formatEntryName({ kind, index, name, nodePath }: RecordEntry): string {
  if (kind === 'model') return 'model file';
  return kind === 'operator' ? `${nodePath}\u00a0${name}` : `${kind} ${index}`;
}

/** A row for each entry of `reference`, with its digest in each of `records`. */
export function createRecordRows(reference: ParityRecord, records: ParityRecord[]): Row[] {
  const getKey = (e: RecordEntry) =>
    `${e.case} ${e.step} ${e.kind} ${e.index} ${e.nodePath} ${e.tensor} ${e.iteration}`;
  const digests = records.map(({ entries }) => new Map(entries.map((e) => [getKey(e), e.crc32])));
  return reference.entries.map((entry) => ({
    name: formatEntryName(entry),
    digests: digests.map((byKey) => byKey.get(getKey(entry))),
    expected: entry.crc32,
  }));
}
