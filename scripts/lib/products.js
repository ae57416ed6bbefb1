// What `npm run build` makes. Each is built at most once in a run, and then only what changed.

import { build, wasmPresets } from './cmake.js';
import { needNodeModules } from './packages.js';
import { capture, once, run } from './shell.js';
import { need } from './tools.js';

/** The JavaScript package, in dist/. */
export const buildPackage = once(() => {
  needNodeModules();
  for (const preset of wasmPresets) build(preset);
  console.log('Building the JavaScript package');
  run(['npm', 'run', '--silent', 'build:package']);
});

/** The CLI, as build/PRESET/isobit. */
export const buildCommand = once((/** @type {'native' | 'aarch64'} */ preset) => {
  build(preset, { targets: ['isobit_cli'] });
});

/** Why this machine cannot build for AArch64 and run the result under qemu, if it cannot. */
export const noCrossBuild =
  process.platform === 'linux' ? undefined : 'the AArch64 cross build needs Linux';

/** The native CLI and, where possible, the AArch64 one with qemu to run it. */
export function buildCommands() {
  buildCommand('native');
  if (noCrossBuild) return;
  need('qemu');
  buildCommand('aarch64');
}

/** The web demo, as a static site in build/demo. */
export function buildDemo() {
  buildPackage();
  console.log('Building the web demo');
  capture(['npx', '--no', '--', 'vite', 'build', 'web-demo']);
}
