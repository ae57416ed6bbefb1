// Each build of the command, on ONNX models.
import assert from 'node:assert/strict';
import { mkdirSync, symlinkSync } from 'node:fs';

import { PROGRAMS, python, read, scratch, testEach, write } from '../cli/support/programs.js';
import { parseNpy } from '../js/support/golden.js';
import { assertSameBits } from '../js/support/helpers.js';
import { FAULTS, GROWING, imageMeans, WEIGHTS, withExternal } from './support/samples.js';
import { model, node, port } from './support/writer.js';

python(`
import onnx
from onnx import helper, numpy_helper
from PIL import Image
np.save('x.npy', np.float32([1, 2]))
np.save('empty.npy', np.zeros((0, 2), np.float32))
np.save('tokens.npy', np.float32([[1, 2], [3, 4], [5, 6]]))
Image.fromarray(np.uint8([[[10, 20, 30], [30, 40, 50]]])).save('image.png')

# Adds 0, 1, 2 and so on to x, each from a file of its own.
nodes = [helper.make_node('Add', [f'y{i}', f'w{i}'], [f'y{i + 1}']) for i in range(100)]
ends = ([helper.make_tensor_value_info(name, 1, [2])] for name in ('y0', 'y100'))
weights = [numpy_helper.from_array(np.float32([i, i]), f'w{i}') for i in range(100)]
model = helper.make_model(helper.make_graph(nodes, 'sum', *ends, weights))
model.opset_import[0].version = 21
onnx.save(model, 'many.onnx', save_as_external_data=True, all_tensors_to_one_file=False, size_threshold=0)`);

write('growing.onnx', GROWING);
mkdirSync(scratch('model/inner'), { recursive: true });
mkdirSync(scratch('model-sibling'));
for (const name of ['model/w.bin', 'model/inner/w.bin', 'model-sibling/w.bin', 'outside.bin']) {
  write(name, WEIGHTS);
}
for (const [link, target] of Object.entries({
  'model/within': 'inner/w.bin',
  'model/without': '../outside.bin',
  'model/next-door': '../model-sibling',
  linked: 'model',
})) {
  symlinkSync(target, scratch(link));
}

const assertSaved = (name, ...values) =>
  assertSameBits(parseNpy(read(name)), Float32Array.from(values));

testEach('run takes shapes from the files, which may be empty', (isobit) => {
  const { outputs } = isobit.json(
    0,
    'run',
    'growing.onnx',
    'token=tokens.npy',
    'past=empty.npy',
    '-o',
    'grown',
  );
  assert.deepEqual(outputs[0].shape, [3, 2]);
  assertSaved('grown.out1.npy', 9, 12);
});

testEach("a fused node's error names the shapes that the file's node is given", (isobit) => {
  const inputs = [port('a', 'float32', [null, null]), port('b', 'float32', [null, null])];
  for (const [first, last, message] of [
    [
      node('Relu', ['a'], ['t']),
      node('Add', ['t', 'b'], ['y']),
      /\(Add\).* float32\[3,2\], float32\[0,2\]$/m,
    ],
    [
      node('Transpose', ['a'], ['t'], { perm: { ints: [1, 0] } }),
      node('MatMul', ['t', 't'], ['y']),
      /\(MatMul\).* float32\[2,3\], float32\[2,3\]$/m,
    ],
  ]) {
    const nodes = [first, last];
    write('fused.onnx', model({ nodes, inputs, outputs: [port('y', 'float32')] }));
    isobit.refuses(message, 'run', 'fused.onnx', 'a=tokens.npy', 'b=empty.npy');
  }
});

testEach('info and bench describe an ONNX model', (isobit) => {
  assert.equal(isobit.json(0, 'info', 'growing.onnx').format, 'onnx');
  assert.match(isobit.succeeds('info', 'growing.onnx'), /\[length, 2\][^]*Concat[^]*ReduceSum/);
  const { results, layers } = isobit.json(0, 'bench', 'growing.onnx', 'tokens.npy', 'tokens.npy');
  assert.equal(new Set(results.map(({ digest }) => digest)).size, 1);
  assert.ok(layers.some(({ operator }) => operator === 'ReduceSum'));
  write('open.onnx', imageMeans('height', 'width'));
  assert.deepEqual(isobit.json(0, 'bench', 'open.onnx').input_shapes, [[1, 3, 64, 64]]);
});

testEach('an image fills an input whose channels come first', (isobit) => {
  for (const file of [imageMeans('height', 'width'), imageMeans(1, 2)]) {
    write('means.onnx', file);
    isobit.succeeds('run', 'means.onnx', 'image.png', '--normalize', 'raw', '-o', 'means');
    assertSaved('means.out0.npy', 20, 30, 40);
  }
});

testEach('a record of an ONNX model verifies elsewhere, with its shapes and files', (isobit) => {
  PROGRAMS.native.succeeds('record', 'growing.onnx', '--batch', '3', '-o', 'growing.record');
  assert.match(read('growing.record', 'utf8'), /^model onnx \d+ \w{8} growing\.onnx$/m);
  assert.match(isobit.succeeds('verify', 'growing.record'), /2 operator outputs and 2 outputs\n/);
  for (const files of [['growing.onnx', 'empty.npy', 'x.npy'], ['many.onnx']]) {
    isobit.succeeds('record', ...files, '-o', 'later.record');
    assert.match(read('later.record', 'utf8'), /^isobit-record 3$/m);
    PROGRAMS.native.succeeds('verify', 'later.record');
  }
  assert.equal(read('later.record', 'utf8').match(/^external /gm).length, 100);
});

testEach("external data is found in the model's directory", (isobit) => {
  for (const location of ['w.bin', './w.bin', 'inner/w.bin', 'within']) {
    write('model/m.onnx', withExternal({ location }));
    isobit.succeeds(
      'run',
      location === 'w.bin' ? 'model/m.onnx' : 'linked/m.onnx',
      'x.npy',
      '-o',
      'sum',
    );
    assertSaved('sum.out0.npy', 11, 22);
  }
});

testEach(
  'external data is found in the Hugging Face cache, but not outside it',
  (isobit, label) => {
    for (const name of ['blobs', 'snapshot'])
      mkdirSync(scratch(`${label}/${name}`), { recursive: true });
    write(`${label}/blobs/1`, withExternal({ location: 'w.bin' }));
    write(`${label}/blobs/2`, WEIGHTS);
    write(`${label}/blobs/3`, withExternal({ location: 'escape.bin' }));
    for (const [link, target] of Object.entries({
      'm.onnx': '../blobs/1',
      'w.bin': '../blobs/2',
      'escape.onnx': '../blobs/3',
      'escape.bin': '../../outside.bin',
    })) {
      symlinkSync(target, scratch(`${label}/snapshot/${link}`));
    }
    isobit.succeeds('run', `${label}/snapshot/m.onnx`, 'x.npy', '-o', 'cached');
    assertSaved('cached.out0.npy', 11, 22);
    isobit.refuses(/a symbolic link/, 'run', `${label}/snapshot/escape.onnx`, 'x.npy');
  },
);

testEach('external data may be in more files than can be open at once', (isobit) => {
  const { status, stderr } = isobit.inShell('ulimit -n 64 && "$@" run many.onnx x.npy -o many');
  assert.equal(status, 0, String(stderr));
  assertSaved('many.out0.npy', 4951, 4952);
});

testEach('external data is looked for nowhere else', (isobit) => {
  for (const [location, message] of [
    [scratch('outside.bin'), /only the model's own directory is read/],
    ['../outside.bin', /only the model's own directory is read/],
    ['inner/../../outside.bin', /only the model's own directory is read/],
    ['..\\outside.bin', /only the model's own directory is read/],
    ['without', /a symbolic link leads that out of the model's directory/],
    ['next-door/w.bin', /a symbolic link leads that out of the model's directory/],
    ['outside.bin', /cannot find model\/outside\.bin: no such file/i],
    ['inner', /model\/inner is not a file/],
  ]) {
    write('model/m.onnx', withExternal({ location }));
    isobit.refuses(message, 'run', 'model/m.onnx', 'x.npy');
  }
  const { status, stderr } = isobit.inShell('cat many.onnx | "$@" run - x.npy');
  assert.match(`${status} ${stderr}`, /^2 .*a stream has no directory/);
});

testEach('bad files get an error', (isobit) => {
  for (const [fault, [file, , message]] of Object.entries(FAULTS)) {
    write(`${fault}.onnx`, file);
    isobit.refuses(message ?? /\.onnx: \w/, 'run', `${fault}.onnx`, 'x.npy');
  }
});
