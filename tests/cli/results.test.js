// `run` reports a model's result for what it is.
import assert from 'node:assert/strict';
import { join } from 'node:path';

import { noShared, python, SHARED, testEach, write } from './support/programs.js';

// Each model returns its input, or its sigmoid, so the test chooses the outputs.
python(`
from builder import Graph
def identity(name, values, sigmoid=False):
    graph = Graph()
    given = graph.input(values.dtype.name, values.shape)
    if sigmoid: given = graph.apply('LOGISTIC', [given], 'float32')
    result = graph.apply('RESHAPE', [given, graph.ints(values.shape)], values.dtype.name)
    open(f'{name}.tflite', 'wb').write(graph.finish(result)); np.save(name, values)
ids = np.int32([[[2, 2, 2, 2], [2, 0, 0, 1]]])
identity('ids', ids)
identity('scores', np.eye(3, dtype='f4')[ids])
identity('planes', np.eye(3, dtype='f4')[ids].transpose(0, 3, 1, 2).copy())
identity('mask', np.where(ids == 2, 1, -0.2).astype('f4')[..., None], sigmoid=True)
identity('small-logits', np.where(ids == 2, 0.3, 0).astype('f4')[..., None])
identity('probability', np.float32([[0.2]]), sigmoid=True)
identity('small-logit', np.float32([[0.2]]))
identity('batch', np.float32([[0.2], [3]]))
identity('logits', np.where(ids == 2, 0.3, -4).astype('f4')[..., None])
identity('logit', np.float32([[2]]))
identity('steps', np.float32([[[0, 1, 0], [5, 0, 0]]]))
`);
write('three', 'sky\nroad\ncar\n');
write('two', 'no\nyes\n');
write('one', 'person\n');

const run = (isobit, name, ...options) =>
  isobit.json(0, 'run', `${name}.tflite`, `${name}.npy`, ...options);
const shares = (...args) =>
  run(...args).shares.map(({ index, label, share }) => [label ?? index, share]);

testEach('a segmentation map gives the share of each class', (isobit) => {
  for (const name of ['ids', 'scores', 'planes']) {
    assert.deepEqual(shares(isobit, name, '--labels=three'), [
      ['car', 5 / 8],
      ['sky', 2 / 8],
      ['road', 1 / 8],
    ]);
  }
  assert.deepEqual(shares(isobit, 'ids', '--top=2'), [
    [2, 5 / 8],
    [0, 2 / 8],
  ]);
  assert.deepEqual(shares(isobit, 'mask', '--labels=one'), [
    ['person', 5 / 8],
    ['background', 3 / 8],
  ]);
  assert.deepEqual(shares(isobit, 'logits', '--labels=two'), [
    ['yes', 5 / 8],
    ['no', 3 / 8],
  ]);
  assert.match(
    isobit.succeeds('run', 'scores.tflite', 'scores.npy', '--top=1'),
    /share +class\n +62\.50% +2\n$/,
  );
  isobit.refuses(/1 label, but .* 3 classes/, 'run', 'scores.tflite', 'scores.npy', '--labels=one');
});

testEach('a sequence is ranked step by step, and one logit goes through a sigmoid', (isobit) => {
  const { top } = run(isobit, 'steps', '--labels=three', '--top=1');
  assert.deepEqual(
    top.map(({ row, label }) => [row, label]),
    [
      [0, 'road'],
      [1, 'sky'],
    ],
  );
  const [best] = run(isobit, 'logit', '--labels=two').top;
  assert.deepEqual([best.label, best.score], ['yes', Math.fround(1 / (1 + Math.exp(-2)))]);
});

testEach('the graph decides whether a score is a logit, whatever its value or batch', (isobit) => {
  for (const name of ['small-logit', 'batch', 'probability']) {
    const [best] = run(isobit, name, '--labels=two').top;
    assert.equal(best.label, 'yes', name);
    assert.ok(Math.abs(best.score - 1 / (1 + Math.exp(-0.2))) < 1e-6, name);
  }
  assert.deepEqual(shares(isobit, 'small-logits', '--labels=two'), [
    ['yes', 5 / 8],
    ['no', 3 / 8],
  ]);
});

// One anchor, which is the box from (0.25, 0.375) to (0.75, 0.625). Of the background and two
// classes, the last wins. The image is unused, and the outputs are listed in another order.
python(`
from builder import Graph
from flatbuffers import flexbuffers
from PIL import Image
graph = Graph()
graph.input('uint8', (1, 8, 8, 3))
boxes, classes, scores, count = parts = [graph.tensor('float32') for _ in range(4)]
given = [graph.input('float32', (1, 1, 4)), graph.input('float32', (1, 1, 3))]
anchors = graph.constant(np.float32([[0.5, 0.5, 0.25, 0.5]]))
graph.operator('TFLite_Detection_PostProcess', [*given, anchors], parts)
graph.subgraph.operators[0].customOptions = list(flexbuffers.Dumps(dict(
    max_detections=3, max_classes_per_detection=1, num_classes=2, nms_score_threshold=0.25,
    nms_iou_threshold=0.5, y_scale=10.0, x_scale=10.0, h_scale=5.0, w_scale=5.0)))
open('detector.tflite', 'wb').write(graph.finish(scores, boxes, count, classes))
np.save('offsets', np.zeros((1, 1, 4), 'f4')); np.save('odds', np.float32([[[0, 0.125, 0.75]]]))
Image.new('RGB', (400, 200)).save('wide.png')
`);

testEach("a detector's objects are named, and boxed in the image's pixels", (isobit) => {
  const detect = (labels, ...options) => {
    write('objects', labels);
    const files = ['detector.tflite', 'wide.png', 'offsets.npy', 'odds.npy'];
    return isobit.json(0, 'run', ...files, '--labels=objects', ...options).detections;
  };
  const dog = { index: 1, label: 'dog', score: 0.75, left: 100, top: 75, right: 300, bottom: 125 };
  for (const labels of [
    'cat\ndog',
    '???\ncat\ndog',
    '1 cat\n2 dog',
    '["__background__", "cat", "dog"]',
  ]) {
    assert.deepEqual(detect(labels), [dog], labels);
  }
  assert.deepEqual(detect('cat\ndog', '--fit=contain'), [{ ...dog, top: 50, bottom: 150 }]);
  assert.deepEqual(detect('cat\ndog', '--fit=crop'), [{ ...dog, left: 150, right: 250 }]);
});

testEach("a detector's class count decides whether the first label is the background", (isobit) => {
  const args = [
    'run',
    'detector.tflite',
    'wide.png',
    'offsets.npy',
    'odds.npy',
    '--labels=objects',
  ];
  for (const labels of ['__ignore__\ncat\ndog', 'fondo\ncat\ndog', 'none\ndog']) {
    write('objects', labels);
    assert.equal(isobit.json(0, ...args).detections[0].label, 'dog', labels);
  }
  write('objects', 'background\nant\ncat\ndog');
  isobit.refuses(/labels for 4 classes, but the detector needs 2, or 3/, ...args);
});

testEach(
  'stock models find a cat, with their own labels',
  (isobit) => {
    const cat = join(SHARED, 'photos/cat.bmp');
    const run = (name) => isobit.json(0, 'run', join(SHARED, `more-models/${name}.tflite`), cat);
    assert.equal(run('coco_ssd_uint8').detections[0].label, 'cat');
    assert.deepEqual(
      run('deeplabv3_f32')
        .shares.slice(0, 2)
        .map(({ label }) => label)
        .sort(),
      ['background', 'cat'],
    );
  },
  noShared,
);
