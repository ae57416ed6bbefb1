import assert from 'node:assert/strict';

import { python, testEach } from './support/programs.js';

const graded = JSON.parse(
  python(`
import os, onnx, onnxruntime
from exact import correctly_rounded, ulp_distance

a = np.float32([[1, 2, 1024, 0], [np.nan, np.nan, 1e-45, 3.4028235e38]])
b = a.copy()
b.view('u4')[0, 1:3] += np.uint32([20, 3])
np.save('a', a); np.save('near', b); np.save('batched', a[None]); np.save('turned', a.T)
b = a.copy(); b[0, 3] = -0.0; b.view('u4')[1, 0] = 0xFFC00001; np.save('signs', b)
b = a.copy(); b[1, 1:] = 5, -1e-45, np.inf; np.save('far', b)
np.save('wide', np.asfortranarray(a.astype('>f8')))
np.save('tenth32', np.float32(0.1)); np.save('tenth64', 0.1); np.save('next64', np.nextafter(0.1, 1))
halves = np.arange(0x7C00, dtype='u2')
np.save('half', halves.view('f2')); np.save('next16', (halves + 1).view('f2'))
np.save('half32', halves.view('f2').astype('f4'))
np.save('low', np.int8([-128, 5])); np.save('high', np.int8([127, 5]))
np.save('big', np.int64([2**62])); np.save('bigger', np.int64([2**62 + 1]))
np.save('empty', a[:0])
for directory, files in {'one': dict(p=a, q=a, r=a, s=a), 'two': dict(p=a, q=np.load('near.npy'), s=a.T, t=a), 'bare': {}}.items():
    os.mkdir(directory)
    for name, values in files.items(): np.save(f'{directory}/{name}', values)

x = np.random.default_rng(2).uniform(-20, 20, 4000).astype('f4')
ends = [[onnx.helper.make_tensor_value_info(name, 1, x.shape)] for name in 'xy']
graph = onnx.helper.make_graph([onnx.helper.make_node('Sigmoid', ['x'], ['y'])], 'sigmoid', *ends)
model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid('', 20)], ir_version=9)
results = {'sigmoid': onnxruntime.InferenceSession(model.SerializeToString()).run(None, {'x': x})[0], 'exp': np.exp(x)}
np.save('x', x); np.save('roots', np.sqrt(x)); np.save('exp64', np.exp(x.astype('f8')))
graded = {}
for name, y in results.items():
    exact = correctly_rounded(name, x)
    np.save(name, y)
    ulp = ulp_distance(y, exact)
    graded[name] = dict(different=int((ulp > 0).sum()), max_ulp=int(ulp.max()), one=int((ulp == 1).sum()),
                        worst=int(ulp.argmax()), max_absolute=np.abs(y.astype('f8') - exact).max())
print(json.dumps(graded))
`),
);

testEach('equal values pass, however they were saved', (isobit) => {
  for (const other of ['a', 'batched', 'wide']) {
    assert.match(isobit.succeeds('diff', 'a.npy', `${other}.npy`), /identical: 8 values/);
  }
  isobit.succeeds('diff', 'half.npy', 'half32.npy');
  isobit.succeeds('diff', 'empty.npy', 'empty.npy');
});

testEach('the report has the first, the worst and a histogram', (isobit) => {
  const report = isobit.json(1, 'diff', 'a.npy', 'near.npy');
  assert.deepEqual([report.count, report.different, report.max_ulp], [8, 2, 20]);
  assert.equal(report.max_absolute, 3 * 2 ** -13);
  assert.deepEqual(report.first, {
    index: 1,
    position: [0, 1],
    a: { value: 2, bits: '0x40000000' },
    b: { value: 2 + 20 * 2 ** -22, bits: '0x40000014' },
  });
  assert.deepEqual([report.worst.index, report.worst_absolute.index], [1, 2]);
  const bins = Object.entries(report.histogram).filter(([, count]) => count > 0);
  assert.deepEqual(Object.fromEntries(bins), { 0: 6, '3-4': 1, '17-256': 1 });
  const text = isobit.differs('diff', 'a.npy', 'near.npy');
  assert.match(text, /2 of 8 values differ[^]*worst error, 20 ULP, at \[0, 1\][^]*0x40000014/);
});

testEach('either tolerance accepts a value, up to its bound exactly', (isobit) => {
  const files = ['diff', 'a.npy', 'near.npy'];
  isobit.succeeds(...files, '--max-ulp', '20');
  isobit.differs(...files, '--max-ulp', '19');
  isobit.succeeds(...files, '--atol', `${3 * 2 ** -13}`);
  isobit.differs(...files, '--atol', '1e-5');
  isobit.succeeds(...files, '--atol', '1e-5', '--max-ulp', '3');
});

testEach('NaNs and signed zeros are counted apart', (isobit) => {
  const signs = isobit.json(1, 'diff', 'a.npy', 'signs.npy');
  assert.deepEqual([signs.signed_zero, signs.nan_bits, signs.max_ulp], [1, 1, 0]);
  isobit.succeeds('diff', 'a.npy', 'signs.npy', '--max-ulp=0');
  const far = isobit.json(1, 'diff', 'a.npy', 'far.npy', '--atol=inf');
  assert.deepEqual([far.nan_against_number, far.beyond_tolerance], [1, 1]);
  assert.deepEqual([far.histogram[1], far.histogram[2], far.max_absolute], [1, 1, 'inf']);
});

testEach('each type has its own steps', (isobit) => {
  const steps = (a, b) => isobit.json(1, 'diff', `${a}.npy`, `${b}.npy`);
  assert.equal(steps('half', 'next16').histogram[1], 0x7c00);
  assert.equal(steps('tenth64', 'next64').max_ulp, 1);
  assert.equal(steps('tenth32', 'tenth64').max_ulp, 1);
  assert.equal(steps('low', 'high').max_ulp, 255);
  assert.equal(steps('big', 'bigger').max_absolute, 1);
});

testEach('arrays that cannot be compared are an error', (isobit) => {
  isobit.refuses(/shapes are \[2, 4\] and \[4, 2\].*reshape/, 'diff', 'a.npy', 'turned.npy');
  isobit.refuses(/types are float32 and int8.*astype/, 'diff', 'a.npy', 'low.npy');
  isobit.refuses(/one is a directory/, 'diff', 'a.npy', 'one');
  isobit.refuses(/cannot list absent/, 'diff', 'one', 'absent');
  isobit.refuses(/neither bare nor bare has a .npy file/, 'diff', 'bare', 'bare');
});

testEach('directories are compared by name', (isobit) => {
  assert.match(isobit.succeeds('diff', 'one', 'one'), /4 of 4 files match/);
  const { files } = isobit.json(1, 'diff', 'one', 'two');
  assert.deepEqual(
    files.map(({ name, problem, different }) => [name, problem?.split(';')[0] ?? different]),
    [
      ['p.npy', 0],
      ['q.npy', 2],
      ['r.npy', 'only in one'],
      ['s.npy', 'the shapes are [2, 4] and [4, 2]'],
      ['t.npy', 'only in two'],
    ],
  );
  assert.match(isobit.differs('diff', 'one', 'two'), /4 of 5 files differ[^]*one\/q.npy/);
});

testEach(
  "audit finds the errors that MPFR finds in onnxruntime's and NumPy's results",
  (isobit) => {
    for (const [name, expected] of Object.entries(graded)) {
      const files = ['audit', name, 'x.npy', `${name}.npy`];
      const report = isobit.json(expected.different > 0 ? 1 : 0, ...files);
      const { different, max_ulp, max_absolute, histogram, worst } = report;
      const found = {
        different,
        max_ulp,
        max_absolute,
        one: histogram[1],
        worst: worst?.index ?? 0,
      };
      assert.deepEqual(found, expected);
      isobit.succeeds(...files, `--max-ulp=${max_ulp}`);
    }
    assert.match(
      isobit.differs('audit', 'sigmoid', 'x.npy', 'sigmoid.npy'),
      /input .*\n +exact .*\n +given /,
    );
  },
);

testEach('audit accepts any NaN, and refuses results of another type', (isobit) => {
  isobit.succeeds('audit', 'sqrt', 'x.npy', 'roots.npy');
  isobit.refuses(
    /holds float64, but the results of exp are float32/,
    'audit',
    'exp',
    'x.npy',
    'exp64.npy',
  );
  isobit.refuses(/does not go with.*shapes/, 'audit', 'exp', 'x.npy', 'a.npy');
});
