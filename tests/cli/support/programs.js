// Runs each build of the CLI in a scratch directory, on files that real NumPy writes there.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../../..', import.meta.url));
export const FASHION = join(root, 'models/fashion');
export const MODEL = join(FASHION, 'model.tflite');
const FIXTURES = join(root, 'tests/cli/fixtures');
export const SHARED = join(root, '../shared');
export const noShared = !existsSync(SHARED) && '../shared is missing';
export const PYTHON = process.env.ISOBIT_PYTHON ?? 'python3';

const directory = mkdtempSync(join(tmpdir(), 'isobit-cli-'));
process.on('exit', () => rmSync(directory, { recursive: true, force: true }));

export const scratch = (name) => join(directory, name);
export const fixture = (name) => join(FIXTURES, name);
export const read = (name, encoding) => readFileSync(scratch(name), encoding);
export const write = (name, data) => writeFileSync(scratch(name), data);

/** Runs Python in the scratch directory, with `np` and the modules of tools/selftest and tools/litert at hand. */
export function python(code) {
  const env = {
    ...process.env,
    PYTHONPATH: ['selftest', 'litert'].map((name) => join(root, 'tools', name)).join(delimiter),
  };
  const source = `import json, numpy as np\nnp.seterr(all='ignore')\n${code}`;
  return execFileSync(PYTHON, ['-c', source], { cwd: directory, env, encoding: 'utf8' });
}

/** `command` ends with the program's file. */
export function program(...command) {
  const expecting = (status, args) => {
    // A failing command exits at once, and leaves its memory to the system.
    const env = {
      ...process.env,
      ASAN_OPTIONS: `detect_leaks=${Number(status !== 2)}:exitcode=99`,
    };
    const options = { cwd: directory, env, encoding: 'utf8' };
    const result = spawnSync(command[0], [...command.slice(1), ...args], options);
    const report = `isobit ${args.join(' ')}\n${result.error ?? result.stdout + result.stderr}`;
    assert.equal(result.status, status, `exit status ${result.status}, not ${status}: ${report}`);
    return result;
  };
  return {
    command,
    expecting,
    succeeds: (...args) => expecting(0, args).stdout,
    differs: (...args) => expecting(1, args).stdout,
    json: (status, ...args) => JSON.parse(expecting(status, [...args, '--json']).stdout),
    /** Runs a shell script in which "$@" is the program. */
    inShell: (script) => spawnSync('sh', ['-c', script, 'sh', ...command], { cwd: directory }),
    warnings: (...args) => expecting(0, args).stderr,
    refuses(message, ...args) {
      const { stdout, stderr } = expecting(2, args);
      assert.match(stderr, message);
      assert.equal(stdout, '');
    },
  };
}

export const PROGRAMS = {
  native: program(join(root, 'build/native/isobit')),
  sanitizers: program(join(root, 'build/sanitizers/isobit')),
  qemu: program('qemu-aarch64', join(root, 'build/aarch64/isobit')),
  node: program(process.execPath, join(root, 'dist/bin/isobit.mjs')),
  wine: program('wine', join(root, 'build/windows/isobit.exe')),
};

/** `npm run test:windows` asks for Wine alone, and no other command starts it. */
const TESTED = process.env.ISOBIT_PROGRAM?.split(' ') ?? ['native', 'sanitizers', 'qemu', 'node'];
export const underWine = TESTED.includes('wine');
/** A reason to skip a test of what only POSIX has, or false. */
export const wineLacks = (what) => underWine && `Wine has no ${what}`;

/** A reason to skip a test of one of the programs, or false. */
export function unbuilt(label) {
  const file = PROGRAMS[label].command.at(-1);
  return label !== 'native' && !existsSync(file) && `${file} is not built`;
}

/** Declares a test for each program. `body` receives the program and its name. */
export function testEach(name, body, skip = false) {
  for (const label of TESTED) {
    const isobit = PROGRAMS[label];
    test(`${name} (${label})`, { skip: skip || unbuilt(label) }, () => body(isobit, label));
  }
}
