// Counts skipped tests, and separates expected skips from those caused by a missing dependency.

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

import { manifest, modelsDirectory } from './models.js';

/** The reason of each skip since `takeSkips`. @type {string[]} */
let reasons = [];

/**
 * Notes the skips in a log of ctest's, or in the TAP of Node's test runner.
 * @param {string} log A file, which a run that could not start has not written.
 */
export function noteSkips(log) {
  const text = existsSync(log) ? readFileSync(log, 'utf8') : '';
  const found = text.matchAll(/^(?:skipped [^:\n]+:| *ok \d+ - .* # SKIP) ?(.*)$/gm);
  reasons.push(...Array.from(found, ([, reason]) => reason || 'no reason is given'));
}

/** What Linux calls the features that each backend needs. */
const CPU_FLAGS = {
  sse: ['sse4_1'],
  avx2: ['avx2', 'fma'],
  avx512: ['avx512f', 'avx512bw', 'avx512dq', 'avx512vl'],
};

/**
 * Reads /proc/cpuinfo, so that a bug in isobit's own detection is not mistaken for an older CPU.
 */
export function cpuFlags() {
  return existsSync('/proc/cpuinfo') ? readFileSync('/proc/cpuinfo', 'utf8').split(/\s/) : [];
}

/** @param {string} reason */
function cpuLacksBackend(reason) {
  const flags = cpuFlags();
  return Object.entries(CPU_FLAGS).some(
    ([backend, needed]) =>
      reason.startsWith(`backend ${backend} is not available on this CPU`) &&
      !needed.every((flag) => flags.includes(flag)),
  );
}

/** @param {string} reason */
const absentModel = (reason) => reason.match(/^(\S+) is not in the cache of models$/)?.[1] ?? '';

/**
 * The hub is the one source that the tests' own set-up does not need, so a machine may lack it.
 * @param {string} reason
 */
function hubGaveNoFile(reason) {
  const name = absentModel(reason);
  return Boolean(manifest[name]?.source?.hub) && !existsSync(join(modelsDirectory, name));
}

/**
 * ../shared is in no repository, so GitHub's machines cannot have it or what comes only from it.
 * @param {string} reason
 */
function githubLacksShared(reason) {
  const entry = manifest[absentModel(reason)];
  const needsShared = reason.startsWith('../shared') || (entry !== undefined && !entry.source);
  return Boolean(process.env.GITHUB_ACTIONS) && needsShared;
}

/** Other expected reasons, each with the steps that may give it. @type {[RegExp, string[]][]} */
const EXPECTED = [
  [/too large for this slow build$/, ['aarch64', 'avx512', 'sanitizers', 'tsan']],
  [/^this build has no threads$/, ['wasm']],
  [/^this target has one (float environment|rounding mode)$/, ['wasm']],
  [/^only glibc can be made to refuse a thread$/, ['wasm', 'library']],
  [/^Wine has no /, ['command']],
];

/**
 * @param {string} reason
 * @param {string} step
 */
const isExpected = (reason, step) =>
  EXPECTED.some(([pattern, steps]) => steps.includes(step) && pattern.test(reason)) ||
  cpuLacksBackend(reason) ||
  hubGaveNoFile(reason) ||
  githubLacksShared(reason);

/**
 * The skips of a step that has just run, by reason.
 * @param {string} step
 */
export function takeSkips(step) {
  const taken = reasons;
  reasons = [];
  return [...new Set(taken)].map((reason) => ({
    reason,
    count: taken.filter((other) => other === reason).length,
    expected: isExpected(reason, step),
  }));
}
