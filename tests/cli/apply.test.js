import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { lstatSync, readdirSync, rmSync, symlinkSync } from 'node:fs';

import { python, read, scratch, testEach, wineLacks, write } from './support/programs.js';

python(`
from exact import correctly_rounded
from numpy.lib import format
x = np.random.default_rng(1).uniform(-4, 4, (2, 3, 5)).astype('f4')
np.save('x', x)
forms = {'big': x.astype('>f4'), 'fortran': np.asfortranarray(x), 'both': np.asfortranarray(x.astype('>f4')),
         'scalar': x[0, 0, 0], 'empty': x[:, :0], 'flat': x.ravel(), 'naïve 数': x}
for name, values in forms.items():
    np.save(name, values)
    np.save(name + '.neg', np.array(-values, '<f4', order='C'))
for version in (1, 2, 3):
    with open(f'v{version}.npy', 'wb') as file: format.write_array(file, x, (version, 0))
    np.save(f'v{version}.neg', -x)

np.save('gelu', correctly_rounded('gelu', x))
np.save('clamped', np.clip(x, -1, 2))
q = np.clip(np.rint(x / np.float32(0.02)) + 100, 0, 255).astype('u1')
np.save('q', q)
np.save('dequantized', np.float32(0.02) * (q.astype('f4') - 100))
np.save('ints', np.int32([-2**31, -3, 70000])); np.save('squares', np.int32([-2**31, -3, 70000]) ** 2)
np.save('bools', x > 0); np.save('negated', x <= 0)
np.save('finite', np.ones(x.shape, 'u1'))
np.save('level', np.zeros((3, 4), 'f4')); np.save('quarters', np.full((3, 4), 0.25, 'f4'))
np.save('domain', np.float32([1] * 70 + [-1, -2]))

np.save('f64', x.astype('f8')); np.save('complex', x.astype('c8')); np.savez('archive', x)
np.save('objects', np.array([{}])); np.save('fields', np.zeros(2, 'f4,i4'))
for name, shape in {'huge': (10**9,), 'vast': (2**62, 2**62)}.items():
    with open(name + '.npy', 'wb') as file:
        format.write_array_header_1_0(file, {'descr': '<f4', 'fortran_order': False, 'shape': shape})
`);

function assertWrites(isobit, expected, ...args) {
  isobit.succeeds('apply', ...args, '-o', 'y.npy');
  assert.deepEqual(read('y.npy'), read(`${expected}.npy`), args.join(' '));
}

testEach('every form of .npy is read, and the result is the file NumPy would write', (isobit) => {
  for (const name of [
    'v1',
    'v2',
    'v3',
    'big',
    'fortran',
    'both',
    'scalar',
    'empty',
    'flat',
    'naïve 数',
  ]) {
    assertWrites(isobit, `${name}.neg`, 'neg', `${name}.npy`);
  }
});

testEach('functions and operators give what MPFR and NumPy give', (isobit) => {
  const encoding = ['--scale', '0.02', '--zero-point', '100'];
  assertWrites(isobit, 'gelu', 'gelu', 'x.npy');
  assertWrites(isobit, 'gelu', 'gelu', 'x.npy', '--backend=scalar', '--threads=3');
  assertWrites(isobit, 'clamped', 'clamp', 'x.npy', '--min', '-1', '--max', '2');
  assertWrites(isobit, 'q', 'quantize', 'x.npy', ...encoding, '--dtype=uint8', '--rounding=even');
  assertWrites(isobit, 'dequantized', 'dequantize', 'q.npy', ...encoding);
  assertWrites(isobit, 'squares', 'square', 'ints.npy');
  assertWrites(isobit, 'negated', 'logical_not', 'bools.npy');
  assertWrites(isobit, 'finite', 'is_finite', 'x.npy');
  assertWrites(isobit, 'quarters', 'softmax', 'level.npy');
  isobit.succeeds('apply', 'gelu', 'x.npy', '-o', 'fast.npy', '--mode', 'fast');
  isobit.differs('diff', 'gelu.npy', 'fast.npy');
  isobit.succeeds('diff', 'gelu.npy', 'fast.npy', '--max-ulp=4', `--atol=${2 ** -22}`);
});

testEach('a bad file or parameter is named, and the old output stays', (isobit) => {
  write('kept.npy', 'old');
  write('short.npy', read('x.npy').subarray(0, -1));
  write('headless.npy', read('x.npy').subarray(0, 40));
  write('twice.npy', Buffer.concat([read('x.npy'), read('x.npy')]));
  write('nothing.npy', '');
  const before = readdirSync(scratch('.'));
  for (const [message, ...args] of [
    [
      /f64.npy holds float64, but exp takes float32; convert it with x.astype\(np.float32\)/,
      'exp',
      'f64.npy',
    ],
    [/holds int32, but exp takes float32/, 'exp', 'ints.npy'],
    [/'<c8' \(complex\)/, 'exp', 'complex.npy'],
    [/pickled objects/, 'exp', 'objects.npy'],
    [/structured array/, 'exp', 'fields.npy'],
    [/zip archive such as .npz/, 'exp', 'archive.npz'],
    [/promises .* but the file holds 0|more data than memory/, 'exp', 'huge.npy'],
    [/promises more data than memory can hold/, 'exp', 'vast.npy'],
    [/promises 120 bytes of data, but the file holds 119; it is truncated/, 'exp', 'short.npy'],
    [/ends inside its .npy header/, 'exp', 'headless.npy'],
    [/save one array to a file/, 'exp', 'twice.npy'],
    [/the file is empty/, 'exp', 'nothing.npy'],
    [/cannot read absent.npy: no such file/i, 'exp', 'absent.npy'],
    [/is a directory/, 'exp', '.'],
    [/no operation 'gleu'; choose from abs, .*gelu/, 'gleu', 'x.npy'],
    [/--mode cannot be 'quick'; choose from exact, fast/, 'exp', 'x.npy', '--mode=quick'],
    [/--min does not apply to exp/, 'exp', 'x.npy', '--min=0'],
    [/quantize needs --scale/, 'quantize', 'x.npy'],
    [/domain.npy: .*\b70\b/, 'log', 'domain.npy', '--strict'],
  ]) {
    isobit.refuses(message, 'apply', ...args, '-o', 'kept.npy');
  }
  isobit.refuses(
    /cannot write absent\/y.npy: no such file/i,
    'apply',
    'exp',
    'x.npy',
    '-o',
    'absent/y.npy',
  );
  assert.equal(read('kept.npy', 'utf8'), 'old');
  assert.deepEqual(readdirSync(scratch('.')), before);
});

testEach(
  'an output may be the input, a link or a pipe',
  (isobit) => {
    write('own.npy', read('v1.npy'));
    rmSync(scratch('link.npy'), { force: true });
    symlinkSync('own.npy', scratch('link.npy'));
    isobit.succeeds('apply', 'neg', 'own.npy', '-o', 'link.npy');
    assert.ok(lstatSync(scratch('link.npy')).isSymbolicLink());
    assert.deepEqual(read('own.npy'), read('v1.neg.npy'));
    const pipeline = 'cat v1.npy | "$@" apply neg /dev/stdin -o /dev/stdout | cat';
    const piped = execFileSync('sh', ['-c', pipeline, 'sh', ...isobit.command], {
      cwd: scratch('.'),
    });
    assert.deepEqual(piped, read('v1.neg.npy'));
  },
  wineLacks('symbolic links or /dev'),
);
