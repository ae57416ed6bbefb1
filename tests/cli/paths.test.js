// Names and bytes that a system might be tempted to translate.
import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { join } from 'node:path';

import {
  FASHION,
  MODEL,
  PROGRAMS,
  python,
  read,
  scratch,
  testEach,
  underWine,
  wineLacks,
} from './support/programs.js';

const NAME = 'modèle 模型 🙂';
const IMAGE = join(FASHION, 'pictures/bag-1.png');
const SCORES = fs.readFileSync(join(FASHION, 'bag-1.out0.npy'));

testEach('files and directories may be named in any script', (isobit, label) => {
  const directory = `${label} ${NAME}`;
  fs.cpSync(MODEL, scratch(`${directory}/${NAME}.tflite`));
  fs.cpSync(IMAGE, scratch(`${directory}/картинки/сумка.png`));
  const model = `${directory}/${NAME}.tflite`;

  const report = isobit.succeeds(
    'run',
    model,
    `${directory}/картинки`,
    '-o',
    `${directory}/出力/中`,
  );
  assert.ok(report.includes(`${directory}/картинки/сумка.png: `), report);
  assert.deepEqual(read(`${directory}/出力/中/сумка.png.out0.npy`), SCORES);

  const args = ['record', model, `${directory}/картинки/сумка.png`, '-o'];
  fs.writeFileSync(scratch(`${directory}/出力/запись.record`), 'to be replaced');
  isobit.succeeds(...args, `${directory}/出力/запись.record`);
  isobit.succeeds(...args, `${directory}/出力/plain`);
  assert.deepEqual(read(`${directory}/出力/запись.record`), read(`${directory}/出力/plain`));
  assert.match(isobit.succeeds('verify', `${directory}/出力`), /^OK.*запись/);
  isobit.refuses(/cannot read нет 🙂\.npy/, 'run', model, 'нет 🙂.npy');
});

testEach('a path may be longer than 260 characters', (isobit, label) => {
  const directory = Array(4)
    .fill(`${label}-${'深'.repeat(70)}`)
    .join('/');
  isobit.succeeds('run', MODEL, IMAGE, '--dump', directory, '-o', `${directory}/scores`);
  assert.deepEqual(read(`${directory}/scores.out0.npy`), SCORES);
});

python(`
import onnx, os
from onnx import helper, numpy_helper
np.save('every-byte.npy', np.tile(np.arange(256, dtype=np.uint8), 1000))
np.save('ones.npy', np.ones(4, np.float32))
np.save('sums.npy', np.arange(1, 5, dtype=np.float32))
x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [4]) for name in ['вход', 'y'])
weights = numpy_helper.from_array(np.arange(4, dtype=np.float32), 'w')
graph = helper.make_graph([helper.make_node('Add', ['вход', 'w'], ['y'])], 'g', [x], [y], [weights])
model = helper.make_model(graph, opset_imports=[helper.make_opsetid('', 17)])
os.mkdir('${NAME}')
onnx.save(model, '${NAME}/add.onnx', save_as_external_data=True, location='重み.data', size_threshold=0)`);

testEach("a model's inputs and external data may be named in any script", (isobit, label) => {
  isobit.succeeds('run', `${NAME}/add.onnx`, 'вход=ones.npy', '-o', label);
  assert.deepEqual(read(`${label}.out0.npy`), read('sums.npy'));
});

testEach('every byte passes through standard input and output unchanged', (isobit) => {
  const { stdout } = isobit.inShell('cat every-byte.npy | "$@" apply clamp - --min 0 -o - | cat');
  assert.deepEqual(stdout, read('every-byte.npy'));
});

testEach(
  'a reader that stops early draws no complaint',
  (isobit) => {
    const script = '"$@" apply clamp every-byte.npy --min 0 -o - | head -c 1';
    const { stdout, stderr } = isobit.inShell(script);
    assert.equal(stdout.length, 1);
    assert.doesNotMatch(String(stderr), /cannot write/);
  },
  wineLacks('SIGPIPE'),
);

testEach('a terminal shows such names as they are', (isobit, label) => {
  const name = `${label}-сумка-é.png`;
  fs.cpSync(IMAGE, scratch(name));
  const command = JSON.stringify([...isobit.command, 'run', MODEL, name, 'нет.png']);
  const shown = python(`import pty; pty.spawn(${command})`);
  assert.ok(shown.includes(name) && shown.includes('нет.png'), shown);
});

if (underWine) {
  testEach("Windows' backslashes, drives and wildcards are understood", (isobit) => {
    fs.cpSync(IMAGE, scratch('photos/1.png'));
    fs.cpSync(IMAGE, scratch('photos/2.png'));
    const model = `Z:${MODEL}`.replaceAll('/', '\\');
    isobit.succeeds('run', model, 'photos\\*.png', '-o', 'results\\new');
    assert.deepEqual(read('results/new/2.png.out0.npy'), SCORES);

    // A record made here must find its files on any system.
    isobit.succeeds('record', model, 'photos\\1.png', '-o', 'results\\1.record');
    PROGRAMS.native.succeeds('verify', 'results/1.record');
  });
}
