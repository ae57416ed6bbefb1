// What a model's own file says about its images and labels.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { fixture, noShared, python, read, SHARED, testEach, write } from './support/programs.js';

const [MODEL, DOT] = ['model.tflite', 'dot.png'].map((name) => fixture(`metadata/${name}`));

// The fixture with other archives, as Python's zipfile writes them.
const MANY = JSON.parse(
  python(`
import io, random, zipfile
whole = open(${JSON.stringify(MODEL)}, 'rb').read()
bare = whole[:whole.index(b'PK\\3\\4')]
def save(name, text, joined=False, **options):
    file = io.BytesIO(b'' if joined else bare)
    with zipfile.ZipFile(file, 'a', **options) as archive:
        archive.writestr('readme.txt', 'not labels'); archive.writestr('labels.txt', text)
        archive.comment = b'a comment'
    open(name, 'wb').write((bare if joined else b'') + file.getvalue())
save('windows', '\\ufeffred\\r\\n green \\r\\nblue\\r\\n\\r\\n', compression=zipfile.ZIP_DEFLATED)
save('joined', 'red\\ngreen\\nblue', joined=True)
save('numbered', '2 blue\\n0 red\\n1 green')
save('table', 'id,name\\n2,blue\\n1,green\\n0,red')
save('json', '{"2": "blue",\\n"0": "red",\\n"1": "green"}')
save('broken', '["red",\\n"green",\\n"blue"')
random.seed(1)
many = ['é' * random.randrange(200) + str(random.random()) for _ in range(700)]
for level in (0, 1, 9):
    save(f'level{level}', '\\n'.join(many), compression=zipfile.ZIP_DEFLATED, compresslevel=level)
print(json.dumps(many))
`),
);

const readLabels = (isobit, model) => isobit.json(0, 'info', model).outputs[0].labels;

function runFixture(isobit, name, image, ...options) {
  const files = ['model.tflite', image].map((file) => fixture(`${name}/${file}`));
  const result = isobit.expecting(0, ['run', ...files, ...options, '-o', name]);
  isobit.succeeds('diff', `${name}.out0.npy`, fixture(`${name}/expected.npy`));
  return result;
}

testEach("the file's mean, deviation and labels are used, and recorded", (isobit) => {
  const { stdout } = runFixture(isobit, 'metadata', 'dot.png');
  assert.match(stdout, /from the model's metadata\n[^]*class\n +2\.0000 +2 +blue\n/);
  assert.match(isobit.succeeds('info', MODEL), /3 labels for output 0: red; green; blue/);
  isobit.succeeds('record', MODEL, DOT, '-o', 'dot.record');
  assert.match(read('dot.record', 'utf8'), /^preprocessing [\d.,]+:[\d.,]+ stretch$/m);
  isobit.succeeds('verify', 'dot.record');
});

testEach('a record of the first release keeps the guess that it was made with', (isobit) => {
  write(
    'old.record',
    readFileSync(fixture('metadata/signed.record'), 'utf8').replace('signed', 'auto'),
  );
  isobit.succeeds('verify', 'old.record', MODEL, DOT);
});

testEach('labels are read from stored, deflated and joined archives', (isobit) => {
  for (const name of ['windows', 'joined']) {
    assert.deepEqual(readLabels(isobit, name), ['red', 'green', 'blue']);
  }
  for (const level of [0, 1, 9]) assert.deepEqual(readLabels(isobit, `level${level}`), MANY);
  assert.match(isobit.warnings('run', 'level9', DOT), /own label file has 700 labels/);
});

testEach("a model's own labels may have ids, and broken ones name nothing", (isobit) => {
  const names = (model) =>
    isobit.json(0, 'run', model, DOT, '--top=3').top.map(({ label }) => label);
  for (const model of ['numbered', 'table', 'json']) {
    assert.deepEqual(names(model), ['blue', 'red', 'green'], model);
  }
  assert.deepEqual(names('broken'), [null, null, null]);
  assert.match(
    isobit.warnings('run', 'broken', DOT),
    /^[^\n]*the file ends inside a list[^\n]*\n$/,
  );
});

testEach('a damaged archive gives no labels, and the model still runs', (isobit) => {
  const damaged = read('level9');
  damaged[damaged.length >> 1] ^= 1;
  write('damaged', damaged);
  write('cut', read('level9').subarray(0, -40));
  for (const name of ['damaged', 'cut']) {
    assert.equal(readLabels(isobit, name), undefined);
    isobit.succeeds('run', name, DOT);
  }
});

testEach(
  'without metadata the first QUANTIZE decides, and an unusual range is refused',
  (isobit) => {
    const { stdout, stderr } = runFixture(isobit, 'float-input-range', 'ramp.png');
    assert.match(stdout, /normalization: unit .*from the model's quantization/);
    assert.equal(stderr, '');
    const narrow = ['model.tflite', 'ramp.png'].map((name) =>
      fixture(`narrow-calibration/${name}`),
    );
    isobit.refuses(/range, 0 to 0\.8, is unusual.*pass --normalize/, 'run', ...narrow);
    assert.equal(
      runFixture(isobit, 'narrow-calibration', 'ramp.png', '--normalize=unit').stderr,
      '',
    );
  },
);

testEach(
  'public models get the normalization that they were trained with',
  (isobit) => {
    const face = join(SHARED, 'photos/face.jpg');
    const model = (name) => join(SHARED, `models/${name}/model.tflite`);
    const selfie = isobit.json(0, 'run', model('selfie_segmenter'), face);
    const unit = isobit.json(0, 'run', model('selfie_segmenter'), face, '--normalize=unit');
    assert.deepEqual(selfie.outputs, unit.outputs);
    for (const [name, normalization, basis] of [
      ['blazeface', 'signed', 'quantization'],
      ['mobilenet_v1_025_128_uint8', 'raw', 'metadata'],
      ['mobilenet_v2_int8', 'raw', 'metadata'],
      ['mobilenet_v2_torch', 'imagenet', 'quantization'],
    ]) {
      const [input] = isobit.json(0, 'info', model(name)).inputs;
      assert.deepEqual([input.normalization, input.normalization_basis], [normalization, basis]);
    }
  },
  noShared,
);
