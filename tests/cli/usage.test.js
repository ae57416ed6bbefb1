// The commands that need no arrays: help, info, selftest and bench.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import {
  FASHION,
  MODEL,
  program,
  PROGRAMS,
  PYTHON,
  python,
  root,
  scratch,
  testEach,
  write,
} from './support/programs.js';

const COMMANDS = 'info apply run selftest record verify diff audit bench'.split(' ');
const { native } = PROGRAMS;

testEach('every command has help with an example and --json', (isobit) => {
  const overview = isobit.succeeds('--help');
  for (const command of COMMANDS) {
    assert.match(overview, new RegExp(`^  ${command} `, 'm'));
    const help = isobit.succeeds(command, '--help');
    assert.match(help, new RegExp(`--json[^]*Examples:\n  isobit ${command}`));
  }
});

testEach('a mistake on the command line is named, with what is valid', (isobit) => {
  isobit.refuses(/Usage: isobit COMMAND/);
  isobit.refuses(/no command 'rnu'; choose from info, apply, run/, 'rnu');
  isobit.refuses(/no option --treads; it has --backend, --threads/, 'selftest', '--treads=2');
  isobit.refuses(/--threads needs a value/, 'selftest', '--threads', '--json');
  isobit.refuses(
    /--threads takes a whole number from 0 to 256, not '2x'/,
    'selftest',
    '--threads=2x',
  );
  isobit.refuses(
    /--backend cannot be 'gpu'; choose from auto, scalar/,
    'selftest',
    '--backend=gpu',
  );
  isobit.refuses(/too few arguments; usage: isobit diff A B/, 'diff', 'a.npy');
  isobit.refuses(/--json is given twice/, 'info', '--json', '--json');
});

testEach('each listed backend can be forced, and no other', (isobit) => {
  const backends = isobit.succeeds('info', '--backends').trimEnd().split('\n');
  assert.deepEqual(isobit.json(0, 'info').backends, backends);
  assert.equal(backends[0], 'scalar');
  const input = join(FASHION, 'bag-1.in0.npy');
  for (const backend of backends) {
    assert.equal(isobit.json(0, 'run', MODEL, input, '--backend', backend).backend, backend);
  }
  const absent = backends.includes('neon') ? 'sse' : 'neon';
  isobit.refuses(/is not available here; choose from scalar/, 'selftest', '--backend', absent);
});

testEach('info describes a model, and what is unsupported in one', (isobit) => {
  const { inputs, operators, working_memory, supported } = isobit.json(0, 'info', MODEL);
  assert.deepEqual([inputs[0].dtype, inputs[0].shape], ['uint8', [1, 28, 28, 1]]);
  assert.equal(inputs[0].scale, Math.fround(1 / 255));
  const [trace] = Object.values(JSON.parse(readFileSync(join(FASHION, 'trace.json'))));
  assert.deepEqual(
    operators.map(({ operator, outputs }) => [operator, outputs[0]]),
    trace.map((step) => step.slice(0, 2)),
  );
  assert.ok(supported && working_memory > 0);
  assert.match(isobit.succeeds('info', MODEL), /working memory: \d+[^]*scales, per channel/);
  const refused = join(root, 'tests/golden/cases/many_unsupported.tflite');
  assert.match(
    isobit.succeeds('info', refused),
    /^.*\nisobit cannot run this model\n\nunsupported\n +\d+ /,
  );
  write('page.tflite', '<!DOCTYPE html><html><body>Not found</body></html>');
  isobit.refuses(/page.tflite: .*HTML/, 'info', 'page.tflite');
});

testEach('selftest passes with one fingerprint everywhere', (isobit) => {
  const { fingerprint, backends } = isobit.json(0, 'selftest');
  assert.equal(fingerprint, native.json(0, 'selftest').fingerprint);
  const families = new Set(backends[0].checks.map(({ family }) => family));
  assert.deepEqual([...families], ['basic', 'exact', 'fast', 'array', 'layer']);
  const table = isobit.succeeds('selftest', '--backend', 'scalar');
  assert.match(table, new RegExp(`scalar\n[^]*OK: .* fingerprint ${fingerprint}`));
});

test(
  'selftest names a check whose answer is wrong',
  { skip: process.platform !== 'linux' && 'a changed program would need signing' },
  () => {
    const { expected } = native
      .json(0, 'selftest')
      .backends[0].checks.find(({ name }) => name === 'erf');
    const bytes = readFileSync(native.command[0]);
    bytes[bytes.indexOf(Buffer.from(expected, 'hex').reverse())] ^= 1;
    write('faulty', bytes);
    chmodSync(scratch('faulty'), 0o755);
    const report = program(scratch('faulty')).differs('selftest');
    assert.match(report, new RegExp(`1 WRONG[^]*exact erf gave digest ${expected}[^]*FAILED`));
  },
);

test("selftest's answers are those of MPFR, NumPy and LiteRT", () => {
  execFileSync(PYTHON, [join(root, 'tools/selftest/answers.py'), '--check']);
});

testEach('bench times a function by backend, and a model by layer too', (isobit) => {
  const { results } = isobit.json(0, 'bench', 'log', '--count=100', '--mode=fast');
  assert.ok(results.every(({ least, median }) => least > 0 && least <= median));
  assert.equal(new Set(results.map(({ digest }) => digest)).size, 1);
  const { layers } = isobit.json(0, 'bench', MODEL, '--backend=scalar');
  assert.ok(layers.some(({ operator, least }) => operator === 'CONV_2D' && least > 0));
  isobit.refuses(/'exq' is neither a model file nor one of abs/, 'bench', 'exq');
});

testEach('progress is shown on a terminal only', (isobit) => {
  const args = ['selftest', '--backend=scalar'];
  assert.equal(isobit.expecting(0, args).stderr, '');
  const command = JSON.stringify([...isobit.command, ...args]);
  assert.match(python(`import pty; pty.spawn(${command})`), /testing backends: 1 of 1/);
});
