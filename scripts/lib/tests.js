// Runs the tests that are written in JavaScript or Python.

import { availableParallelism } from 'node:os';
import { join } from 'node:path';

import { build } from './cmake.js';
import { needModels } from './models.js';
import { needPython } from './packages.js';
import { buildCommands, buildPackage } from './products.js';
import { Failure, root, run, sourceFiles } from './shell.js';
import { noteSkips } from './skips.js';

/**
 * Runs the files named *.test.js, .mjs or .ts under a directory, on the built package.
 * @param {string} directory
 * @param {Record<string, string>} [env]
 */
export function nodeTest(directory, env) {
  const files = sourceFiles(`${directory}/*.test.*s`);
  if (files.length === 0) throw new Failure(`${directory} has no tests`);
  buildPackage();
  needModels();
  const log = join(root, 'build/node-tests.tap');
  const reporters = Object.entries({ spec: 'stdout', tap: log }).flatMap(([name, destination]) => [
    `--test-reporter=${name}`,
    `--test-reporter-destination=${destination}`,
  ]);
  // By itself, Node leaves one core idle.
  const options = ['--import=tsx', '--test', `--test-concurrency=${availableParallelism()}`];
  try {
    run([process.execPath, ...options, ...reporters, ...files], { env });
  } finally {
    noteSkips(log);
  }
}

/** The interpreter that has the tests' independent oracles: NumPy, LiteRT and others. */
export function python() {
  return process.env.ISOBIT_PYTHON ?? join(needPython('tests/requirements.txt'), 'python');
}

/** @param {string[]} args */
export function pytest(...args) {
  needModels();
  try {
    run([python(), '-m', 'pytest', ...args]);
  } finally {
    noteSkips(join(root, 'build/python-skips.log'));
  }
}

/** @param {Record<string, string>} [env] */
export function testOnnx(env) {
  buildCommands();
  build('native', { targets: ['isobit_shared'] });
  build('sanitizers', { targets: ['isobit_cli'] });
  nodeTest('tests/onnx', { ISOBIT_PYTHON: python(), ...env });
}
