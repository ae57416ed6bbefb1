// Runs in a page or a worker that the test server serves, with the repository at /repository/.
import { load } from '../../../dist/index.js';
import { checkAllGolden } from './golden.js';

export async function read(path) {
  const response = await fetch(new URL(`../../../${path}`, import.meta.url));
  if (!response.ok) throw new Error(`${path}: ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

/** Runs the golden items once for each set of options. */
export async function runGolden(items, optionSets) {
  const reports = [];
  for (const options of optionSets) {
    const ib = await load(options);
    const longDigest = ib.digest(
      ib.gelu(Float32Array.from({ length: 300_000 }, (_, i) => i / 1e5)),
    );
    reports.push({ ...(await checkAllGolden(ib, items, read)), threads: ib.threads, longDigest });
    ib.stopThreads();
  }
  return reports;
}
