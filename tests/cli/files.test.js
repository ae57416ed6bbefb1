// The CLI loses nothing and leaves nothing behind.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';

import {
  FASHION,
  fixture,
  MODEL,
  read,
  scratch,
  testEach,
  underWine,
  wineLacks,
  write,
} from './support/programs.js';

fs.cpSync(MODEL, scratch('model.tflite'));
fs.cpSync(join(FASHION, 'bag-1.in0.npy'), scratch('bag.npy'));
const SCORES = fs.readFileSync(join(FASHION, 'bag-1.out0.npy'));

testEach('standard output is appended to, and holds nothing but the data', (isobit, label) => {
  const record = isobit.succeeds('record', 'model.tflite');
  fs.symlinkSync('/dev/stdout', scratch(`${label}-out`));
  for (const path of underWine ? ['-'] : ['/dev/stdout', '-', '/dev/fd/1', `${label}-out`]) {
    write('log', 'earlier\n');
    const { stderr } = isobit.inShell(`"$@" record model.tflite -o ${path} >> log`);
    assert.equal(read('log', 'utf8'), `earlier\n${record}`, path);
    assert.match(String(stderr), /recorded 1 seeded input/);
  }
  if (underWine) return;
  write('log', 'earlier\n');
  isobit.inShell('"$@" record model.tflite -o /dev/stderr 2>> log');
  assert.equal(read('log', 'utf8'), `earlier\n${record}`);
});

testEach('- is standard input or output', (isobit) => {
  assert.deepEqual(isobit.inShell('cat bag.npy | "$@" run model.tflite - -o -').stdout, SCORES);
  assert.deepEqual(isobit.inShell('"$@" run - bag.npy -o - < model.tflite').stdout, SCORES);
  assert.equal(isobit.inShell('"$@" record model.tflite bag.npy -o - | "$@" verify -').status, 0);
  assert.match(
    String(isobit.inShell('"$@" run - - < model.tflite').stderr),
    /only one of the files/,
  );
});

testEach(
  'a replaced file keeps its mode and its link',
  (isobit, label) => {
    const record = (path) => isobit.succeeds('record', 'model.tflite', '-o', path);
    for (const mode of [0o600, 0o775]) {
      write('private', 'old');
      fs.chmodSync(scratch('private'), mode);
      record('private');
      assert.equal(fs.statSync(scratch('private')).mode & 0o777, mode);
    }
    fs.mkdirSync(scratch(label));
    fs.symlinkSync('later', scratch(`${label}/link`));
    record(`${label}/link`);
    assert.ok(fs.lstatSync(scratch(`${label}/link`)).isSymbolicLink());
    assert.match(read(`${label}/later`, 'utf8'), /^isobit-record/);
  },
  wineLacks('permissions or links as Windows has them'),
);

testEach('an output may have the longest name, or be the null device', (isobit) => {
  const record = (path) => isobit.succeeds('record', 'model.tflite', '-o', path);
  record('n'.repeat(255));
  assert.equal(read('n'.repeat(255), 'utf8'), isobit.succeeds('record', 'model.tflite'));
  const before = fs.readdirSync(scratch('.'));
  record(underWine ? 'NUL' : '/dev/null');
  assert.deepEqual(fs.readdirSync(scratch('.')), before);
});

testEach('an interrupted command leaves no file behind', async (isobit, label) => {
  // Standard output is a full pipe, so the CLI waits there with its dump not yet committed.
  const [directory, pipe] = [`${label}-interrupted`, `${label}-pipe`];
  isobit.inShell(`mkfifo ${pipe}`);
  const filler = fs.openSync(scratch(pipe), fs.constants.O_RDWR | fs.constants.O_NONBLOCK);
  fs.writeSync(filler, Buffer.alloc(1 << 24));
  // Wine turns SIGINT into Ctrl-C, whose exit status on Windows is 0xC000013A.
  for (const signal of underWine ? ['SIGINT'] : ['SIGINT', 'SIGTERM']) {
    const args = ['run', 'model.tflite', 'bag.npy', '--dump', directory, '-o', '-'];
    const child = spawn(isobit.command[0], [...isobit.command.slice(1), ...args], {
      cwd: scratch('.'),
      stdio: ['ignore', fs.openSync(scratch(pipe), 'w'), 'inherit'],
    });
    const ended = once(child, 'exit');
    const isWriting = () =>
      fs.existsSync(scratch(directory)) && fs.readdirSync(scratch(directory)).length > 0;
    while (child.exitCode === null && !isWriting()) await setTimeout(5);
    child.kill(signal);
    assert.deepEqual(await ended, underWine ? [0x3a, null] : [null, signal]);
    assert.ok(!fs.existsSync(scratch(directory)));
  }
});

testEach(
  "--dump replaces an earlier dump, and keeps the directory's other files",
  (isobit, label) => {
    const directory = `${label}-dump`;
    isobit.succeeds('run', 'model.tflite', 'bag.npy', '--dump', directory);
    write(`${directory}/2024_notes_t1.npy`, 'mine');
    const other = ['model.tflite', 'scores.npy'].map((name) => fixture(`numbered-labels/${name}`));
    isobit.succeeds('run', ...other, '--dump', directory);
    isobit.succeeds('run', ...other, '--dump', `${directory}-fresh`);
    assert.deepEqual(fs.readdirSync(scratch(directory)), [
      ...fs.readdirSync(scratch(`${directory}-fresh`)),
      '2024_notes_t1.npy',
    ]);
  },
);

testEach("a model's names cannot drive the terminal", (isobit) => {
  const [model, input] = ['model.tflite', 'in0.npy'].map((name) =>
    fixture(`control-names/${name}`),
  );
  for (const [status, ...args] of [
    [2, 'run', model, `other=${input}`],
    [2, 'run', model, 'bag.npy'],
    [2, 'run', model],
    [0, 'run', model, input],
    [0, 'info', model],
    [0, 'info', model, '--json'],
  ]) {
    const { stdout, stderr } = isobit.expecting(status, args);
    assert.match(stdout + stderr, /fake line|out/);
    assert.doesNotMatch(stdout + stderr, /[^\P{Cc}\n]|^fake line/mu);
  }
});

testEach('a huge file is refused without being read', (isobit) => {
  write('huge', '');
  // It is sparse, and more than any machine could read into memory.
  fs.truncateSync(scratch('huge'), 2 ** 40);
  for (const command of ['run', 'info', 'record', 'verify', 'bench']) {
    isobit.refuses(/huge is too large/, command, 'huge');
  }
});

testEach("a missing file with '=' in its path is a missing file", (isobit) => {
  isobit.refuses(
    /cannot read data\/lr=0.1\/x.png: no such file/i,
    'run',
    MODEL,
    'data/lr=0.1/x.png',
  );
  isobit.refuses(/cannot read lr=0.1.npy: no such file/i, 'run', MODEL, 'picture=lr=0.1.npy');
});
