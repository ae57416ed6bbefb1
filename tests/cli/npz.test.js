// .npz files as inputs.
import assert from 'node:assert/strict';

import { python, read, testEach, write } from './support/programs.js';

python(`
import onnx
from onnx import helper
a, b, y = (helper.make_tensor_value_info(name, 1, [2, 3]) for name in 'aby')
graph = helper.make_graph([helper.make_node('Sub', ['a', 'b'], ['y'])], 'sub', [a, b], [y])
onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid('', 17)]), 'sub.onnx')
a = np.arange(6, dtype='f4').reshape(2, 3); b = np.asfortranarray(a * a)
np.save('a', a); np.save('b', b); np.save('difference', a - b)
np.savez('stored', b=b, a=a); np.savez_compressed('deflated', b=b, extra=a, a=a)
np.savez('unnamed', a, b); np.savez('only-b', b=b); np.savez('misnamed', a=a, c=b)`);

testEach('the arrays of a .npz file are matched to inputs by name', (isobit) => {
  for (const inputs of [
    ['stored.npz'],
    ['deflated.npz'],
    ['unnamed.npz'],
    ['only-b.npz', 'a.npy'],
    ['b=stored.npz', 'a.npy'],
  ]) {
    isobit.succeeds('run', 'sub.onnx', ...inputs, '-o', 'result');
    isobit.succeeds('diff', 'result.out0.npy', 'difference.npy');
  }
});

testEach('record, verify and bench take a .npz file', (isobit) => {
  isobit.succeeds('record', 'sub.onnx', 'deflated.npz', '-o', 'sub.record');
  isobit.succeeds('verify', 'sub.record');
  isobit.succeeds('verify', 'sub.record', 'sub.onnx', 'a.npy', 'b.npy');
  assert.match(isobit.succeeds('bench', 'sub.onnx', 'stored.npz'), /Sub/);
});

testEach('a .npz file that is misnamed, truncated or corrupt is refused', (isobit) => {
  isobit.refuses(/no array named "b" .* it has: a, c/, 'run', 'sub.onnx', 'misnamed.npz');
  isobit.refuses(/the model takes 2/, 'run', 'sub.onnx', 'only-b.npz');
  const bytes = read('stored.npz');
  write('truncated.npz', bytes.subarray(0, 200));
  isobit.refuses(/empty or truncated/, 'run', 'sub.onnx', 'truncated.npz');
  bytes[190] ^= 1;
  write('corrupt.npz', bytes);
  isobit.refuses(/b\.npy is corrupt/, 'run', 'sub.onnx', 'corrupt.npz');
});
