import assert from 'node:assert/strict';
import { cpSync, mkdirSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { chromiumPath, launchChromium, serve } from '../js/support/browser.js';
import {
  FASHION,
  MODEL,
  PROGRAMS,
  python,
  read,
  root,
  scratch,
  testEach,
  write,
} from './support/programs.js';

const { native } = PROGRAMS;
cpSync(MODEL, scratch('model.tflite'));
cpSync(join(FASHION, 'bag-1.in0.npy'), scratch('bag.npy'));
cpSync(join(FASHION, 'sneaker-1.in0.npy'), scratch('sneaker.npy'));
native.succeeds('record', 'model.tflite', 'bag.npy', '-o', 'bag.record');
native.succeeds('record', 'model.tflite', '--seed=7', '-o', 'seeded.record');
const RECORD = read('bag.record', 'utf8');

// The record that docs/records.md defines, made by LiteRT and zlib; and a model with one other weight.
const EXPECTED = python(`
import zlib
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from seeded import Seeded
file = open('model.tflite', 'rb').read()
model = Interpreter(model_content=file, experimental_op_resolver_type=OpResolverType.BUILTIN_REF,
                    experimental_preserve_all_tensors=True)
model.allocate_tensors()
x = Seeded(7).int8s(784).view('u1')
model.set_tensor(0, x.reshape(1, 28, 28, 1)); model.invoke()
digest = lambda data: f'{zlib.crc32(data):08x}'
print(f'seed 7\\ncases 1\\nsteps 1\\nmodel tflite {len(file)} {digest(file)} model.tflite')
print(f'case 0 step 0\\ninput 0 uint8 [1,28,28,1] {digest(x)} seeded')
for op in model._get_ops_details():
    last = digest(model.get_tensor(op['outputs'][0]))
    print('operator', op['index'], op['op_name'], op['outputs'][0], last)
print(f'output 0 float32 [1,10] {last}\\nend')

changed = bytearray(file)
changed[file.index(model.get_tensor(model._get_ops_details()[5]['inputs'][1]).tobytes()) + 40] ^= 0x80
open('changed.tflite', 'wb').write(changed)
np.save('short', np.load('bag.npy')[:, 1:])
`);

testEach(
  'a record holds the digests that LiteRT gives for the documented seeded input',
  (isobit) => {
    const text = isobit.succeeds('record', 'model.tflite', '--seed=7');
    const heading =
      /^isobit-record 3\nversion \S+\nbackend \w+\nreference litert2.3\nbatch-invariance off\n/;
    assert.equal(text.replace(heading, ''), EXPECTED);
  },
);

testEach('a native record verifies', (isobit) => {
  assert.match(isobit.succeeds('verify', 'bag.record'), /^OK: /m);
  assert.ok(isobit.json(0, 'verify', 'seeded.record', '--backend=scalar').ok);
});

testEach('a record finds its files after their directory has moved', (isobit, label) => {
  mkdirSync(scratch(`${label}/records`), { recursive: true });
  cpSync(MODEL, scratch(`${label}/my modèle.tflite`));
  cpSync(join(FASHION, 'pictures/bag-1.png'), scratch(`${label}/bag.png`));
  const options = ['--normalize=100:200', '--fit=crop', '--reference=tf2.19'];
  const files = [`${label}/my modèle.tflite`, `${label}/bag.png`];
  isobit.succeeds('record', ...files, ...options, '-o', `${label}/records/r`);
  renameSync(scratch(label), scratch(`${label}-moved`));
  assert.equal(native.json(0, 'verify', `${label}-moved/records/r`).replayed.reference, 'tf2.19');
  renameSync(scratch(`${label}-moved/bag.png`), scratch('elsewhere.png'));
  isobit.refuses(
    /input 0 is not at .*bag.png; name the files/,
    'verify',
    `${label}-moved/records/r`,
  );
  isobit.succeeds('verify', `${label}-moved/records/r`, 'model.tflite', 'elsewhere.png');
});

testEach('one changed weight is blamed on the model, at its operator', (isobit) => {
  const report = isobit.differs('verify', 'bag.record', 'changed.tflite');
  assert.match(report, /The model differs.*first to differ is operator 5 \(CONV_2D, tensor 25\)/);
  const verdict = isobit.json(1, 'verify', 'bag.record', 'changed.tflite');
  assert.deepEqual([verdict.model_differs, verdict.input_differs], [true, false]);
  assert.deepEqual(verdict.first_difference, {
    kind: 'operator',
    index: 5,
    operator: 'CONV_2D',
    tensor: 25,
  });
});

testEach('another input is blamed on the input, even if it no longer fits', (isobit) => {
  const verify = ['verify', 'bag.record', 'model.tflite'];
  assert.match(isobit.differs(...verify, 'sneaker.npy'), /FAILED: The input differs, at input 0/);
  assert.match(isobit.differs(...verify, 'short.npy'), /input differs.*\[1,27,28,1\].*did not run/);
});

testEach('a changed or missing line is found', (isobit) => {
  for (const [line, replacement, message] of [
    [/(operator 6 ADD \d+) \w+/, '$1 00000000', /operator 6 \(ADD.*recorded 00000000.*as recorded/],
    [/(output 0 float32 \S+) \w+/, '$1 00000000', /first to differ is output 0/],
    [/operator 6 .*\n/, '', /operator 7 .*now operator 6 .* is in its place/],
    [/output 0 .*\n/, '', /output 0: recorded absent/],
    [/operator 0 [^]*(?=end)/, '', /operator 0 .*recorded absent/],
  ]) {
    write('edited.record', RECORD.replace(line, replacement));
    assert.match(isobit.differs('verify', 'edited.record'), message);
  }
});

testEach('a record survives editors, and a broken one is refused by line', (isobit) => {
  write('saved.record', `\uFEFF# Vérifié 済\r\n${RECORD.replaceAll('\n', ' \r\n')}\r\n\r\n`);
  isobit.succeeds('verify', 'saved.record');
  for (const [text, message] of [
    [RECORD.replace(/end\n$/, ''), /truncated/],
    [RECORD.replace('record 3', 'record 4'), /format 4.*later release/],
    [
      RECORD.replace(/(operator 0 \w+ \d+) \w+/, '$1 xyz'),
      /line 11 .*digest of 8 hexadecimal digits, not "xyz"/,
    ],
    [RECORD.replace('operator 3', '<<<<<<< HEAD\noperator 3'), /line 14 .*not "<<<<<<<"/],
    [RECORD.replace('litert2.3', 'onnx'), /line 4 .*reference/],
    [RECORD.replace('invariance off', 'invariance auto'), /line 5 .*"on" or "off"/],
    [RECORD.replace(/given .*/, 'seeded 5 4'), /line 10 .*at least the minimum/],
    [RECORD + RECORD, /nothing after "end"/],
    [Buffer.from(RECORD, 'utf16le'), /UTF-16/],
    [readFileSync(join(FASHION, 'labels.txt')), /not a record/],
    ['', /empty/],
  ]) {
    write('broken.record', text);
    isobit.refuses(message, 'verify', 'broken.record');
  }
  isobit.refuses(
    /--seed does not apply to given inputs/,
    'record',
    'model.tflite',
    'bag.npy',
    '--seed=1',
  );
});

test(
  'records pass between the CLI and Chromium',
  { skip: !chromiumPath && 'no Chromium' },
  async (t) => {
    const server = await serve(
      { '/': scratch('.'), '/dist/': join(root, 'dist') },
      { pages: { '/': '' } },
    );
    t.after(() => server.close());
    const browser = await launchChromium();
    t.after(() => browser.close());
    const page = await browser.newPage();
    await page.goto(server.url);
    const found = await page.evaluate(`(async () => {
    const ib = await (await import('/dist/index.js')).load();
    const get = async (name) => (await fetch(name)).arrayBuffer();
    const [record, model] = [await get('seeded.record'), await get('model.tflite')];
    return {
      same: ib.verify(record, model).same,
      changedAt: ib.verify(record, await get('changed.tflite')).firstDifference.index,
      text: ib.record(model).text,
    };
  })()`);
    assert.deepEqual([found.same, found.changedAt], [true, 5]);
    write('browser.record', found.text);
    assert.equal(
      native.json(0, 'verify', 'browser.record', 'model.tflite').recorded.backend,
      'wasm_simd',
    );
    native.refuses(/does not say where the model is/, 'verify', 'browser.record');
  },
);

testEach('a record never replaces a file that it describes', (isobit) => {
  isobit.refuses(/would replace bag.npy/, 'record', 'model.tflite', 'bag.npy', '-o', './bag.npy');
});

testEach('the size chosen for a dynamic input is reported', (isobit) => {
  const record = ['record', join(root, 'tests/records/format-2/encoder.onnx'), '-o', 'e.record'];
  assert.match(isobit.succeeds(...record), /^ {2}input_ids: seeded, int64 \[1, 64\]$/m);
  native.succeeds('verify', 'e.record');
  assert.deepEqual(isobit.json(0, ...record, '--shape=input_ids=2x7').input_shapes, [
    [2, 7],
    [2, 7],
  ]);
});

testEach('verify finds a record in a subdirectory, once despite a link cycle', (isobit, label) => {
  const directory = `${label}-tree`;
  mkdirSync(scratch(`${directory}/a/b`), { recursive: true });
  if (label !== 'wine') symlinkSync('..', scratch(`${directory}/a/loop`));
  native.succeeds('record', 'model.tflite', '-o', `${directory}/good.record`);
  const path = `${directory}/a/b/bad.record`;
  native.succeeds('record', 'model.tflite', '-o', path);
  write(path, read(path, 'utf8').replace(/(output 0 \S+ \S+) \w+/, '$1 00000000'));
  assert.match(isobit.differs('verify', directory), /FAILED .*bad.record[^]*2 records: 1 the same/);
});
