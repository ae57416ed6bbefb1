// Runs the native builds for the digests that the web demo shows beside the browser's own.

import { cpus } from 'node:os';

import { MODEL, NATIVE_COMMAND, classify, imageOf, samples } from './bundled.js';
import { capture } from './shell.js';

const RECORDED_SAMPLE = 'sneaker-1';

/** Why this machine cannot run all three targets, if it cannot. */
export const noNativeDigests =
  process.platform === 'linux' && process.arch === 'x64'
    ? undefined
    : 'running SSE, AVX2 and NEON needs Linux on x86-64';

/**
 * What web-demo/native.json holds for a target, but for its `tasks`.
 * @param {ReturnType<typeof nativeTargets>[number]} target
 */
export function nativeDigests({ command, backend, place, machine }) {
  const run = (/** @type {string[]} */ ...args) =>
    capture([...command, ...args, '--backend', backend]);
  /** @type {{ version: string, backends: [{ checks: Record<'family' | 'name' | 'actual', string>[] }] }} */
  const { version, backends } = JSON.parse(run('selftest', '--json'));

  const digestOf = (/** @type {string} */ sample) =>
    classify(command, backend, sample).outputs[0].digest;
  return {
    backend,
    place,
    origin: `isobit ${version} on ${machine}`,
    checks: backends[0].checks.map(({ family, name, actual }) => `${family} ${name} ${actual}`),
    outputs: Object.fromEntries(samples.map((sample) => [sample, digestOf(sample)])),
    record: run('record', MODEL, imageOf(RECORDED_SAMPLE)).split('\n'),
  };
}

/** Each target's command and backend, and how the demo describes it. Both commands must be built. */
export function nativeTargets() {
  const x86 = `x86-64 Linux, ${cpus()[0]?.model.trim()}`;
  const qemu = /\d+\.\d+/.exec(capture(['qemu-aarch64', '--version']));
  const arm = `AArch64 Linux, emulated by qemu ${qemu}`;
  const emulated = ['qemu-aarch64', 'build/aarch64/isobit'];
  return [
    { command: NATIVE_COMMAND, backend: 'sse', place: 'x86-64', machine: x86 },
    { command: NATIVE_COMMAND, backend: 'avx2', place: 'x86-64', machine: x86 },
    { command: emulated, backend: 'neon', place: 'ARM, in qemu', machine: arm },
  ];
}
