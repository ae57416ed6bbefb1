// Records with cases, steps and carried state, in the CLI and between it and JavaScript.
import assert from 'node:assert/strict';
import { cpSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { noModel, publicModel } from '../js/support/models.js';
import { parseShaped } from '../onnx/support/tools.js';
import {
  FASHION,
  fixture,
  MODEL,
  PROGRAMS,
  python,
  read,
  root,
  scratch,
  testEach,
  unbuilt,
  write,
} from './support/programs.js';

const { native } = PROGRAMS;
const COUNTER = join(root, 'tests/golden/cases/counter.tflite');
cpSync(join(root, 'tests/records/format-2'), scratch('.'), { recursive: true });
const FIXTURE = read('decay.record', 'utf8');
const fromModel = (text) => text.slice(text.indexOf('\nmodel ') + 1);

// The record that docs/records.md defines for next = state * gain + (x + bias), by NumPy and zlib.
const EXPECTED = python(`
import os, zlib
from seeded import Seeded
digest = lambda data: f'{zlib.crc32(data):08x}'
model, bias = open('decay.onnx', 'rb').read(), np.fromfile('bias.bin', np.float32)
print(f'model onnx {len(model)} {digest(model)} decay.onnx\\nexternal 0 8 {digest(bias)} bias.bin')
seeded, gain = Seeded(9), np.load('gain.npy')
for case in range(2):
    state = np.zeros((3, 2), np.float32)
    for step in range(2):
        x = seeded.floats(6).reshape(3, 2)
        print(f'case {case} step {step}\\ninput 0 float32 [3,2] {digest(x)} seeded')
        print(f'input 1 float32 [3,2] {digest(state)}', 'carried 1' if step else 'zeros')
        print(f'input 2 float32 [] {digest(gain)} given gain.npy')
        kept, shifted = state * gain, x + bias
        state = kept + shifted
        for i, (name, value) in enumerate([('Mul', kept), ('Add', shifted), ('Add', state)]):
            print('operator', i, name, digest(value))
        print(f'output 0 float32 [3,2] {digest(shifted)}\\noutput 1 float32 [3,2] {digest(state)}')
print('end')

xs = Seeded(1).floats(12).reshape(6, 1, 2)
np.save('xs', xs)
np.save('starts', np.float32([[[1, 2]], [[3, 4]]]))
os.mkdir('steps')
for i, x in enumerate(xs): np.save(f'steps/{i}', x)
for name, value in ('index', 1), ('divisor', 7): np.save(name, np.int32([value]))

for name, frames in ('nabu', Seeded(2).int8s(12000).reshape(100, 1, 3, 40)), ('vad', Seeded(3).floats(57600).reshape(100, 1, 576)):
    np.save(name, frames)
    frames[57].flat[5] = 0 if frames[57].flat[5] else 1
    np.save(f'{name}-changed', frames)
np.save('sr', np.int64(16000))
`);

const DECAY = ['record', 'decay.onnx', 'gain=gain.npy', '--tie=next=state'];

testEach('a record holds what NumPy gives for the documented steps', (isobit) => {
  const options = ['--cases=2', '--steps=2', '--seed=9', '--outputs=shifted,next'];
  const text = isobit.succeeds(...DECAY, ...options, '--shape=x=3x2,state=3x2');
  assert.equal(fromModel(text).replace(/^(operator \d \w+) \d+/gm, '$1'), EXPECTED);
  assert.equal(fromModel(text), fromModel(FIXTURE));
});

testEach(
  'a stack and a directory give the same steps, and a state may start each case',
  (isobit) => {
    const texts = ['xs.npy', 'steps'].map((x) => {
      const report = isobit.succeeds(
        ...DECAY,
        `x=${x}`,
        'state=starts.npy',
        '--steps=3',
        '-o',
        'r',
      );
      assert.match(report, /2 cases of 3 steps[^]*6 values, one for each step[^]*for each case/);
      native.succeeds('verify', 'r');
      return read('r', 'utf8').replace(/ given .*/g, '');
    });
    assert.equal(texts[0], texts[1]);
    assert.match(isobit.succeeds(...DECAY, 'x=xs.npy'), /^cases 1\nsteps 6$/m);
  },
);

testEach("a tied input's values each start a case", (isobit) => {
  assert.match(isobit.succeeds(...DECAY, 'state=starts.npy'), /^cases 2\nsteps 1$/m);
  assert.match(isobit.succeeds(...DECAY, 'state=starts.npy', 'x=xs.npy'), /^cases 2\nsteps 3$/m);
  isobit.refuses(
    /is tied, so its 2 values/,
    ...DECAY,
    'state=starts.npy',
    '--cases=1',
    '--steps=2',
  );
});

test(
  'an input may be given in some steps and seeded in others',
  { skip: unbuilt('node') },
  async () => {
    const ib = await (await import('isobit')).load();
    const given = { x: parseShaped(read('steps/0.npy')) };
    const options = {
      externalData: { 'bias.bin': read('bias.bin') },
      modelPath: 'decay.onnx',
      inputPaths: ['steps/0.npy', '', ''],
    };
    for (const stream of [
      [given, {}],
      [{}, given],
    ]) {
      const made = ib.record(read('decay.onnx'), { ...options, stream });
      assert.deepEqual(
        made.entries.filter((each) => each.origin && each.index === 0).map((each) => each.origin),
        stream.map((step) => (step.x ? 'given' : 'seeded')),
      );
      assert.deepEqual(made.entries.find((each) => each.origin === 'given').shape, [1, 2]);
      write('mixed.record', made.text);
      native.succeeds('verify', 'mixed.record');
    }
  },
);

test('a record is seeded only if an input is', () => {
  const options = ['x=xs.npy', 'state=starts.npy', '-o', 'unseeded.record'];
  native.succeeds(...DECAY, ...options);
  write('unseeded.record', read('unseeded.record', 'utf8').replace('cases', 'seed 5\ncases'));
  assert.equal(
    JSON.parse(native.succeeds('verify', 'unseeded.record', '--json')).recorded.seeded,
    false,
  );
});

testEach("a model's own state is carried through a case, and no further", (isobit) => {
  const text = isobit.succeeds(
    'record',
    COUNTER,
    'index.npy',
    'divisor.npy',
    '--cases=2',
    '--steps=2',
  );
  const [first, second, ...again] = text
    .replace(/end\n$/, '')
    .split(/^case .*\n/m)
    .slice(1);
  assert.notEqual(first, second);
  assert.deepEqual(again, [first, second]);
  // The trace and the fused run must both have advanced by just one step.
  assert.match(second, /operator 7 ADD 9 (\w+)\noutput 0 int32 \[1?\] \1\n/);
});

testEach('images are cases, and a changed one is named', (isobit, label) => {
  const [bag, sneaker] = ['bag-1', 'sneaker-1'].map((name) =>
    join(FASHION, `pictures/${name}.png`),
  );
  mkdirSync(scratch(label));
  cpSync(bag, scratch(`${label}/a.png`));
  cpSync(sneaker, scratch(`${label}/b.PNG`));
  assert.match(
    isobit.succeeds('record', MODEL, label, '--fit=crop', '-o', 'cases.record'),
    /2 cases/,
  );
  native.succeeds('verify', 'cases.record');
  cpSync(bag, scratch(`${label}/b.PNG`));
  assert.match(isobit.differs('verify', 'cases.record'), /input 0 of case 1, step 0: /);
  isobit.refuses(/not both/, 'record', MODEL, bag, join(FASHION, 'bag-1.in0.npy'));
});

testEach('a signature is recorded and replayed', (isobit) => {
  const model = fixture('two-signatures/model.tflite');
  for (const name of native.json(0, 'info', model).signatures) {
    isobit.succeeds('record', model, '--signature', name, '-o', 'signature.record');
    assert.match(read('signature.record', 'utf8'), new RegExp(`^signature ${name}$`, 'm'));
    native.succeeds('verify', 'signature.record');
  }
});

testEach('a changed line is blamed on its own step, and a broken one is refused', (isobit) => {
  const edit = (...change) => write('edited.record', FIXTURE.replace(...change));
  edit(/(case 1 step 1[^]*operator 1 Add \d+) \w+/, '$1 00000000');
  assert.match(isobit.differs('verify', 'edited.record'), /Add.* of case 1, step 1: .*as recorded/);
  edit(/case 1 step 1[^]*(?=end)/, '');
  assert.match(isobit.differs('verify', 'edited.record'), /case 1, step 1: recorded absent/);
  edit('carried 1', 'carried 9');
  isobit.differs('verify', 'edited.record');
  for (const [from, to, message] of [
    ['case 1 step 0', 'case 0 step 2', /the next case and step/],
    ['zeros', 'carried 1', /an origin/],
    ['[3,2]', '[3,,2]', /a shape/],
    ['[3,2]', '[1,1,1,1,1,1,1,3,2]', /a shape/],
    ['[3,2]', '[65536,65536]', /a shape/],
    ['[3,2]', '[500000000,2]', /limit|2 GiB/],
    ['steps 2', 'steps 0', /1 to 1048576 steps/],
    ['steps 2', 'steps 1000000', /1 to 1048576 steps/],
    ['record 2', 'record 1', /a setting or the model/],
  ]) {
    edit(from, to);
    isobit.refuses(message, 'verify', 'edited.record');
  }
});

testEach('a stream that cannot be recorded is refused with its cause', (isobit) => {
  for (const [message, ...options] of [
    [/6 values, but the record has 1 case of 4 steps/, 'x=xs.npy', '--steps=4'],
    [/--shape takes a name and sizes/, '--shape=x=3x'],
    [/gain has a shape already/, '--shape=gain=1'],
    [/must have the shape \[batch,2\], not \[3\]/, '--shape=x=3'],
    [/16 MiB, which holds about \d+ steps/, '--steps=1000000'],
    [/at most 1048576 steps/, '--steps=1000000', '--cases=2'],
    [/would replace bias.bin/, '-o', 'bias.bin'],
  ]) {
    isobit.refuses(message, ...DECAY, ...options);
  }
  for (const [message, tie] of [
    [/OUTPUT=INPUT/, 'next'],
    [/nxt.*next/, 'nxt=state'],
    [/tied already/, 'next=state,next=state'],
    [/case 0, step 1: input 2 \(gain\) must have the shape/, 'next=gain'],
  ]) {
    isobit.refuses(message, 'record', 'decay.onnx', '--steps=2', '--tie', tie);
  }
});

const STREAMS = {
  nabu: { file: 'okay_nabu.tflite', operands: (frames) => [frames], options: ['--steps=100'] },
  vad: {
    file: 'silero_vad.onnx',
    operands: (frames) => [`input=${frames}`, 'sr=sr.npy'],
    options: ['--tie=stateN=state'],
    inputs: { sr: [16000] },
    ties: { stateN: 'state' },
  },
};

function readFrames(name) {
  const { data, shape } = parseShaped(read(name));
  const size = data.length / shape[0];
  return Array.from({ length: shape[0] }, (_, i) => [
    { data: data.subarray(i * size, (i + 1) * size), shape: shape.slice(1) },
  ]);
}

for (const [name, { file, operands, options, inputs, ties }] of Object.entries(STREAMS)) {
  const skip = noModel(file) || unbuilt('node');
  test(`100 steps of ${file} pass between the CLI and JavaScript`, { skip }, async () => {
    const ib = await (await import('isobit')).load();
    const [path, record] = [publicModel(file), `${name}.record`];
    const model = readFileSync(path);
    native.succeeds('record', path, ...operands(`${name}.npy`), ...options, '-o', record);
    assert.equal(PROGRAMS.node.json(0, 'verify', record).recorded.steps, 100);
    const stream = readFrames(`${name}.npy`);
    assert.ok(ib.verify(read(record), model, { inputs, stream }).same);
    write('js.record', ib.record(model, { inputs, stream, ties }).text);
    native.succeeds('verify', 'js.record', path, ...operands(`${name}.npy`));

    const verdict = native.json(1, 'verify', record, path, ...operands(`${name}-changed.npy`));
    assert.match(verdict.message, /input 0 of case 0, step 57: .* operator .* of case 0, step 57/);
    assert.equal(verdict.first_difference.step, 57);
    const here = ib.verify(read(record), model, {
      inputs,
      stream: readFrames(`${name}-changed.npy`),
    });
    assert.deepEqual([here.message, here.firstDifference.step], [verdict.message, 57]);

    // The record is that of an ordinary loop over the model.
    const loaded = ib.loadModel(model);
    let outputs;
    for (const [frame] of stream) {
      const state = outputs?.[1] ?? new Float32Array(256);
      outputs = loaded.run(ties ? [frame, state, inputs.sr] : [frame]);
    }
    assert.equal(here.recorded.entries.at(-1).crc32, ib.digest(outputs.at(-1).data));
  });
}

test('seeded steps pass between JavaScript and the CLI', { skip: unbuilt('node') }, async () => {
  const ib = await (await import('isobit')).load();
  const { text } = ib.record(read('decay.onnx'), {
    inputs: { x: { shape: [3, 2] }, state: { shape: [3, 2] }, gain: [0.5] },
    ...{ cases: 2, steps: 2, seed: 9, ties: { next: 'state' }, outputs: ['shifted', 'next'] },
    externalData: { 'bias.bin': read('bias.bin') },
    modelPath: 'decay.onnx',
    inputPaths: ['', '', 'gain.npy'],
  });
  assert.equal(fromModel(text), fromModel(FIXTURE));
  const model = readFileSync(MODEL);
  assert.ok(ib.verify(native.succeeds('record', MODEL, '--steps=3'), model).same);
  for (const [options, message] of [
    [{ steps: 0 }, /steps must be from 1/],
    [{ stream: [] }, /stream has 0 items/],
    [{ stream: [[], [], []], steps: 2 }, /3 items, not 1 case\(s\) of 2/],
    [{ ties: ['a', 'b'] }, /ties must be an object/],
    [{ cases: 2 ** 30, steps: 2 ** 30 }, /at most 1048576 steps/],
  ]) {
    assert.throws(() => ib.record(model, options), message);
  }
});
