// Runs clang-tidy on C files, each with the flags of a build that compiles it.

import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';

import { configure } from './cmake.js';
import { needEmscripten } from './packages.js';
import { noCrossBuild } from './products.js';
import { Failure, capture, root } from './shell.js';

// A shallow analysis keeps the run short. The sanitizers and fuzzers go deep.
const ANALYSIS = ['-Xclang', '-analyzer-config', '-Xclang', 'mode=shallow,max-nodes=10000'];
const OPTIONS = ['--quiet', ...ANALYSIS.map((flag) => `--extra-arg-before=${flag}`)];

/** @typedef {{ file: string, command: string, directory: string }} Compilation */

/**
 * @param {string} preset
 * @param {string} [flags] What clang needs in order to stand in for that preset's compiler.
 * @returns {Compilation[]}
 */
function compilations(preset, flags = '') {
  configure(preset);
  const path = join(root, 'build', preset, 'compile_commands.json');
  /** @type {Compilation[]} */
  const entries = JSON.parse(readFileSync(path, 'utf8'));
  return entries.map((entry) => ({ ...entry, command: `${entry.command} ${flags}` }));
}

function wasmFlags() {
  const cache = capture(['em-config', 'CACHE'], { env: needEmscripten() }).trim();
  return `--target=wasm32-unknown-emscripten --sysroot="${join(cache, 'sysroot')}"`;
}

/**
 * Kernels are compiled once per backend, and parsing an ISA's intrinsics is slow. So this keeps
 * each file once, and for each other backend one file of each directory, which brings in its headers.
 * @param {Compilation[]} all
 */
function selectCompilations(all) {
  const seen = new Set();
  return all.filter(({ file, command }) => {
    const backend = /ISB_BACKEND_ID=(\w+)/.exec(command)?.[1];
    const keys = backend ? [file, `${backend} ${dirname(file)}`] : [file];
    const fresh = keys.some((key) => !seen.has(key));
    for (const key of keys) seen.add(key);
    return fresh;
  });
}

/** @param {string[]} files Relative to the repository's root. */
export async function tidy(files) {
  const database = selectCompilations([
    ...compilations('native'),
    ...(noCrossBuild ? [] : compilations('aarch64', '--target=aarch64-linux-gnu')),
    ...compilations('wasm', wasmFlags()),
    ...compilations('wasm-scalar', wasmFlags()),
  ]);
  const directory = join(root, 'build', 'tidy');
  mkdirSync(directory, { recursive: true });
  writeFileSync(join(directory, 'compile_commands.json'), JSON.stringify(database));

  const queue = [...files];
  let failures = 0;
  async function work() {
    for (let file = queue.pop(); file; file = queue.pop()) {
      // A file that no preset compiles gets the flags of its nearest neighbour.
      await promisify(execFile)('clang-tidy', [...OPTIONS, '-p', directory, file], {
        cwd: root,
      }).catch((/** @type {{ stdout: string, stderr: string }} */ { stdout, stderr }) => {
        console.error(stdout || stderr);
        failures++;
      });
    }
  }
  await Promise.all(Array.from({ length: availableParallelism() }, work));
  if (failures > 0) throw new Failure(`clang-tidy reported problems in ${failures} files`);
}
