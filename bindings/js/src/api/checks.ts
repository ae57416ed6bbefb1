// The self-test and CRC-32 digests.
import { type Bytes, toBytes, UINT8 } from '../core/arrays.js';
import { describe, fail } from '../core/errors.js';
import { rejectMapArguments } from '../core/options.js';
import { type Runtime, WORD_BYTES } from '../core/runtime.js';
import { forEachChunk } from '../core/stream.js';
import { arrayOperand } from '../core/tensor.js';
import { isobit_check } from '../generated/structs.js';

/** One kernel's results on fixed inputs, as digests. */
export interface Check {
  /** `basic`, `exact`, `fast`, `array` or `layer`. */
  family: string;
  /** Such as `exp`, `quantize` or `CONV_2D`. */
  name: string;
  expected: number;
  actual: number;
}

export interface SelftestReport {
  /** Whether every check gave the expected bits. */
  ok: boolean;
  /** A digest of all results, which is the same on every correct device for one release. */
  fingerprint: number;
  checks: Check[];
}

export interface Checks {
  /** Runs every family of kernels against known answers. `isobit/kernels` has no `layer` family. */
  selftest(): SelftestReport;
  /** The CRC-32 of some bytes, as traces, records and zlib compute it. `previous` continues one. */
  digest(data: Bytes, previous?: number): number;
}

function selftest(runtime: Runtime): SelftestReport {
  const checks: Check[] = [];
  const fingerprint = runtime.temporary(WORD_BYTES);
  runtime.onReport = (pointer) => {
    const { family, name, expected, actual } = runtime.read(isobit_check, pointer);
    checks.push({ family: runtime.string(family), name: runtime.string(name), expected, actual });
  };
  const status = runtime.wasm.js_selftest(0, fingerprint);
  const ok = checks.every(({ expected, actual }) => expected === actual);
  if (ok) runtime.check(status);
  return { ok, fingerprint: runtime.word(fingerprint) >>> 0, checks };
}

function digest(runtime: Runtime, data: Bytes, previous?: number, extra?: unknown): number {
  rejectMapArguments(extra, 'digest');
  let crc = previous ?? 0;
  // Some libraries give a CRC-32 as a signed integer.
  if (typeof crc !== 'number' || (crc >>> 0 !== crc && (crc | 0) !== crc)) {
    fail('ARGUMENT', `previous must be a digest, not ${describe(crc)}`);
  }
  forEachChunk(runtime, arrayOperand(toBytes(data, 'data'), UINT8), (chunk, count) => {
    crc = runtime.wasm.isobit_digest(crc, chunk, count);
  });
  return crc >>> 0;
}

export function createChecks(runtime: Runtime): Checks {
  return runtime.methods({ selftest, digest }) as Checks;
}
