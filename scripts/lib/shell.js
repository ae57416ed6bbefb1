// Running programs. The scripts use only Node's own modules, as they start before `npm ci`.

import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** Holds the tools that no system package provides, for all of a user's clones. */
export const cacheDirectory = join(
  process.env.XDG_CACHE_HOME || join(homedir(), '.cache'),
  'isobit',
);

/** A failure whose message tells the user all they need, so that no stack is printed. */
export class Failure extends Error {}

/**
 * @typedef {object} Options
 * @property {Record<string, string>} [env] Added to this process's environment.
 * @property {string} [cwd] The repository's root by default.
 */

/**
 * @param {string[]} command
 * @param {Options} options
 * @param {import('node:child_process').StdioOptions} stdio
 */
function spawn([program = '', ...args], { env, cwd = root }, stdio) {
  return spawnSync(program, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio,
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
}

/**
 * @param {string[]} command
 * @param {ReturnType<typeof spawn>} result
 */
function check(command, { status, signal, error, stdout, stderr }) {
  if (status === 0) return;
  const cause = error?.message ?? signal ?? `exit status ${status}`;
  const line = command.join(' ');
  const shown = line.length > 200 ? `${line.slice(0, 200)} ...` : line;
  throw new Failure(`${stdout ?? ''}${stderr ?? ''}failed (${cause}): ${shown}`);
}

/**
 * Runs a program, showing its output.
 * @param {string[]} command
 * @param {Options} [options]
 */
export function run(command, options = {}) {
  check(command, spawn(command, options, 'inherit'));
}

/**
 * Runs a program and returns its output, which is shown only if it fails.
 * @param {string[]} command
 * @param {Options} [options]
 */
export function capture(command, options = {}) {
  const result = spawn(command, options, 'pipe');
  check(command, result);
  return result.stdout;
}

/** @param {string[]} command */
export function succeeds(command) {
  return spawn(command, {}, 'ignore').status === 0;
}

/** @param {string} program */
export function onPath(program) {
  const directories = (process.env.PATH ?? '').split(delimiter);
  return directories.some((directory) => existsSync(join(directory, program)));
}

/**
 * The repository's files that match any of these git patterns, committed or new.
 * @param {string[]} patterns
 */
export function sourceFiles(...patterns) {
  const list = ['git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  const files = capture([...list, '--', ...patterns]).split('\0');
  return files.filter((file) => file && existsSync(join(root, file)));
}

const USE_WSL =
  "isobit's scripts need Linux or macOS. On Windows, run them in WSL (`wsl --install`).\n" +
  'The package that `npm pack` makes there works on Windows too. To build the C library and the ' +
  'command without WSL, see docs/c.md.';

/**
 * Runs a script's body. A `Failure` becomes its message and exit status 1.
 * @param {() => void | Promise<void>} body
 */
export async function main(body) {
  try {
    if (process.platform === 'win32') throw new Failure(USE_WSL);
    await body();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    console.error(error.message);
    process.exitCode = 1;
  }
}

/**
 * Wraps a function so that it does its work once for each list of arguments.
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...args: Arguments) => Result} work
 * @returns {(...args: Arguments) => Result}
 */
export function once(work) {
  /** @type {Map<string, Result>} */
  const results = new Map();
  return (...args) => {
    const key = JSON.stringify(args);
    if (!results.has(key)) results.set(key, work(...args));
    return /** @type {Result} */ (results.get(key));
  };
}
