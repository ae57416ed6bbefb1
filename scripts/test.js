// npm test. To add a step, add a row to the table at the end.

import { basename } from 'node:path';

import { build, ctest } from './lib/cmake.js';
import { needEngine } from './lib/engines.js';
import { needModels } from './lib/models.js';
import { buildCommand, buildCommands, buildDemo, noCrossBuild } from './lib/products.js';
import { sourceFiles } from './lib/shell.js';
import { runSteps } from './lib/steps.js';
import { nodeTest, pytest, python, testOnnx } from './lib/tests.js';
import { need, want } from './lib/tools.js';

await runSteps('npm test', {
  native: {
    about: "the C tests, on each of this machine's backends",
    run() {
      need('c++', 'git', 'pkg-config');
      want('pthreadpool', 'its example will not be tested');
      ctest('native');
    },
  },
  aarch64: {
    about: 'the C tests on NEON, under qemu',
    skip: noCrossBuild,
    run() {
      need('qemu');
      ctest('aarch64');
    },
  },
  wasm: { about: 'the C tests on wasm_simd, in Node', run: () => ctest('wasm') },
  avx512: {
    about: "the C tests on the avx512 backend's logic, emulated by SIMDe",
    skip: process.arch === 'x64' ? undefined : 'it needs an x86-64 CPU',
    run: () => ctest('avx512-emulated'),
  },
  sanitizers: { about: 'the C tests under ASan and UBSan', run: () => ctest('sanitizers') },
  tsan: {
    about: 'the tests of threads under ThreadSanitizer',
    run() {
      const tests = sourceFiles('tests/native/*thread*_test.c').map((file) => basename(file, '.c'));
      ctest('tsan', [...tests, 'gemv_test']);
    },
  },
  js: {
    about: 'the JavaScript package, in Node and in browsers',
    run() {
      need('chromium', 'firefox');
      needEngine('bun');
      needEngine('deno');
      buildCommand('native');
      nodeTest('tests/js');
    },
  },
  engines: {
    about: 'the JavaScript package in V8 on ARM, under qemu',
    skip: noCrossBuild,
    run() {
      need('qemu', 'aarch64-libraries');
      needEngine('node-arm');
      nodeTest('tests/engines/short');
    },
  },
  package: {
    about: 'building, packing and installing, and the C example on public models',
    run() {
      need('clang');
      build('native', { targets: ['classify'] });
      nodeTest('tests/package');
    },
  },
  records: {
    about: 'records that earlier releases wrote, replayed on this build',
    run() {
      buildCommand('native');
      nodeTest('tests/records');
    },
  },
  cli: {
    about: 'the command line: native, under qemu and in Node',
    run() {
      buildCommands();
      build('sanitizers', { targets: ['isobit_cli'] });
      need('chromium');
      nodeTest('tests/cli', { ISOBIT_PYTHON: python() });
    },
  },
  onnx: {
    about: 'ONNX models: the reader, the oracles and the public models, on every target',
    run: () => testOnnx(),
  },
  python: {
    about: 'the Python package, on the native build',
    run() {
      buildCommand('native');
      build('native', { targets: ['isobit_shared'] });
      pytest('tests/python');
    },
  },
  demo: {
    about: 'the web demo in Chromium, npm start, and the recipes',
    run() {
      need('chromium');
      buildCommands();
      needModels();
      buildDemo();
      build('native', { targets: ['isobit_shared'] });
      nodeTest('tests/demo', { ISOBIT_PYTHON: python() });
    },
  },
});
