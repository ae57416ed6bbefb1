// Set-up that needs no root: npm packages, Python packages, Emscripten and actionlint.

import { createHash } from 'node:crypto';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';

import { Failure, cacheDirectory, capture, onPath, once, root } from './shell.js';
import { need } from './tools.js';

const EMSCRIPTEN_VERSION = '3.1.58';

/** @typedef {{ version?: string, dependencies?: object, devDependencies?: object }} Manifest */

/**
 * @param {string} path
 * @returns {Manifest & { packages?: Record<string, Manifest> }}
 */
function readManifest(path) {
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : {};
}

/**
 * Installs the npm packages of a directory, unless those of its lock file are there.
 * @param {string} [directory] Relative to the repository's root.
 */
export function needNodeModules(directory = '.') {
  const cwd = join(root, directory);
  const { dependencies, devDependencies } = readManifest(join(cwd, 'package.json'));
  const locked = readManifest(join(cwd, 'package-lock.json')).packages ?? {};
  const current = Object.keys({ ...dependencies, ...devDependencies }).every((name) => {
    const { version } = readManifest(join(cwd, 'node_modules', name, 'package.json'));
    return version !== undefined && version === locked[`node_modules/${name}`]?.version;
  });
  if (current) return;
  console.log('Installing npm packages with npm ci');
  // With scripts, this would start `preprepare`, and so a build inside the build.
  capture(['npm', 'ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd });
}

/**
 * Fills a directory of the user's cache, unless an earlier call finished doing so.
 * @param {string} name
 * @param {string} description
 * @param {(directory: string) => void} install
 */
export function cached(name, description, install) {
  const directory = join(cacheDirectory, name);
  const finished = join(directory, '.installed');
  if (!existsSync(finished)) {
    console.log(`Installing ${description} in ${directory}`);
    rmSync(directory, { recursive: true, force: true });
    install(directory);
    writeFileSync(finished, '');
  }
  return directory;
}

/**
 * Returns the `bin` directory of a Python environment that has these requirements.
 * @param {string} requirements A requirements file, relative to the repository's root.
 */
export function needPython(requirements) {
  const hash = createHash('sha256').update(readFileSync(join(root, requirements)));
  const name = `python-${hash.digest('hex').slice(0, 12)}`;
  const environment = cached(name, `the Python packages of ${requirements}`, (directory) => {
    need('python');
    capture(['python3', '-m', 'venv', directory]);
    capture([join(directory, 'bin', 'pip'), 'install', '-r', requirements]);
  });
  return join(environment, 'bin');
}

/** Caches Debian's miniaudio.h if the system lacks it. Builds work without it, but decode no audio. */
export const cacheMiniaudio = once(() => {
  if (existsSync('/usr/include/miniaudio.h') || !onPath('apt-get')) return;
  try {
    cached('miniaudio', "miniaudio.h from Debian's package", (directory) => {
      capture(['sh', 'scripts/fetch-miniaudio.sh', directory]);
    });
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    console.error(`${error.message}\nGoing on without it, so isobit will decode no audio files.`);
  }
});

/** Returns the path of actionlint: the one on PATH, else conda-forge's. */
export function needActionlint() {
  if (onPath('actionlint')) return 'actionlint';
  const prefix = cached('actionlint', 'actionlint from conda-forge', (directory) => {
    capture(['micromamba', 'create', '-y', '-p', directory, '-c', 'conda-forge', 'actionlint']);
  });
  return join(prefix, 'bin', 'actionlint');
}

/** @returns {Record<string, string>} */
function condaEmscripten() {
  const description = `Emscripten ${EMSCRIPTEN_VERSION} from conda-forge`;
  const prefix = cached(`emscripten-${EMSCRIPTEN_VERSION}`, description, (directory) => {
    const spec = `emscripten=${EMSCRIPTEN_VERSION}`;
    capture(['micromamba', 'create', '-y', '-p', directory, '-c', 'conda-forge', spec]);
    // Its first run writes the configuration, from the tools that it finds on PATH.
    capture(['micromamba', 'run', '-p', directory, 'emcc', '--check']);
  });
  return {
    // Last on PATH, so that its own Node and clang do not replace the user's.
    PATH: `${process.env.PATH}${delimiter}${join(prefix, 'bin')}`,
    EMSDK_PYTHON: join(prefix, 'bin', 'python3'),
  };
}

/**
 * Returns the environment in which Emscripten runs: the one on PATH, else conda-forge's, else the
 * system's package.
 */
export const needEmscripten = once(() => {
  if (!onPath('emcc') && onPath('micromamba')) {
    try {
      return condaEmscripten();
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      console.error(`${error.message}\nTrying the system's Emscripten instead.`);
    }
  }
  need('emscripten');
  // Debian's package looks for its JavaScript optimizer's modules here.
  const modules = [process.env.NODE_PATH, '/usr/share/nodejs'].filter(Boolean);
  return /** @type {Record<string, string>} */ ({ NODE_PATH: modules.join(delimiter) });
});
