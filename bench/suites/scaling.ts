// Whether the time for a value, and wasm memory, stay flat as an array grows.
import { load } from '../../dist/kernels.js';
import type { Suite } from '../host.js';
import { runBenchmark } from '../benchmark.js';
import { equalTo, generateValues } from '../values.js';

const CHUNK_LENGTH = 4_000_000;
const CHUNK_COUNT = 10;

const suite: Suite = async ({ rounds }) => {
  const ib = await load();
  const x = generateValues('gelu', CHUNK_LENGTH * CHUNK_COUNT);
  const out = new Float32Array(x.length);
  ib.gelu(x.subarray(0, CHUNK_LENGTH));
  const memoryBefore = ib.memoryBytes;

  const rows = [];
  for (const [name, mode] of [
    ['abs', 'exact'],
    ['gelu', 'fast'],
  ] as const) {
    const runInChunks = () => {
      for (let start = 0; start < x.length; start += CHUNK_LENGTH) {
        const end = start + CHUNK_LENGTH;
        ib.unary(name, x.subarray(start, end), { mode, out: out.subarray(start, end) });
      }
      return out;
    };
    const implementations = {
      'isobit, 40 million': {
        run: () => ib.unary(name, x, { mode, out }),
        check: equalTo(runInChunks().slice()),
      },
      'isobit, 10 × 4 million': { run: runInChunks },
      copy: { run: () => out.set(x) },
    };
    rows.push(
      await runBenchmark(`${name}, ${mode}`, implementations, { rounds, unit: 1e-6 * x.length }),
    );
  }
  const growth = {
    name: 'Growth of wasm memory from 4 to 40 million values',
    mebibytes: (ib.memoryBytes - memoryBefore) / 2 ** 20,
    limit: 0,
  };
  return { tables: { scaling: rows }, figures: [growth] };
};
export default suite;
