// Runs the chosen suites, each in a fresh process or browser, and writes the report.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';

import { capture, Failure, main } from '../scripts/lib/shell.js';
import { need } from '../scripts/lib/tools.js';
import { runInChromium } from './hosts/chromium.js';
import type { Results } from './benchmark.js';
import { drawChart } from './report/chart.js';
import { formatSection, formatSummary } from './report/markdown.js';
import { type Run, buildSections } from './report/ratios.js';
import {
  defaultModels,
  OUTPUT,
  prepareFiles,
  prepareNative,
  prepareOnnx,
  prepareWasm,
  runPython,
} from './setup.js';

const SUITES: Record<string, { about: string; environments: string[] }> = {
  models: { about: 'against LiteRT.js and XNNPACK', environments: ['Node', 'Chromium', 'native'] },
  onnx: { about: 'models against onnxruntime', environments: ['Node', 'Chromium', 'native'] },
  functions: { about: 'against other runtimes', environments: ['Node', 'Chromium', 'native'] },
  loops: { about: 'against plain JavaScript', environments: ['Node', 'Chromium'] },
  vectors: { about: 'search and matmul', environments: ['Node', 'Chromium'] },
  threads: { about: 'two against one', environments: ['Node', 'native'] },
  scaling: { about: 'from 4 to 40 million values', environments: ['Node'] },
  startup: { about: 'imports and first calls', environments: ['Node'] },
};

const USAGE = `Usage: npm run bench -- [SUITE...] [options]

${Object.entries(SUITES)
  .map(
    ([name, { about, environments }]) =>
      `  ${name.padEnd(16)}${about} (${environments.join(', ')})`,
  )
  .join('\n')}

  --in ENV        only node, chromium or native; may be repeated
  --model PATH    measure this .tflite file, or a directory's model.tflite on its CASE.in0.npy; may be repeated
  --rounds N      samples of each implementation (default 15)
  --no-build      use isobit as it was last built

The report, a chart and every sample are also written to build/bench.`;

function readOptions() {
  try {
    const { values, positionals } = parseArgs({
      allowPositionals: true,
      options: {
        in: { type: 'string', multiple: true },
        model: { type: 'string', multiple: true },
        rounds: { type: 'string', default: '15' },
        'no-build': { type: 'boolean' },
        help: { type: 'boolean' },
      },
    });
    const unknown = positionals.find((name) => !Object.hasOwn(SUITES, name));
    if (unknown) throw new Error(`There is no suite '${unknown}'`);
    if (!/^[1-9]\d*$/.test(values.rounds))
      throw new Error(`--rounds must be a positive integer, not '${values.rounds}'`);
    const plan = (positionals.length > 0 ? positionals : Object.keys(SUITES)).flatMap((suite) =>
      SUITES[suite]!.environments.filter(
        (environment) =>
          values.in?.some((name) => name.toLowerCase() === environment.toLowerCase()) ?? true,
      ).map((environment) => ({ suite, environment })),
    );
    if (plan.length === 0)
      throw new Error(`None of these suites runs in ${values.in?.join(' or ')}`);
    return { ...values, rounds: Number(values.rounds), plan };
  } catch (error) {
    throw new Failure(`${(error as Error).message}\n\n${USAGE}`);
  }
}

async function runSuite(suite: string, environment: string, rounds: number): Promise<Results> {
  if (environment === 'Chromium') return runInChromium(suite, rounds);
  const path = join(OUTPUT, 'suite.json');
  const args = [suite, String(rounds), path];
  if (environment === 'Node') {
    const env = { ORT_DISABLE_TELEMETRY: '1' };
    capture([process.execPath, '--import=tsx', 'bench/hosts/node.ts', ...args], { env });
  } else {
    runPython('main.py', ...args);
  }
  return JSON.parse(readFileSync(path, 'utf8')) as Results;
}

await main(async () => {
  const { plan, rounds, ...options } = readOptions();
  if (options.help) return console.log(USAGE);
  const environments = new Set(plan.map(({ environment }) => environment));
  const from = process.env.INIT_CWD ?? '.';
  mkdirSync(OUTPUT, { recursive: true });
  prepareFiles(options.model?.map((directory) => resolve(from, directory)) ?? defaultModels());
  if (plan.some(({ suite }) => ['onnx', 'threads', 'startup'].includes(suite))) prepareOnnx();
  if (environments.has('Node') || environments.has('Chromium')) prepareWasm(!options['no-build']);
  if (environments.has('native')) prepareNative(!options['no-build']);
  if (environments.has('Chromium')) need('chromium');

  let report = '';
  const print = (text: string) => {
    report += text;
    process.stdout.write(text);
  };
  print(`
${cpus()[0]?.model.trim()}, Node ${process.versions.node}. Times are medians of ${rounds} interleaved rounds. A speed-up is
the median of the rounds' ratios, with their quartiles. "copy" and "dot loop" are limits: copying the
array, and the model's multiply-accumulates in a minimal loop, which only skipping some can beat. "two runs
at once" is the baseline for two threads: half the time of two independent single-threaded runs.\n\n`);
  const runs: Run[] = [];
  for (const { suite, environment } of plan) {
    const run = { environment, ...(await runSuite(suite, environment, rounds)) };
    runs.push(run);
    print(buildSections([run]).map(formatSection).join(''));
  }
  print(formatSummary(runs));

  const chart = drawChart(buildSections(runs));
  if (chart) writeFileSync(join(OUTPUT, 'chart.svg'), chart);
  writeFileSync(join(OUTPUT, 'report.md'), report.trimStart());
  writeFileSync(join(OUTPUT, 'samples.json'), JSON.stringify(runs));
  console.log(`Written to build/bench: report.md, ${chart ? 'chart.svg, ' : ''}samples.json`);
});
