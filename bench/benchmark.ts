// Times implementations in interleaved rounds, so that drift in machine speed affects all equally.
// native/benchmark.py does the same for native code.

export interface Row {
  name: string;
  /** For each implementation, a time from each round, in the table's unit. */
  samples: Record<string, number[]>;
  notes: string[];
}

/** A memory measurement, and its limit in MiB. */
export interface Figure {
  name: string;
  mebibytes: number;
  limit: number;
}

export interface Results {
  /** By the names in report/tables.ts. */
  tables: Record<string, Row[]>;
  figures?: Figure[];
}

export interface Implementation<T = unknown> {
  run(): T | Promise<T>;
  /** What is wrong with a result, if anything. */
  check?(result: T): string | undefined;
}

export interface BenchmarkOptions {
  rounds: number;
  /** Milliseconds in the table's unit. */
  unit: number;
}

const WARM_UP_MS = 60;
const BATCH_MS = 1;
const ROUND_MS = 6;
const MIN_BATCHES = 3;

async function timeBatch(implementation: Implementation, calls: number): Promise<number> {
  const start = performance.now();
  for (let i = 0; i < calls; i++) {
    const result = implementation.run();
    if (result instanceof Promise) await result;
  }
  return (performance.now() - start) / calls;
}

/** Gives the engine time to optimise, and returns how many calls make a batch. */
async function warmUp(implementation: Implementation): Promise<number> {
  let calls = 1;
  const end = performance.now() + WARM_UP_MS;
  for (let batches = 0; batches < MIN_BATCHES || performance.now() < end; batches++) {
    if ((await timeBatch(implementation, calls)) * calls < BATCH_MS) calls *= 2;
  }
  return calls;
}

/** The minimum of a few batches, since interruptions only ever add time. */
async function timeRound(implementation: Implementation, calls: number): Promise<number> {
  let minimum = Infinity;
  const end = performance.now() + ROUND_MS;
  for (let batches = 0; batches < MIN_BATCHES || performance.now() < end; batches++) {
    minimum = Math.min(minimum, await timeBatch(implementation, calls));
  }
  return minimum;
}

/** A peer whose result is wrong is left out, with a note. If isobit's is, the benchmark stops. */
export async function runBenchmark(
  name: string,
  implementations: Record<string, Implementation>,
  { rounds, unit }: BenchmarkOptions,
): Promise<Row> {
  const row: Row = { name, samples: {}, notes: [] };
  const runners = [];
  for (const [label, implementation] of Object.entries(implementations)) {
    const result = await implementation.run();
    const problem = implementation.check?.(result);
    if (problem && label.startsWith('isobit')) throw new Error(`${name}, ${label}: ${problem}`);
    if (problem) {
      row.notes.push(`${label} is left out of ${name}: ${problem}`);
    } else {
      const samples: number[] = (row.samples[label] = []);
      runners.push({ implementation, samples, calls: await warmUp(implementation) });
    }
  }
  for (let round = 0; round < rounds; round++) {
    for (const { implementation, samples, calls } of runners) {
      samples.push((await timeRound(implementation, calls)) / unit);
    }
    runners.reverse();
  }
  return row;
}
