// Configures, builds and tests the presets of CMakePresets.json.

import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';

import { needModels } from './models.js';
import { cacheMiniaudio, needEmscripten } from './packages.js';
import { capture, root, run } from './shell.js';
import { noteSkips } from './skips.js';
import { need, want } from './tools.js';

/** @type {{ configurePresets: { name: string }[] }} */
const { configurePresets } = JSON.parse(readFileSync(join(root, 'CMakePresets.json'), 'utf8'));

export const wasmPresets = configurePresets
  .map(({ name }) => name)
  .filter((name) => name.startsWith('wasm'));

/**
 * What each preset needs besides CMake and Ninja.
 * @type {Record<string, import('./tools.js').ToolName[]>}
 */
const presetTools = {
  aarch64: ['aarch64-gcc'],
  windows: ['mingw'],
  sanitizers: ['sanitizers'],
  tsan: ['sanitizers'],
  'avx512-emulated': ['clang', 'simde'],
};

/** @param {string} preset */
function environment(preset) {
  return wasmPresets.includes(preset) ? needEmscripten() : {};
}

/**
 * Configures a preset in build/PRESET.
 * @param {string} preset
 * @param {string[]} [definitions] Such as `-DISOBIT_TESTS=ON`.
 */
export function configure(preset, definitions = []) {
  need('cc', 'cmake', 'ninja', ...(presetTools[preset] ?? []));
  want('stb', 'the isobit command will read .npy files but no images');
  want('jsmn', 'the isobit command will read no labels in JSON');
  cacheMiniaudio();
  const command = ['cmake', '--preset', preset, ...definitions];
  if (wasmPresets.includes(preset)) {
    command.unshift('emcmake');
    command.push(`-DCMAKE_CROSSCOMPILING_EMULATOR=${process.execPath}`);
  }
  capture(command, { env: environment(preset) });
}

/**
 * Configures and builds a preset: all of it, or the given targets.
 * @param {string} preset
 * @param {{ targets?: string[], definitions?: string[] }} [options]
 */
export function build(preset, { targets = ['all'], definitions } = {}) {
  configure(preset, definitions);
  const command = ['cmake', '--build', `build/${preset}`, '--target', ...targets];
  const options = { env: environment(preset) };
  console.log(`Building ${preset}`);
  // Ninja keeps its progress to one line on a terminal, but fills a log with it.
  if (process.stdout.isTTY) run(command, options);
  else capture(command, options);
}

/**
 * Builds a preset with its tests, and runs them: all, or only the named test programs.
 * @param {string} preset
 * @param {string[]} [tests]
 */
export function ctest(preset, tests) {
  build(preset, { targets: tests, definitions: ['-DISOBIT_TESTS=ON'] });
  needModels();
  try {
    run([
      ...['ctest', '--test-dir', `build/${preset}`, '--output-on-failure', '--no-tests=error'],
      ...['--parallel', `${availableParallelism()}`, '--timeout', '900'],
      ...(tests ? ['--tests-regex', `^(${tests.join('|')})$`] : []),
    ]);
  } finally {
    noteSkips(join(root, `build/${preset}/Testing/Temporary/LastTest.log`));
  }
}
