// Builds that cannot give the right bits say so, and the others give them.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'node:test';

import { root, scratch } from '../cli/support/programs.js';

const MULTIPLY_ADD = 'float f(float a, float b, float c) { return a * b + c; }';
const FUSED = /fmadd/;

/** Compiles for a CPU that can fuse, as a build without CMake would, and gives the assembly. */
function compile(compiler, ...flags) {
  const target = process.arch === 'x64' ? ['-mfma'] : [];
  const args = ['-O2', ...target, ...flags, '-S', '-xc', '-', '-o', '-'];
  return spawnSync(compiler, args, { cwd: root, input: MULTIPLY_ADD, encoding: 'utf8' });
}

const PRELUDE = ['-include', 'src/core/base/compiler.h'];

for (const compiler of ['gcc', 'clang']) {
  test(`${compiler} outside CMake fuses no multiply-add, or refuses to compile`, () => {
    assert.match(compile(compiler, '-ffp-contract=fast').stdout, FUSED);
    for (const dialect of ['-std=c11', '-std=gnu11']) {
      for (const flags of [[], ['-ffp-contract=fast'], ['-ffp-contract=on']]) {
        const { status, stdout, stderr } = compile(compiler, dialect, ...flags, ...PRELUDE);
        if (status === 0) assert.doesNotMatch(stdout, FUSED, `${dialect} ${flags}`);
        else assert.match(stderr, /compile it with -ffp-contract=off -DISB_CONTRACTION_IS_OFF/);
      }
    }
    const advised = compile(compiler, '-ffp-contract=off', '-DISB_CONTRACTION_IS_OFF', ...PRELUDE);
    assert.equal(advised.status, 0, advised.stderr);
    assert.doesNotMatch(advised.stdout, FUSED);
  });
}

test('a universal build for macOS is sent to lipo', () => {
  const args = ['-S', root, '-B', scratch('universal'), '-DCMAKE_OSX_ARCHITECTURES=arm64;x86_64'];
  const { status, stderr } = spawnSync('cmake', args, { encoding: 'utf8' });
  assert.equal(status, 1);
  assert.match(stderr, /lipo/);
});
