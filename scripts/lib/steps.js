// Runs a script's named steps: all of them, or those on the command line.

import { Failure, main } from './shell.js';
import { takeSkips } from './skips.js';

/**
 * @typedef {object} Step
 * @property {string} about One line, for `--help`.
 * @property {() => void | Promise<void>} run Throws a `Failure` to fail.
 * @property {string} [skip] Why the step cannot run on this machine.
 */

/**
 * @param {string} name
 * @param {Step} step
 */
async function runStep(name, { about, run, skip }) {
  console.log(`\n== ${name}: ${about}`);
  if (skip) return { failed: false, outcome: `skipped: ${skip}` };
  const start = performance.now();
  let failed = false;
  try {
    await run();
  } catch (error) {
    console.error(error instanceof Failure ? error.message : error);
    failed = true;
  }
  const seconds = ((performance.now() - start) / 1000).toFixed(0);
  const skips = takeSkips(name);
  if (process.env.ISOBIT_STRICT && skips.some(({ expected }) => !expected)) failed = true;
  const total = skips.reduce((sum, { count }) => sum + count, 0);
  const lines = [
    `${failed ? 'FAILED' : 'ok'} (${seconds} s${total ? `, ${total} skipped` : ''})`,
    ...skips.map(
      ({ reason, count, expected }) => `${count}${expected ? '' : ' unexpected'}: ${reason}`,
    ),
  ];
  return { failed, outcome: lines.join('\n      ') };
}

/**
 * A failed step does not stop the later ones; the summary shows them all.
 * @param {string} command As the user types it, such as `npm test`.
 * @param {Record<string, Step>} steps
 */
export function runSteps(command, steps) {
  const all = Object.entries(steps);
  const width = Math.max(...all.map(([name]) => name.length));
  const usage = [
    `usage: ${command} [-- STEP...]\n`,
    ...all.map(([name, { about }]) => `  ${name.padEnd(width)}  ${about}`),
  ].join('\n');

  return main(async () => {
    const requested = process.argv.slice(2);
    if (requested.includes('--help')) return console.log(usage);
    const unknown = requested.find((name) => !Object.hasOwn(steps, name));
    if (unknown) throw new Failure(`There is no step "${unknown}".\n${usage}`);

    const summary = [];
    for (const [name, step] of all) {
      if (requested.length > 0 && !requested.includes(name)) continue;
      const { failed, outcome } = await runStep(name, step);
      summary.push(`  ${name.padEnd(width)}  ${outcome}`);
      if (failed) process.exitCode = 1;
    }
    console.log(`\n${command}:\n${summary.join('\n')}`);
  });
}
