// Dynamic dimensions, signatures, chosen outputs and the memory limit.
import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';

import * as onnx from '../onnx/support/writer.js';
import { FASHION, fixture, python, read, testEach, write } from './support/programs.js';

const files = (directory, ...names) =>
  ['model.tflite', ...names].map((name) => fixture(`${directory}/${name}`));

function expectOutput(isobit, directory, inputs, ...options) {
  isobit.succeeds('run', ...files(directory, ...inputs), ...options, '-o', 'got');
  isobit.succeeds('diff', 'got.out0.npy', fixture(`${directory}/expected.npy`));
}

python(`
from builder import Graph
np.save('bare', np.zeros((4, 6), 'u1')); np.save('colour', np.zeros((1, 4, 4, 3), 'u1'))
graph = Graph()
inner = graph.tensor('float32', (2,), name='inner')
graph.operator('NEG', [graph.input('float32', (2,))], [inner])
open('custom.tflite', 'wb').write(graph.finish(graph.apply('MyOwnOperator', [inner], 'float32')))
np.save('x', np.float32([1, -2])); np.save('negated', np.float32([-1, 2]))
graph = Graph()
flags = graph.apply('RESHAPE', [graph.input('bool', (2,)), graph.ints([1, 2])], 'bool')
open('flags.tflite', 'wb').write(graph.finish(flags)); np.save('flags', np.array([True, False]))
`);

testEach(
  'bench without input files uses the inputs of record, and prints their shapes',
  (isobit) => {
    const [model] = files('open-dimensions');
    const recorded = isobit.json(0, 'record', model, '-o', 'seeded.record');
    const { input_shapes: shapes, results } = isobit.json(0, 'bench', model, '--backend=scalar');
    assert.deepEqual(shapes, [[1, 64, 64, 1]]);
    assert.deepEqual(shapes, recorded.input_shapes);
    assert.ok(read('seeded.record', 'utf8').endsWith(` ${results[0].digest}\nend\n`));
    const { stdout, stderr } = isobit.expecting(0, ['bench', model, '--backend=scalar']);
    assert.match(stdout, /^input 0 +uint8 \[1, 64, 64, 1\]/m);
    assert.equal(stderr, '');
  },
);

testEach('dynamic dimensions take the size of an array or an image', (isobit) => {
  expectOutput(isobit, 'open-dimensions', ['in0.npy']);
  expectOutput(isobit, 'open-dimensions', ['quad.png'], '--dump=layers');
  const [model, image] = files('open-dimensions', 'quad.png');
  assert.deepEqual(isobit.json(0, 'run', model, 'bare.npy').inputs[0].shape, [1, 4, 6, 1]);
  isobit.refuses(/must fit \[\?, \?, \?, 1\]/, 'run', model, 'colour.npy');
  assert.match(isobit.succeeds('info', model), /dynamic dimensions: \[\?, \?, \?, 1\]/);
  assert.deepEqual(isobit.json(0, 'info', model).inputs[0].dimensions, [null, null, null, 1]);
  for (const input of ['bare.npy', image]) {
    const [{ shape, digest }] = isobit.json(0, 'run', model, input).outputs;
    isobit.succeeds('record', model, input, '-o', 'open.record');
    assert.ok(read('open.record', 'utf8').endsWith(` [${shape}] ${digest}\nend\n`));
    isobit.succeeds('verify', 'open.record');
  }
});

testEach('a signature is chosen by name', (isobit) => {
  const [model, frames] = files('two-signatures', 'frames.npy');
  expectOutput(isobit, 'two-signatures', ['frames.npy'], '--signature=encode');
  assert.deepEqual(isobit.json(0, 'info', model).signatures.sort(), ['decode', 'encode']);
  assert.match(
    isobit.succeeds('info', model, '--signature=encode'),
    /signatures: .*encode \(shown\)/,
  );
  isobit.refuses(/encode/, 'run', model, frames, '--signature=other');
});

testEach('--outputs stops before what cannot run', (isobit) => {
  isobit.refuses(/MyOwnOperator/, 'run', 'custom.tflite', 'x.npy');
  isobit.succeeds('run', 'custom.tflite', 'x.npy', '--outputs=inner', '-o', 'got');
  isobit.succeeds('diff', 'got.out0.npy', 'negated.npy');
});

testEach('run suggests --multiple-of if the model rejects the size of an image', (isobit) => {
  const dimensions = [1, 1, 'height', 'width'];
  const model = onnx.model({
    inputs: [onnx.port('x', 'float32', dimensions)],
    initializers: [onnx.tensor('bias', 'float32', [32], onnx.raw(new Float32Array(32)))],
    nodes: [onnx.node('Add', ['x', 'bias'], ['y'])],
    outputs: [onnx.port('y', 'float32', dimensions)],
  });
  write('add.onnx', model);
  const args = ['run', 'add.onnx', `${FASHION}/pictures/bag-1.png`, '--normalize=unit'];
  isobit.refuses(/pass --multiple-of/, ...args);
  isobit.succeeds(...args, '--multiple-of=32');
});

testEach('info --check fails for a model that cannot run', (isobit) => {
  isobit.succeeds('info', 'flags.tflite', '--check');
  isobit.succeeds('info', 'custom.tflite');
  assert.match(isobit.expecting(2, ['info', 'custom.tflite', '--check']).stderr, /cannot run/);
  assert.equal(isobit.json(2, 'info', 'custom.tflite', '--check').supported, false);
});

testEach('bool arrays go in and come out', (isobit) => {
  isobit.succeeds('run', 'flags.tflite', 'flags.npy', '-o', 'got');
  isobit.succeeds('diff', 'got.out0.npy', 'flags.npy');
});

testEach('run, a dump and a record agree about an operator that nothing needs', (isobit) => {
  const inputs = files('dead-gather', 'in0.npy', 'in1.npy');
  const [{ digest }] = isobit.json(0, 'run', ...inputs, '--dump=dead').outputs;
  assert.match(isobit.succeeds('record', ...inputs), new RegExp(`^output 0 .* ${digest}$`, 'm'));
});

testEach('the memory limit counts outputs, and one refusal gives the whole need', (isobit) => {
  const inputs = files('output-listed-300-times', 'in0.npy');
  const { stderr } = isobit.expecting(2, ['run', ...inputs, '--memory-limit=16']);
  const needed = Math.max(...stderr.match(/\d{7,}/g).map(Number));
  assert.equal(
    isobit.json(0, 'info', inputs[0], `--memory-limit=${Math.ceil(needed / 2 ** 20)}`).total_memory,
    needed,
  );
});

python(`np.save('two', np.int32(2))`);
const COUNTING_LOOP = fileURLToPath(
  new URL('../golden/cases/counting_loop.tflite', import.meta.url),
);

testEach('a dump has a file for each iteration of a loop', (isobit) => {
  isobit.succeeds('run', COUNTING_LOOP, 'two.npy', '--dump=loop');
  isobit.succeeds('diff', 'loop/000_0000003_body-0_i1_ADD_t3.npy', 'two.npy');
  assert.notDeepEqual(read('loop/000_0000001_body-0_i0_ADD_t3.npy'), read('two.npy'));
});
