// npm run test:windows: builds for Windows with MinGW-w64, and runs the tests under Wine.

import { mkdirSync } from 'node:fs';
import { join } from 'node:path';

import { build, ctest } from './lib/cmake.js';
import { buildCommand } from './lib/products.js';
import { cacheDirectory, capture, succeeds } from './lib/shell.js';
import { runSteps } from './lib/steps.js';
import { nodeTest, python } from './lib/tests.js';
import { need } from './lib/tools.js';

const prefix = join(cacheDirectory, 'wine');
Object.assign(process.env, {
  WINEPREFIX: prefix,
  WINEDEBUG: '-all',
  // No offers to download .NET and a browser, and no entries in the user's menus.
  WINEDLLOVERRIDES: 'mscoree,mshtml,winemenubuilder.exe=',
  // Wine reads Linux's file names and arguments by the locale.
  LC_ALL: 'C.UTF-8',
});

/** @param {() => void} work */
function withWine(work) {
  need('wine');
  mkdirSync(prefix, { recursive: true });
  // Wine's services outlive the program that starts them, and would hold a test's pipes open.
  succeeds(['wineserver', '--persistent']);
  try {
    if (!succeeds(['wineboot'])) capture(['wineboot']);
    work();
  } finally {
    succeeds(['wineserver', '--kill']);
  }
}

const skip =
  process.platform === 'linux' && process.arch === 'x64' ? undefined : 'it needs x86-64 Linux';

await runSteps('npm run test:windows', {
  library: {
    about: 'the C tests on Windows, under Wine',
    skip,
    run: () => withWine(() => ctest('windows')),
  },
  command: {
    about: 'the command line on Windows, under Wine',
    skip,
    run() {
      buildCommand('native');
      build('windows', { targets: ['isobit_cli'] });
      const env = { ISOBIT_PYTHON: python(), ISOBIT_PROGRAM: 'wine' };
      withWine(() => nodeTest('tests/cli', env));
    },
  },
});
