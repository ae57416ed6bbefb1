// The system tools that the scripts need, and how to get each. To add one, add a row to `tools`.

import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';

import { Failure, capture, onPath, once, succeeds } from './shell.js';

/** @typedef {'apt-get' | 'dnf' | 'pacman' | 'brew'} Manager */

/**
 * How to tell that a tool is present, and its packages. Where Debian's package has the tool's own
 * name, that serves for each manager that is not named.
 * @typedef {{ present: () => boolean, 'apt-get': string } & Partial<Record<Manager, string>>} Tool
 */

/** @param {string[]} names Any one of them will do. */
const program =
  (...names) =>
  () =>
    names.some(onPath);

/** @param {string} name */
const header =
  (name, compiler = process.env.CC || 'cc') =>
  () =>
    succeeds([compiler, '-E', '-include', name, '-xc', '/dev/null']);

function hasSanitizerRuntime() {
  if (!onPath('clang')) return false;
  const directory = capture(['clang', '-print-runtime-dir']).trim();
  return isAbsolute(directory) && existsSync(directory);
}

/** @satisfies {Record<string, Tool>} */
const tools = {
  cc: { present: header('stdio.h'), 'apt-get': 'gcc libc6-dev', dnf: 'gcc', pacman: 'gcc' },
  'c++': { present: program('c++'), 'apt-get': 'g++', dnf: 'gcc-c++', pacman: 'gcc', brew: 'gcc' },
  cmake: { present: program('cmake'), 'apt-get': 'cmake' },
  ninja: { present: program('ninja'), 'apt-get': 'ninja-build', pacman: 'ninja', brew: 'ninja' },
  git: { present: program('git'), 'apt-get': 'git' },
  'pkg-config': { present: program('pkg-config'), 'apt-get': 'pkg-config', pacman: 'pkgconf' },
  emscripten: { present: program('emcc'), 'apt-get': 'emscripten' },
  stb: {
    present: header('stb/stb_image.h'),
    'apt-get': 'libstb-dev',
    dnf: 'stb-devel',
    pacman: 'stb',
  },
  jsmn: { present: header('jsmn.h'), 'apt-get': 'libjsmn-dev', dnf: 'jsmn-devel' },
  'aarch64-gcc': {
    present: header('stdio.h', 'aarch64-linux-gnu-gcc'),
    'apt-get': 'gcc-aarch64-linux-gnu libc6-dev-arm64-cross',
    dnf: 'gcc-aarch64-linux-gnu',
    pacman: 'aarch64-linux-gnu-gcc',
  },
  'aarch64-libraries': {
    present: () =>
      ['libstdc++.so.6', 'libatomic.so.1'].every((name) =>
        existsSync(`/usr/aarch64-linux-gnu/lib/${name}`),
      ),
    'apt-get': 'libstdc++6-arm64-cross libatomic1-arm64-cross',
  },
  qemu: {
    present: program('qemu-aarch64'),
    'apt-get': 'qemu-user',
    dnf: 'qemu-user',
    pacman: 'qemu-user',
  },
  mingw: {
    present: header('pthread.h', 'x86_64-w64-mingw32-gcc'),
    'apt-get': 'gcc-mingw-w64-x86-64-posix',
    dnf: 'mingw64-gcc mingw64-winpthreads-static',
    pacman: 'mingw-w64-gcc',
  },
  wine: { present: program('wine'), 'apt-get': 'wine wine64', dnf: 'wine', pacman: 'wine' },
  clang: { present: program('clang'), 'apt-get': 'clang', brew: 'llvm' },
  sanitizers: {
    present: hasSanitizerRuntime,
    'apt-get': 'clang libclang-rt-dev',
    dnf: 'clang compiler-rt',
    pacman: 'clang compiler-rt',
    brew: 'llvm',
  },
  'clang-format': {
    present: program('clang-format'),
    'apt-get': 'clang-format',
    dnf: 'clang-tools-extra',
    pacman: 'clang',
  },
  'clang-tidy': {
    present: program('clang-tidy'),
    'apt-get': 'clang-tidy',
    dnf: 'clang-tools-extra',
    pacman: 'clang',
    brew: 'llvm',
  },
  simde: {
    present: header('simde/simde-arch.h'),
    'apt-get': 'libsimde-dev',
    dnf: 'simde-devel',
    pacman: 'simde',
    brew: 'simde',
  },
  mpfr: {
    present: header('mpfr.h'),
    'apt-get': 'libmpfr-dev',
    dnf: 'mpfr-devel',
    pacman: 'mpfr',
    brew: 'mpfr',
  },
  sleef: {
    present: header('sleef.h'),
    'apt-get': 'libsleef-dev',
    dnf: 'sleef-devel',
    pacman: 'sleef',
    brew: 'sleef',
  },
  pthreadpool: {
    present: header('pthreadpool.h'),
    'apt-get': 'libpthreadpool-dev',
    dnf: 'pthreadpool-devel',
  },
  python: {
    present: () => succeeds(['python3', '-c', 'import ensurepip, venv']),
    'apt-get': 'python3-venv',
    dnf: 'python3',
    pacman: 'python',
    brew: 'python',
  },
  chromium: { present: program('chromium', 'chromium-browser'), 'apt-get': 'chromium' },
  webkit: { present: program('WebKitWebDriver'), 'apt-get': 'webkit2gtk-driver' },
  xvfb: { present: program('xvfb-run'), 'apt-get': 'xvfb xauth' },
  firefox: {
    present: program('firefox-esr', 'firefox'),
    'apt-get': 'firefox-esr',
    dnf: 'firefox',
    pacman: 'firefox',
    brew: 'firefox',
  },
};

/** @typedef {keyof typeof tools} ToolName */

/** @type {[Manager, string][]} */
const installCommands = [
  ['apt-get', 'sudo apt-get update && sudo apt-get install -y'],
  ['dnf', 'sudo dnf install'],
  ['pacman', 'sudo pacman -S'],
  ['brew', 'brew install'],
];

let mayInstall = true;

/** From now on, `need` installs nothing: it fails with the command that would. */
export function leaveSystemAlone() {
  mayInstall = false;
}

/** The prefix that runs a command as root without a password, or undefined if none does. */
function asRoot() {
  if (process.getuid?.() === 0) return [];
  return succeeds(['sudo', '-n', 'true']) ? ['sudo', '-n'] : undefined;
}

/**
 * @param {ToolName} name
 * @param {Manager} manager
 */
function packagesOf(name, manager) {
  /** @type {Tool} */
  const tool = tools[name];
  return tool[manager] ?? (tool['apt-get'] === name ? name : undefined);
}

const updateApt = once((/** @type {string[]} */ prefix) =>
  capture([...prefix, 'apt-get', 'update']),
);

/**
 * Makes sure that these tools are present. Installs the missing ones on Debian and Ubuntu, where it
 * may; elsewhere fails with the command that does.
 * @param {ToolName[]} names
 */
export function need(...names) {
  const missing = names.filter((name) => !tools[name].present());
  if (missing.length === 0) return;

  const [manager, install] = installCommands.find(([name]) => onPath(name)) ?? [];
  const lists = missing.map((name) => manager && packagesOf(name, manager));
  if (lists.includes(undefined)) {
    throw new Failure(`Missing: ${missing.join(', ')}. Please install, then run this again.`);
  }
  const packages = lists.join(' ').split(' ');

  const prefix = mayInstall && manager === 'apt-get' ? asRoot() : undefined;
  if (!prefix) {
    throw new Failure(
      `Missing: ${missing.join(', ')}. Install with this command, then run this again:\n\n` +
        `  ${install} ${packages.join(' ')}\n`,
    );
  }
  console.log(`Installing ${packages.join(', ')} with apt-get`);
  updateApt(prefix);
  const aptInstall = ['apt-get', 'install', '-y', '--no-install-recommends', ...packages];
  capture([...prefix, 'env', 'DEBIAN_FRONTEND=noninteractive', ...aptInstall]);
}

/** Gets a tool that a build can do without, or says what will be lacking. */
export const want = once((/** @type {ToolName} */ name, /** @type {string} */ lacking) => {
  try {
    need(name);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    console.error(`${error.message}\nGoing on without it, so ${lacking}.`);
  }
});
