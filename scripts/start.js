// npm start: classifies the bundled images on wasm and on each native backend.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { LABELS, MODEL, NATIVE_COMMAND, classify, inputOf, samples } from './lib/bundled.js';
import { buildCommand, buildPackage } from './lib/products.js';
import { Failure, capture, main, root } from './lib/shell.js';

const PIXELS = 28 * 28;
const TIMED_RUNS = 2001;

/**
 * @typedef {object} Report
 * @property {string} backend
 * @property {number} milliseconds The median of many runs.
 * @property {{ label: string, score: number, digest: string }[]} answers One for each sample.
 */

/** @param {string} path */
const read = (path) => readFileSync(join(root, path));

/** @param {() => void} work */
function medianTime(work) {
  const times = Float64Array.from({ length: TIMED_RUNS }, () => {
    const start = performance.now();
    work();
    return performance.now() - start;
  });
  return times.sort()[TIMED_RUNS >> 1] ?? NaN;
}

/** @returns {Promise<Report>} */
async function wasmReport() {
  const { load } = await import('isobit');
  const ib = await load();
  const model = ib.loadModel(read(MODEL));
  const labels = read(LABELS).toString().split('\n');
  const images = samples.map((name) => read(inputOf(name)).subarray(-PIXELS));
  const answers = images.map((image) => {
    const probabilities = /** @type {Float32Array} */ (model.run([image])[0]);
    const score = Math.max(...probabilities);
    const digest = ib.digest(probabilities).toString(16).padStart(8, '0');
    return { label: labels[probabilities.indexOf(score)] ?? '', score, digest };
  });
  const input = images.slice(0, 1);
  return { backend: ib.backend, milliseconds: medianTime(() => model.run(input)), answers };
}

/** @returns {Report[]} */
function nativeReports() {
  /** @type {{ results: { backend: string, median: number }[] }} */
  const { results } = JSON.parse(capture([...NATIVE_COMMAND, 'bench', MODEL, '--json']));
  return results.map(({ backend, median }) => ({
    backend,
    milliseconds: median,
    answers: samples.map((sample) => {
      const { top, outputs } = classify(NATIVE_COMMAND, backend, sample);
      return { ...top[0], digest: outputs[0].digest };
    }),
  }));
}

/**
 * @param {string} image
 * @param {string} answer
 * @param {string[]} cells
 */
function printRow(image, answer, cells) {
  console.log(image.padEnd(14) + answer.padEnd(16) + cells.map((c) => c.padStart(11)).join(''));
}

/** @param {Report[]} reports */
function print(reports) {
  /** @param {(report: Report) => string} cell */
  const cells = (cell) => reports.map(cell);
  console.log(`\n${MODEL} on ${samples.length} images, with the digest of each output:\n`);
  printRow(
    'image',
    'best label',
    cells(({ backend }) => backend),
  );
  const differing = samples.filter((sample, i) => {
    const { label = '', score = 0 } = reports[0]?.answers[i] ?? {};
    const digests = cells(({ answers }) => answers[i]?.digest ?? '');
    printRow(sample, `${label.padEnd(11)}${(100 * score).toFixed(0).padStart(3)}%`, digests);
    return new Set(digests).size > 1;
  });

  /** @type {(answer: { label: string }, i: number) => boolean} */
  const isRight = ({ label }, i) =>
    !!samples[i]?.startsWith(`${label.toLowerCase().replace(' ', '-')}-`);
  console.log();
  printRow(
    'labels right',
    '',
    cells(({ answers }) => `${answers.filter(isRight).length} of ${samples.length}`),
  );
  printRow(
    'time per run',
    '',
    cells(({ milliseconds }) => `${(1000 * milliseconds).toFixed(0)} µs`),
  );

  if (differing.length > 0) throw new Failure(`\nThe backends differ on ${differing.join(', ')}.`);
  console.log(
    `\nAll ${reports.length} backends gave the same bits. To see it in a browser: npm run demo`,
  );
}

await main(async () => {
  buildPackage();
  buildCommand('native');
  print([await wasmReport(), ...nativeReports()]);
});
