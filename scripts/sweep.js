// npm run sweep

import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';

import { Failure, main } from './lib/shell.js';
import { BLOCKS, blockSets, checkDigests, recordDigests } from './sweep/digests.js';
import { digestWorker, judgeWorker } from './sweep/workers.js';

/** @typedef {import('./sweep/workers.js').Line} Line */

const usage = `usage: npm run sweep -- [OPTION...] [FUNCTION...]

Checks all 2^32 inputs of each function against MPFR, in both modes, on avx2 or the best native backend.
An interrupted run carries on where it stopped, unless the library has changed.

  --backend NAME  check that backend against the digests in tests/golden/digests instead
  --blocks N      only N of the ${BLOCKS} blocks, each of which spans the whole range of floats
  --jobs N        functions at a time; by default one for each core
  --record        write the digests of each function that passes against MPFR`;

/**
 * The line whose error of this kind is largest.
 * @param {Line[]} lines
 * @param {'ulps' | 'absolute'} kind
 * @returns {[number, string]}
 */
function findWorstError(lines, kind) {
  return lines.reduce(
    (maximum, { [kind]: error }) => (error && error[0] > maximum[0] ? error : maximum),
    /** @type {[number, string]} */ ([0, '']),
  );
}

/**
 * @param {Line[]} lines
 * @param {'exactRange' | 'fastRange'} kind
 * @returns {[number, number]}
 */
function findRange(lines, kind) {
  const ends = (/** @type {0 | 1} */ end) => lines.map((line) => line[kind]?.[end] ?? 0);
  return [Math.min(...ends(0)), Math.max(...ends(1))];
}

/**
 * Summarizes the comparison with MPFR, and lists the documented bounds that it violates.
 * @param {Line[]} lines
 */
function summarize(lines) {
  const wrong = lines.reduce((sum, line) => sum + (line.wrong ?? 0), 0);
  const [ulps, ulpsInput] = findWorstError(lines, 'ulps');
  const [absolute, absoluteInput] = findWorstError(lines, 'absolute');
  const [exact, fast] = [findRange(lines, 'exactRange'), findRange(lines, 'fastRange')];
  const facts = [`${wrong} wrong`];
  if (ulps) facts.push(`fast within ${ulps} ULP (at ${ulpsInput})`);
  if (absolute) facts.push(`below zero within ${absolute.toPrecision(3)} (at ${absoluteInput})`);
  const violations = [];
  if (wrong > 0) violations.push('wrong results');
  if (ulps > 4 || absolute > 2 ** -22) violations.push('fast is past its bound');
  if (lines.length === BLOCKS && (fast[0] < exact[0] || fast[1] > exact[1])) {
    violations.push("fast leaves the function's range");
  }
  return { summary: facts.join(', '), violations };
}

function readArguments() {
  try {
    return parseArgs({
      allowPositionals: true,
      options: {
        backend: { type: 'string' },
        blocks: { type: 'string', default: `${BLOCKS}` },
        jobs: { type: 'string', default: `${availableParallelism()}` },
        record: { type: 'boolean' },
        help: { type: 'boolean' },
      },
    });
  } catch (error) {
    throw new Failure(`${/** @type {Error} */ (error).message}\n${usage}`);
  }
}

await main(async () => {
  const { values, positionals } = readArguments();
  if (values.help) return console.log(usage);
  const [blocks, jobs] = [Number(values.blocks), Number(values.jobs)];
  if (!Number.isInteger(blocks) || blocks < 1 || blocks > BLOCKS) {
    throw new Failure(`--blocks must be from 1 to ${BLOCKS}`);
  }
  if (!Number.isInteger(jobs) || jobs < 1) throw new Failure('--jobs must be 1 or more');
  if (values.record && (values.backend || blocks < BLOCKS)) {
    throw new Failure('--record needs the whole sweep against MPFR: drop --backend and --blocks');
  }

  const worker = values.backend ? digestWorker(values.backend) : judgeWorker();
  const unknown = positionals.find((name) => !worker.functions.includes(name));
  if (unknown)
    throw new Failure(`There is no function "${unknown}": ${worker.functions.join(' ')}`);
  const queue = positionals.length > 0 ? positionals : [...worker.functions];
  console.log(`Sweeping ${blocks} of ${BLOCKS} blocks on ${worker.backend}`);

  async function work() {
    for (let name = queue.shift(); name; name = queue.shift()) {
      const lines = await worker.run(name, blockSets(blocks));
      const { summary, violations } = values.backend
        ? { summary: 'digests compared', violations: /** @type {string[]} */ ([]) }
        : summarize(lines);
      if (!values.record) violations.push(...checkDigests(name, lines));
      else if (violations.length === 0) await recordDigests(name, worker, lines, summary);
      console.log(
        `${name.padEnd(11)} ${summary}: ${violations.length ? `FAILED, ${violations.join('; ')}` : 'ok'}`,
      );
      if (violations.length > 0) process.exitCode = 1;
    }
  }
  await Promise.all(Array.from({ length: jobs }, work));
});
