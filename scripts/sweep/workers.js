// Builds and runs the programs in tools/sweep, and keeps their results so that a sweep can resume.

import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

import { build } from '../lib/cmake.js';
import { Failure, capture, root } from '../lib/shell.js';
import { need } from '../lib/tools.js';

/**
 * What a program says about one set of inputs. Only the judge gives more than digests.
 * @typedef {object} Line
 * @property {string} set
 * @property {string} exact
 * @property {string} [fast]
 * @property {number} [wrong]
 * @property {[number, string]} [ulps] The worst error, and its input's bits.
 * @property {[number, string]} [absolute]
 * @property {[number, number]} [exactRange] The minimum and maximum result, in ULP from zero.
 * @property {[number, number]} [fastRange]
 */

/**
 * @typedef {object} Worker
 * @property {string} backend
 * @property {string[]} functions
 * @property {(name: string, sets: string[]) => Promise<Line[]>} run
 */

/**
 * @param {string} preset
 * @param {string} target
 */
function program(preset, target) {
  build(preset, { targets: [target], definitions: ['-DISOBIT_TESTS=ON'] });
  const path = join(root, 'build', preset, 'tools/sweep', target);
  if (preset === 'wasm') {
    // Without the flag, the program's one long loop would stay in V8's baseline compiler.
    return { command: [process.execPath, '--no-liftoff', `${path}.cjs`], code: `${path}.wasm` };
  }
  if (preset === 'aarch64') need('qemu');
  return { command: preset === 'aarch64' ? ['qemu-aarch64', path] : [path], code: path };
}

/**
 * Runs a program on the sets that its log lacks, and returns the lines of all of them.
 * @param {string[]} command
 * @param {string} log
 * @param {string[]} sets
 * @returns {Promise<Line[]>}
 */
async function resume([executable = '', ...args], log, sets) {
  /** @type {Map<string, Line>} */
  const done = new Map();
  const keep = (/** @type {string} */ text) => {
    /** @type {Line} */
    const line = JSON.parse(text);
    done.set(line.set, line);
  };
  if (existsSync(log)) readFileSync(log, 'utf8').split('\n').filter(Boolean).forEach(keep);
  const missing = sets.filter((set) => !done.has(set));
  if (missing.length > 0) {
    const child = spawn(executable, [...args, ...missing], {
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    const closed = once(child, 'close');
    let count = sets.length - missing.length;
    for await (const text of createInterface({ input: child.stdout })) {
      keep(text);
      appendFileSync(log, `${text}\n`);
      if (process.stdout.isTTY)
        process.stdout.write(`\x1b[K${args.at(-1)} ${++count}/${sets.length}\r`);
    }
    await closed;
  }
  return sets.map((set) => {
    const line = done.get(set);
    if (!line) throw new Failure(`${executable} stopped before the inputs ${set}`);
    return line;
  });
}

/**
 * @param {string} preset
 * @param {string} target
 * @param {string} [requested] A backend; by default avx2, the one that uses FMA, or else the best.
 * @returns {Worker}
 */
function worker(preset, target, requested) {
  const { command, code } = program(preset, target);
  /** @type {{ best: string, backends: string[], functions: string[] }} */
  const { best, backends, functions } = JSON.parse(capture(command));
  const backend = requested ?? (backends.includes('avx2') ? 'avx2' : best);
  if (!backends.includes(backend)) {
    throw new Failure(
      `The backend "${backend}" does not run here. These do: ${backends.join(', ')}`,
    );
  }
  const version = createHash('sha256').update(readFileSync(code)).digest('hex').slice(0, 12);
  const logs = join(root, 'build/sweep', `${backend}-${version}`);
  mkdirSync(logs, { recursive: true });
  return {
    backend,
    functions,
    run: (name, sets) => resume([...command, backend, name], join(logs, `${name}.jsonl`), sets),
  };
}

export function judgeWorker() {
  need('mpfr', 'sleef');
  return worker('native', 'sweep_judge');
}

/** @param {string} backend */
export function digestWorker(backend) {
  const emulated = backend === 'neon' && process.arch !== 'arm64';
  const preset = backend === 'wasm_simd' ? 'wasm' : emulated ? 'aarch64' : 'native';
  return worker(preset, 'sweep_digest', backend);
}
