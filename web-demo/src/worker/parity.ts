// The live digests of the Parity view, on both of this browser's backends.

import type { Backend, Isobit, ParityRecord, SelftestReport, Verdict } from 'isobit';

import { type AvailableFiles, findRecordInputs } from './record-inputs';
import { defaultInstance, scalarInstance } from './instances';

async function runOnBothBackends<Result>(work: (ib: Isobit) => Result): Promise<Result[]> {
  return (await Promise.all([defaultInstance, scalarInstance])).map(work);
}

export function runSelftests(): Promise<(SelftestReport & { backend: Backend })[]> {
  return runOnBothBackends((ib) => ({ backend: ib.backend, ...ib.selftest() }));
}

export async function parseRecord(text: string): Promise<ParityRecord> {
  return (await defaultInstance).parseRecord(text);
}

/** A verdict from each backend, or else a description of each file that is missing. */
export async function verifyRecord(
  text: string,
  available: AvailableFiles,
): Promise<{ verdicts: Verdict[] } | { missing: string[] }> {
  const found = await findRecordInputs(await defaultInstance, text, available);
  if ('missing' in found) return found;
  return { verdicts: await runOnBothBackends((ib) => ib.verify(text, found.model, found.options)) };
}
