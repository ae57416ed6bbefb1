// Many files in one command: `run` on a directory, `verify` on many records, and threads.
import assert from 'node:assert/strict';
import { cpSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

import {
  FASHION,
  MODEL,
  PROGRAMS,
  python,
  read,
  root,
  scratch,
  testEach,
  wineLacks,
  write,
} from './support/programs.js';

const { native } = PROGRAMS;
const LABELS = ['--labels', join(FASHION, 'labels.txt')];
const HOSTILE = 'd\x1b[2J\n.png';

for (const directory of ['good/inner.png', 'mixed', 'records', 'empty', 'bad']) {
  mkdirSync(scratch(directory), { recursive: true });
}
for (const directory of ['good', 'mixed']) {
  cpSync(join(FASHION, 'pictures/bag-1.png'), scratch(`${directory}/a.png`));
  cpSync(join(FASHION, 'sneaker-1.in0.npy'), scratch(`${directory}/c.npy`));
}
cpSync(scratch('good/a.png'), scratch(`mixed/${HOSTILE}`));
write('mixed/b.png', read('good/a.png').subarray(0, 60));
for (const name of ['good/notes.txt', 'good/.hidden.png']) write(name, 'no image');
for (let i = 0; i < 600; i++) write(`bad/${i}.npy`, '');

python(`
from seeded import Seeded
np.save('long', Seeded().floats(1 << 20))`);

const computeDigest = (path) => native.json(0, 'run', MODEL, path).outputs[0].digest;

testEach('run gives each file of a directory a line, as if it were alone', (isobit, label) => {
  const lines = isobit.succeeds('run', MODEL, 'good', ...LABELS, '-o', `out/${label}`).split('\n');
  assert.equal(lines.length, 3);
  assert.match(
    lines[0],
    new RegExp(`^${computeDigest('good/a.png')}  good/a.png: bag [\\d.]+$`, 'i'),
  );
  assert.match(lines[1], new RegExp(`^${computeDigest('good/c.npy')}  good/c.npy: sneaker`, 'i'));
  assert.deepEqual(readdirSync(scratch(`out/${label}`)), ['a.png.out0.npy', 'c.npy.out0.npy']);
  native.succeeds('diff', `out/${label}/c.npy.out0.npy`, join(FASHION, 'sneaker-1.out0.npy'));
});

testEach(
  'run goes on past a bad file, and prints names as text',
  (isobit) => {
    const { stdout, stderr } = isobit.expecting(2, ['run', MODEL, 'mixed', 'missing.png']);
    assert.match(stdout, /^.*a\.png.*\n.*c\.npy.*\n.*d\?\[2J\?\.png.*\n$/);
    assert.match(stderr, /^.*b\.png.*\n.*missing\.png.*\n.*2 of 5 files could not be run\n$/);
    const reports = isobit.json(2, 'run', MODEL, 'mixed');
    assert.deepEqual(
      reports.map(({ path, error }) => [path, error !== null]),
      ['a.png', 'b.png', 'c.npy', HOSTILE].map((name) => [`mixed/${name}`, name === 'b.png']),
    );
  },
  wineLacks('control characters in file names'),
);

testEach('every image of a directory is run or reported, whatever its extension', (isobit) => {
  mkdirSync(scratch('formats/inner'), { recursive: true });
  for (const name of ['a.PNG', 'b.jfif', 'c', 'd.download'])
    write(`formats/${name}`, read('good/a.png'));
  write('formats/e.webp', 'RIFF\0\0\0\0WEBPVP8 ');
  write('formats/f.HEIC', '\0\0\0\x18ftypheic\0\0\0\0mif1heic');
  write('formats/notes.txt', 'no image');
  const { stdout, stderr } = isobit.expecting(2, ['run', MODEL, 'formats', '--json']);
  assert.deepEqual(
    JSON.parse(stdout).map(({ path, error }) => [path.slice('formats/'.length), error === null]),
    ['a.PNG', 'b.jfif', 'c', 'd.download', 'e.webp', 'f.HEIC'].map((name, i) => [name, i < 4]),
  );
  assert.match(stderr, /subdirectory formats\/inner is not searched/);
});

// More failures than the stack could hold, if each kept its part.
testEach('run goes on past very many bad files', (isobit) => {
  assert.match(isobit.expecting(2, ['run', MODEL, 'bad', 'good']).stdout, /c\.npy/);
});

testEach('run refuses what many files cannot share', (isobit) => {
  isobit.refuses(/holds no .npy, .npz, image or audio file/, 'run', MODEL, 'empty');
  isobit.refuses(/--dump does not apply/, 'run', MODEL, 'good', '--dump=layers');
  isobit.refuses(/two files are named a.png/, 'run', MODEL, 'good', 'mixed', '-o', 'out');
  isobit.refuses(/names a directory/, 'run', MODEL, 'good', '-o', '-');
});

testEach('progress shows on a terminal', (isobit) => {
  const shown = python(`
import pty, sys
pty.spawn(${JSON.stringify([...isobit.command, 'run', MODEL, 'good'])})`);
  assert.match(shown, /files: 1 of 2/);
});

testEach('verify takes many records or a directory, and the worst sets the status', (isobit) => {
  const directory = join(root, 'tests/records/format-1');
  const file = join(root, 'tests/records/format-2/decay.record');
  assert.match(isobit.succeeds('verify', directory, file, file), /^(\d\d) records: \1 the same/m);

  native.succeeds('record', MODEL, '--steps=2', '-o', 'records/a.record');
  const text = read('records/a.record', 'utf8');
  write('records/renamed', text.replace(/(output 0 \S+ \S+) \w+/, '$1 00000000'));
  const report = isobit.differs('verify', 'records/a.record', 'records/renamed');
  assert.match(report, /^OK +records\/a.record.*\nFAILED +records\/renamed: .*step 0/);

  write('records/0.record', text.slice(0, -5));
  const verdicts = isobit.json(2, 'verify', 'records', 'absent.record');
  assert.deepEqual(
    verdicts.map(({ ok, error }) => [ok, /truncated|cannot read/.test(error)]),
    [
      [false, true],
      [true, false],
      [false, true],
    ],
  );
  isobit.refuses(/holds no .record file/, 'verify', 'empty');
  assert.ok(isobit.json(0, 'verify', 'records/a.record', MODEL).ok);
});

testEach('threads start without a word, and change no bit', (isobit) => {
  native.succeeds('apply', 'gelu', 'long.npy', '-o', 'one.npy');
  for (const options of [['--threads=3'], ['--threads=0', '--backend=scalar']]) {
    assert.equal(isobit.warnings('apply', 'gelu', 'long.npy', '-o', 'many.npy', ...options), '');
    assert.ok(read('one.npy').equals(read('many.npy')));
  }
  assert.equal(isobit.json(0, 'bench', 'abs', '--count=64', '--threads=3').threads, 3);
  isobit.expecting(2, ['run', MODEL, 'mixed', '--threads=2']);
});
