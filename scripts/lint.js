// npm run lint. ISOBIT_LINT holds git patterns that narrow the C steps: ISOBIT_LINT=src/cli.

import { join } from 'node:path';

import { checkLayers } from './lib/layers.js';
import { needActionlint, needNodeModules, needPython } from './lib/packages.js';
import { buildPackage } from './lib/products.js';
import { onPath, run, sourceFiles } from './lib/shell.js';
import { runSteps } from './lib/steps.js';
import { tidy } from './lib/tidy.js';
import { need } from './lib/tools.js';

/** @param {RegExp} extension */
function cFiles(extension) {
  const patterns = (process.env.ISOBIT_LINT || '.').split(' ');
  return sourceFiles(...patterns).filter((file) => extension.test(file));
}

/** @param {string[]} command */
function runNodeTool(...command) {
  needNodeModules();
  run(['npx', '--no', '--', ...command]);
}

/**
 * @param {string} tool
 * @param {string[]} args
 */
function runPythonTool(tool, ...args) {
  run([join(needPython('scripts/requirements.txt'), tool), ...args]);
}

await runSteps('npm run lint', {
  'clang-format': {
    about: 'C formatting',
    run() {
      need('clang-format');
      run(['clang-format', '--dry-run', '--Werror', ...cFiles(/\.(c|h|cc|cpp)$/)]);
    },
  },
  'clang-tidy': {
    about: 'static analysis of C',
    run() {
      need('clang-tidy', 'sanitizers', 'mpfr', 'sleef', 'pthreadpool');
      // Files for Windows would need MinGW's headers, which only npm run test:windows installs.
      return tidy(cFiles(/(?<!_windows)\.c$/));
    },
  },
  layers: { about: 'which directories of C include which', run: checkLayers },
  prettier: {
    about: 'JavaScript, TypeScript and CSS formatting',
    run: () => runNodeTool('prettier', '--check', '**/*.{js,mjs,cjs,ts,css}'),
  },
  eslint: {
    about: 'static analysis of JavaScript and TypeScript',
    run: () => runNodeTool('eslint', '.'),
  },
  tsc: {
    about: 'the types of each tsconfig.json',
    run() {
      buildPackage();
      needNodeModules('bench');
      for (const project of sourceFiles('*tsconfig.json')) {
        runNodeTool('tsc', '--noEmit', '--project', project);
      }
    },
  },
  ruff: {
    about: 'formatting and static analysis of Python',
    run() {
      runPythonTool('ruff', 'check');
      runPythonTool('ruff', 'format', '--check');
    },
  },
  mypy: {
    about: 'the types of Python',
    run: () => runPythonTool('mypy', ...sourceFiles('*.py', ':!tests')),
  },
  actionlint: {
    about: 'static analysis of the GitHub workflows',
    skip: ['actionlint', 'micromamba'].some(onPath)
      ? undefined
      : 'neither actionlint nor micromamba, which could fetch it, is on PATH',
    run: () => run([needActionlint(), ...sourceFiles('.github/workflows')]),
  },
});
